"""`memory.insights`: extracting behind the writes, and reading what was found."""

from collections.abc import Collection, Sequence

from backscroll.access import Access, Scope
from backscroll.errors import InputError, NotFoundError
from backscroll.insights import entities, summaries, tags
from backscroll.insights.summaries import Episode, Insight
from backscroll.messages import checked_id
from backscroll.store import Database, insights, log

_PAGE = 500


class Insights:
    """Every read first extracts what the indexer has not reached yet, so none is stale."""

    def __init__(self, db: Database, access: Access) -> None:
        self._db = db
        self._access = access

    def of(self, id: str, *, conversation: str, user: str | None = None) -> Insight:
        """The entities, keywords and sentiment of one message."""
        checked_id(id, "message")
        if shelf := self._access.shelf(conversation, user):
            self.extract([shelf.key])
            with self._db.snapshot() as sql:
                message = log.by_id(sql, shelf, [id]).get(id)
                if message and (pieces := insights.pieces(sql, shelf, seq=message.seq)):
                    return summaries.insight(pieces)
        raise NotFoundError(f"There is no message {id!r} in {conversation!r}: check both ids.")

    def episodes(
        self, conversation: str, *, user: str | None = None, limit: int | None = 20
    ) -> list[Episode]:
        """The latest episodes, oldest first."""
        if limit is not None and limit < 1:
            raise InputError("The limit must be at least 1, or None for all.")
        shelf = self._access.shelf(conversation, user)
        if shelf is None:
            return []
        self.extract([shelf.key])
        with self._db.read() as sql:
            episodes = summaries.by_episode(insights.pieces(sql, shelf))
        return [summaries.episode(pieces) for pieces in episodes[-(limit or 0) :]]

    def matching(
        self, scope: Scope, wanted: str | Sequence[str] | None
    ) -> dict[int, set[int]] | None:
        """For each shelf, the seqs of the messages with all these tags. None without tags."""
        if not wanted:
            return None
        several = wanted if isinstance(wanted, list | tuple | set) else [wanted]
        parsed = [tags.parse(str(tag)) for tag in several]
        self.extract([shelf.key for shelf in scope.shelves])
        kinds = {tag.kind for tag in parsed}
        only = kinds.pop() if len(kinds) == 1 and kinds <= {*entities.KINDS} else ""
        found = {}
        for shelf in scope.shelves:
            with self._db.read() as sql:
                pieces = insights.pieces(sql, shelf, kind=only)
            found[shelf.key] = set.intersection(*(tags.tagged(pieces, tag) for tag in parsed))
        return found

    def extract(self, shelves: Collection[int], limit: int | None = None) -> None:
        """Look at these shelves' new units: all of them, or at most `limit` on each."""
        with self._db.read() as sql:
            behind = insights.behind(sql, shelves)
        for shelf in behind:
            while self._extract_page(shelf, limit or _PAGE) == _PAGE and limit is None:
                pass

    def _extract_page(self, shelf: int, size: int) -> int:
        with self._db.snapshot() as sql:
            texts = insights.pending(sql, shelf, size)
        if noticed := {unit: summaries.notice(text) for unit, text in texts.items()}:
            with self._db.write() as sql:
                insights.save(sql, shelf, noticed)
        return len(noticed)
