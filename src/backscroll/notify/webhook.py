"""The webhook channel. Each post is signed with HMAC-SHA256 over `id.timestamp.body`."""

import hmac
import json
import time
from base64 import b64encode
from collections.abc import Mapping

from backscroll.attention import Notification
from backscroll.errors import BackscrollError, InputError
from backscroll.notify.delivery import Undeliverable
from backscroll.settings import Settings

_TOLERANCE_SECONDS = 300
_GONE = 410


class RefusedError(BackscrollError):
    """The receiver did not take the notification this time."""

    def __init__(self, status: int, retry_after: str) -> None:
        super().__init__(f"The webhook answered HTTP {status}.")
        self.retry_after = int(retry_after) if retry_after.isdecimal() else None


class Webhook:
    def __init__(self, settings: Settings) -> None:
        import httpx2

        if not settings.webhook_secret or not settings.webhook_secret.get_secret_value():
            raise InputError("A webhook needs a key to sign with: set BACKSCROLL_WEBHOOK_SECRET.")
        self._url, self._secret = str(settings.webhook_url), settings.webhook_secret
        self._client = httpx2.AsyncClient(timeout=settings.notify_timeout)

    async def post(self, notification: Notification) -> None:
        body, now = _body(notification), str(int(time.time()))
        signature = _signature(self._secret.get_secret_value(), notification.id, now, body)
        headers = {
            "content-type": "application/json",
            "webhook-id": notification.id,
            "webhook-timestamp": now,
            "webhook-signature": signature,
        }
        response = await self._client.post(self._url, content=body, headers=headers)
        if response.status_code == _GONE:
            raise Undeliverable("The webhook answered HTTP 410.")
        if not response.is_success:
            raise RefusedError(response.status_code, response.headers.get("retry-after", ""))

    async def aclose(self) -> None:
        await self._client.aclose()


def verify_webhook(body: bytes, headers: Mapping[str, str], *, secret: str) -> bool:
    """For a receiver: whether a post was signed with this secret in the past five minutes."""
    given = {name.lower(): value for name, value in headers.items()}
    id, sent, signature = (given.get(f"webhook-{n}", "") for n in ("id", "timestamp", "signature"))
    if not sent.isdecimal() or abs(time.time() - float(sent)) > _TOLERANCE_SECONDS:
        return False
    return hmac.compare_digest(signature.encode(), _signature(secret, id, sent, body).encode())


def _signature(secret: str, id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(secret.encode(), f"{id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{b64encode(digest).decode()}"


def _body(notification: Notification) -> bytes:
    fields = ("id", "user", "priority", "reason", "text", "digest")
    payload = {name: getattr(notification, name) for name in fields} | {
        "created_at": notification.created_at.isoformat(),
        "messages": [
            {"conversation": m.conversation, "id": m.id, "sender": m.sender}
            for m in notification.messages
        ],
    }
    return json.dumps(payload).encode()
