"""Answers from documents, kept for the next person who asks the same."""

from dataclasses import astuple
from hashlib import blake2b

from backscroll.assistant.persona import Persona
from backscroll.assistant.rewriting import needs_rewrite
from backscroll.assistant.turn import Answer, Turn
from backscroll.memory import Memory
from backscroll.messages import Message
from backscroll.store import answers
from backscroll.text import terms
from backscroll.text.address import without_address


class AnswerCache:
    def __init__(self, memory: Memory, persona: Persona) -> None:
        self._memory = memory
        self._persona = persona

    def get(self, turn: Turn) -> Answer | None:
        if not self._stands_alone(turn):
            return None
        with self._memory.db.read() as sql:
            found = answers.find(sql, self._key(turn))
        if found is None:
            return None
        self._memory.counters.add({"answers.reused": 1})
        return Answer(*found, cached=True)

    def put(self, turn: Turn, answer: Answer) -> None:
        """Only if the prompt held nothing from any conversation."""
        saw_messages = turn.context.recent or turn.context.recalled or turn.material.history
        if saw_messages or not self._stands_alone(turn) or self._was_erased(turn.answering):
            return
        if turn.documents_version == repr(self._memory.documents.revision(turn.collections)):
            keep = self._memory.settings.answer_cache_size
            with self._memory.db.write() as sql:
                answers.save(sql, self._key(turn), answer.words, answer.sources, keep=keep)

    def _stands_alone(self, turn: Turn) -> bool:
        """Whether shared documents are all that bears on the question."""
        material = turn.material
        return bool(
            self._memory.settings.answer_cache_size
            and turn.passages
            and all(passage.collection in turn.collections for passage in turn.passages)
            and not self._was_discussed(turn)
            and not (material.burst or material.recall_failed or turn.optional)
            and not (material.history and needs_rewrite(self._question(turn)))
        )

    def _was_erased(self, question: Message | None) -> bool:
        """While the model wrote: the answer may repeat it."""
        if question is None:
            return False
        return not self._memory.get_many([question.id], conversation=question.conversation)

    def _was_discussed(self, turn: Turn) -> bool:
        """Earlier askings of the same question, and answers that cite sources, do not count."""
        material, wanted = turn.material, set(terms.terms(self._question(turn)))
        related = [m for m in material.history if wanted.intersection(terms.terms(m.text))]
        related += [hit.message for hit in material.hits]
        return any(not m.sources and _plain(m.text) != _plain(material.text) for m in related)

    def _key(self, turn: Turn) -> answers.Key:
        settings = self._memory.settings
        model = settings.openai_base_url, settings.model
        return answers.Key(
            audience=_digest(self._persona.name, sorted(turn.collections)),
            version=_digest(astuple(self._persona), model, turn.documents_version),
            question=_digest(_plain(turn.material.text)),
        )

    def _question(self, turn: Turn) -> str:
        return without_address(turn.material.text, self._persona.name)


def _plain(question: str) -> str:
    return " ".join(question.casefold().split()).strip(" ?.!")


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()
