"""Making, checking and revoking keys."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence

from backscroll.errors import NotFoundError
from backscroll.memory import Memory
from backscroll.messages import checked_id, checked_ids, utc_now
from backscroll.store import keys
from backscroll.store.keys import Key

__all__ = ["Key", "Keys"]


class Keys:
    def __init__(self, memory: Memory) -> None:
        self._db, self._access = memory.db, memory.access
        given = memory.settings.api_key
        self._configured_digest = _digest(given.get_secret_value().strip()) if given else None
        self._configured = Key(id="BACKSCROLL_API_KEY", created_at=utc_now())

    def create(
        self, *, user: str | None = None, name: str | None = None, collections: Sequence[str] = ()
    ) -> tuple[Key, str]:
        """The key's record, and its secret, which cannot be had again."""
        key = Key(
            id=secrets.token_hex(4),
            name=None if name is None else checked_id(name, "key name"),
            user=None if user is None else self._access.person(user),
            collections=checked_ids(collections, "collection"),
            created_at=utc_now(),
        )
        secret = f"bs_{key.id}_{secrets.token_hex(24)}"
        with self._db.write() as sql:
            keys.add(sql, key, _digest(secret))
        return key, secret

    def create_first(self) -> str | None:
        """A new service key's secret, if the server would otherwise have none."""
        if self._configured_digest or any(key.user is None for key in self.every()):
            return None
        return self.create(name="first start")[1]

    def configured(self, secret: str) -> Key | None:
        """The key from the settings, which needs no look in the database."""
        expected = self._configured_digest
        return (
            self._configured
            if expected and hmac.compare_digest(_digest(secret), expected)
            else None
        )

    def find(self, secret: str) -> Key | None:
        """Never cached, so that a revocation holds at once in every process."""
        with self._db.read() as sql:
            return keys.find(sql, _digest(secret))

    def is_live(self, key: Key) -> bool:
        with self._db.read() as sql:
            return key is self._configured or keys.exists(sql, key.id)

    def every(self) -> list[Key]:
        with self._db.read() as sql:
            return keys.every(sql)

    def revoke(self, id: str) -> None:
        with self._db.write() as sql:
            if not keys.delete(sql, checked_id(id, "key")):
                raise NotFoundError("No key has that id: `backscroll keys list` shows them.")


def _digest(secret: str) -> str:
    """Stored keys are 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
