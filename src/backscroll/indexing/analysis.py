"""The units of a message: all that makes it findable without a model."""

from collections.abc import Iterable

from backscroll.messages import Message, to_micros
from backscroll.store.database import digest
from backscroll.store.log import Analysed
from backscroll.store.units import Unit
from backscroll.text import pieces, terms, traits


def analyse(messages: Iterable[Message]) -> list[Analysed]:
    return [(message, _units(message)) for message in messages]


def _units(message: Message) -> list[Unit]:
    origin = (
        to_micros(message.sent_at),
        message.sender,
        message.name,
        message.thread,
        message.role,
    )
    units = []
    for start, stop in pieces.split(message.text):
        text = message.text[start:stop]
        words = terms.term_ids(text).tobytes()
        units.append(Unit(start, stop, *origin, traits.traits(text), digest(text), words))
    return units
