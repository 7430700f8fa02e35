"""Runs one phase for one system, in that system's own environment: `driver.py NAME PHASE FOLDER`.

Each system stores every conversation in one store, and searches one conversation at a time.
"""

import json
import resource
import sys
import time
from datetime import datetime
from pathlib import Path

BATCH = 64
# mem0 and MemPalace rank more candidates when asked for more, and find more among their first ten.
DEEP = 100


def spoken(row):
    """Peers have no notion of a speaker, so it goes into the text."""
    return f"{row['sender']}: {row['text']}"


def batches(rows):
    """Texts of like length together, which spares a batching embedder most of its padding."""
    rows = sorted(rows, key=lambda row: len(row["text"]))
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]


def fastembed_model(work):
    from fastembed import TextEmbedding

    name = "sentence-transformers/all-MiniLM-L6-v2"
    return TextEmbedding(name, specific_model_path=str(work / "model"))


class Backscroll:
    def __init__(self, work):
        from backscroll import Memory

        self.memory = Memory(work / "store" / "chat.db")
        self.close = self.memory.close

    def add(self, rows):
        from backscroll import Message

        fields = ("conversation", "id", "sender", "text")
        self.memory.add_many(
            Message(
                **{name: row[name] for name in fields},
                role=row.get("role", "user"),
                sent_at=datetime.fromisoformat(row["sent_at"]),
            )
            for row in rows
        )
        self.memory.index()

    def search(self, row):
        now = datetime.fromisoformat(row["asked_at"]) if "asked_at" in row else None
        hits = self.memory.search(row["question"], conversation=row["conversation"], now=now)
        return [hit.message.id for hit in hits]


class LangGraph:
    def __init__(self, work):
        import sqlite3

        from langgraph.store.sqlite import SqliteStore

        model = fastembed_model(work)
        index = {
            "dims": 384,
            "fields": ["text"],
            "embed": lambda texts: [vector.tolist() for vector in model.embed(texts)],
        }
        path = work / "store" / "store.db"
        connection = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        self.store = SqliteStore(connection, index=index)
        self.store.setup()
        self.close = connection.close

    def add(self, rows):
        from langgraph.store.base import PutOp

        for batch in batches(rows):
            self.store.batch(
                PutOp(
                    (row["conversation"],), row["id"], {"text": spoken(row), "at": row["sent_at"]}
                )
                for row in batch
            )

    def search(self, row):
        found = self.store.search((row["conversation"],), query=row["question"], limit=10)
        return [item.key for item in found]


class Mem0:
    def __init__(self, work):
        from unittest.mock import patch

        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from spacy.lang.en.stop_words import STOP_WORDS

        store = {
            "path": str(work / "store" / "qdrant"),
            "on_disk": True,
            "embedding_model_dims": 384,
        }
        config = {
            "embedder": {"provider": "fastembed"},
            "llm": {"provider": "openai", "config": {"api_key": "never-called"}},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(work / "store" / "history.db"),
        }
        # It has no setting for the folder of either model, and would download its own copies.
        with patch("mem0.embeddings.fastembed.TextEmbedding", lambda **_: fastembed_model(work)):
            self.memory = Memory.from_config(config)
        self.memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(work / "model"), stopwords=STOP_WORDS
        )
        self.close = self.memory.vector_store.client.close

    def add(self, rows):
        for row in rows:
            about = {"message": row["id"], "at": row["sent_at"]}
            self.memory.add(spoken(row), user_id=row["conversation"], metadata=about, infer=False)

    def search(self, row):
        scope = {"user_id": row["conversation"]}
        found = self.memory.search(row["question"], filters=scope, top_k=DEEP, threshold=0)
        return [item["metadata"]["message"] for item in found["results"]]


class MemPalace:
    def __init__(self, work):
        from mempalace.palace import get_collection

        self.path = str(work / "store")
        self.drawers = get_collection(self.path)

    def add(self, rows):
        for batch in batches(rows):
            self.drawers.upsert(
                ids=[f"{row['conversation']} {row['id']}" for row in batch],
                documents=[spoken(row) for row in batch],
                metadatas=[
                    {
                        "wing": row["conversation"],
                        "room": "chat",
                        "source_file": row["id"],
                        "filed_at": row["sent_at"],
                    }
                    for row in batch
                ],
            )

    def search(self, row):
        from mempalace.searcher import search_memories

        found = search_memories(row["question"], self.path, row["conversation"], n_results=DEEP)
        return [item["source_file"] for item in found["results"]]

    def close(self):
        """Chroma has written everything by the time a call returns."""


def add(system, rows):
    system.add(rows[:1])  # loads whatever is loaded lazily
    started = time.perf_counter()
    system.add(rows[1:])
    return {"seconds": time.perf_counter() - started}


def search(system, rows):
    found, seconds, first_answer = [], [], None
    for row in rows:
        started = time.perf_counter()
        found.append(system.search(row))
        seconds.append(time.perf_counter() - started)
        first_answer = first_answer or time.time()
    return {"found": found, "seconds": seconds, "first_answer": first_answer}


def main(name, phase, work):
    systems = {
        "backscroll": Backscroll,
        "langgraph": LangGraph,
        "mem0": Mem0,
        "mempalace": MemPalace,
    }
    system = systems[name](work)
    result = {"add": add, "search": search}[phase](
        system, json.loads((work / "input.json").read_text())
    )
    system.close()
    unit = 1 if sys.platform == "darwin" else 1024
    result["peak_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    (work / "output.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
