"""Triage and delivery: from a new message to a notification in someone's hands."""

from backscroll.attention import Notification
from backscroll.notify.delivery import Channel, Undeliverable
from backscroll.notify.notifier import Notifier
from backscroll.notify.webhook import verify_webhook

__all__ = ["Channel", "Notification", "Notifier", "Undeliverable", "verify_webhook"]
