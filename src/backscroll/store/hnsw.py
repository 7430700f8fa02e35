"""pgvector's HNSW indexes, for shelves too large to scan in the cache.

Each such shelf has its own index: filters apply after HNSW, so a shared one would starve a scope.
"""

from array import array

from backscroll.store.database import Sql, digest

MOST_DIMENSIONS = 4000
WIDEST_SEARCH = 1000
FEWEST_VECTORS = 2000  # a scan of fewer is as quick
LOCK = digest("backscroll hnsw")

# The index is on this function of the int8 column, so no vector is stored in a second form.
AS_HALFVEC = """
    CREATE OR REPLACE FUNCTION as_halfvec(int8s BYTEA) RETURNS halfvec
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN ARRAY(
        SELECT (get_byte(int8s, i) # 128) - 128 FROM generate_series(0, length(int8s) - 1) AS i
    )::halfvec
"""


def maintain(sql: Sql, model: int, over_bytes: int) -> None:
    """Build the missing indexes and drop those of erased shelves, in one process at a time."""
    query = "SELECT length(vector) FROM vectors WHERE model = :model AND vector IS NOT NULL LIMIT 1"
    size = sql.value(query, model=model)
    if not size or size > MOST_DIMENSIONS:
        return
    if not sql.value("SELECT pg_try_advisory_lock(:lock)", lock=LOCK):
        return
    try:
        _drop_unused(sql)
        most = max(over_bytes // size, FEWEST_VECTORS)
        for shelf in sql.column("SELECT key FROM shelves WHERE last_unit > :most", most=most):
            if not _is_ready(sql, shelf, model) and _holds_more(sql, shelf, model, most):
                _build(sql, shelf, model, size)
    finally:
        sql.run("SELECT pg_advisory_unlock(:lock)", lock=LOCK)


def nearest(sql: Sql, shelf: int, model: int, vector: bytes, count: int) -> list[int] | None:
    if count > WIDEST_SEARCH or not _is_ready(sql, shelf, model):
        return None
    sql.script(
        f"SET LOCAL hnsw.ef_search = {max(count, 100)}; SET LOCAL enable_sort = off;"
        "SET LOCAL hnsw.iterative_scan = relaxed_order"
    )
    halfvec = f"halfvec({len(vector)})"
    return sql.column(
        f"SELECT unit FROM vectors WHERE {_rows(shelf, model)} "
        f"ORDER BY as_halfvec(vector)::{halfvec} <=> CAST(:near AS {halfvec}) LIMIT :count",
        near=str(array("b", vector).tolist()),
        count=count,
    )


def _build(sql: Sql, shelf: int, model: int, size: int) -> None:
    # In the default 64 MB, a large graph is built on disk, many times slower. Parallel workers
    # would need that memory shared, which containers seldom allow.
    sql.script("SET maintenance_work_mem = '512MB'; SET max_parallel_maintenance_workers = 0")
    sql.script(
        f"CREATE INDEX CONCURRENTLY {_name(shelf, model)} ON vectors "
        f"USING hnsw ((as_halfvec(vector)::halfvec({size})) halfvec_cosine_ops) "
        f"WHERE {_rows(shelf, model)}"
    )


def _drop_unused(sql: Sql) -> None:
    """An index is invalid if its build was interrupted."""
    indexes = sql.rows(
        """SELECT relname, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid
           WHERE indrelid = to_regclass('vectors') AND starts_with(relname, 'vectors_near_')"""
    )
    for name, is_valid in indexes:
        shelf, model = map(int, name.split("_")[2:4])
        if not (is_valid and _holds_more(sql, shelf, model, 0)):
            sql.script(f"DROP INDEX CONCURRENTLY {name}")


def _holds_more(sql: Sql, shelf: int, model: int, count: int) -> bool:
    query = f"SELECT true FROM vectors WHERE {_rows(shelf, model)} OFFSET :count LIMIT 1"
    return bool(sql.value(query, count=count))


def _is_ready(sql: Sql, shelf: int, model: int) -> bool:
    query = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(:index)"
    return bool(sql.value(query, index=_name(shelf, model)))


def _name(shelf: int, model: int) -> str:
    return f"vectors_near_{shelf:d}_{model:d}"


def _rows(shelf: int, model: int) -> str:
    """Spelled out, because the planner matches a partial index against constants only."""
    return f"shelf = {shelf:d} AND model = {model:d} AND vector IS NOT NULL"
