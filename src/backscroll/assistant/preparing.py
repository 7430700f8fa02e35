"""The first half of the pipeline: from a message to the prompt for it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from backscroll.assistant import catchup, evidence
from backscroll.assistant.intent import classify
from backscroll.assistant.persona import Persona
from backscroll.assistant.rewriting import needs_rewrite, rewrite
from backscroll.assistant.turn import Answer, Turn
from backscroll.context import Layout, Material, Reach
from backscroll.context.builder import cause
from backscroll.documents import Passage
from backscroll.llm import ChatModel
from backscroll.memory import Memory
from backscroll.messages import Message, checked_text
from backscroll.text import tokens
from backscroll.text.address import without_address

logger = logging.getLogger(__name__)

DECLINE = "PASS"

_MAY_DECLINE = (
    "Nobody has addressed you. Speak only if you have something useful to add; "
    f"otherwise reply with the single word {DECLINE}."
)
_DOCUMENTS_SHARE = 0.6  # of the budget, when memory wants all of it too


@dataclass(frozen=True, slots=True, kw_only=True)
class Preparation:
    memory: Memory
    persona: Persona
    llm: ChatModel
    collections: Sequence[str]
    budget: int | None
    optional: bool

    async def turn(self, subject: Message | str, reach: Reach) -> Turn:
        prepared = await asyncio.to_thread(self._from_memory, subject, reach)
        if isinstance(prepared, Material):
            rewritten = await self._rewrite(prepared)
            prepared = await asyncio.to_thread(self._with_documents, prepared, rewritten)
        answering = subject if isinstance(subject, Message) else None
        return replace(prepared, answering=answering, optional=self.optional)

    def _from_memory(self, subject: Message | str, reach: Reach) -> Turn | Material:
        """The finished turn, or its material if there are documents to search as well."""
        text = subject.text if isinstance(subject, Message) else checked_text(subject)
        intent = classify(text, self.persona.name)
        reach = reach | Reach(addressee=self.persona.name)
        if intent != "memory":
            reach |= Reach(recall=False)
        material = self.memory.contexts.gather(subject, **reach)
        if intent == "catch_up" and material.scope.reader and not self.optional:
            return self._catch_up(material, material.scope.reader)
        if intent == "memory" and self.memory.access.has_documents(
            self.collections, material.scope
        ):
            return material
        stock = {"small_talk": evidence.GREETING, "catch_up": catchup.WHO}
        return Turn(
            intent=intent,
            material=material,
            context=self._layout(material).context(),
            evidence=stock.get(intent) or self._evidence(material, None),
        )

    def _evidence(self, material: Material, passages: Sequence[Passage] | None) -> Answer | None:
        if self.llm.configured:
            return None
        return evidence.best_evidence(material, passages or (), has_documents=passages is not None)

    def _layout(self, material: Material) -> Layout:
        system = self.persona.prompt + (f"\n\n{_MAY_DECLINE}" if self.optional else "")
        return self.memory.contexts.layout(
            material, system=system, budget=self.budget, speaker=self.persona.name
        )

    def _catch_up(self, material: Material, user: str) -> Turn:
        """Like recall, it covers only what everyone who will see the reply may see."""
        readable = [shelf.id for shelf in material.scope.shelves]
        missed = self.memory.attention.catch_up(user, conversations=readable)
        material = replace(material, recent=(), burst=0)
        layout = self._layout(material)
        block, citable = catchup.missed_block(missed, layout.room_for_more(1))
        return Turn(
            intent="catch_up",
            material=material,
            context=layout.context(block),
            evidence=catchup.missed_quotes(missed, has_model=self.llm.configured),
            citable=citable,
        )

    async def _rewrite(self, material: Material) -> str | None:
        settings, question = self.memory.settings, self._question(material)
        is_possible = settings.rewrite and self.llm.configured and material.history
        is_lone = not (material.burst or self.optional)  # a burst gets one model call
        if not (is_possible and is_lone and needs_rewrite(question)):
            return None
        model, timeout = self.persona.model, settings.rewrite_timeout
        return await rewrite(question, material.history, self.llm, model=model, timeout=timeout)

    def _with_documents(self, material: Material, rewritten: str | None) -> Turn:
        documents, question = self.memory.documents, self._question(material)
        version = repr(documents.revision(self.collections))  # first, so that it is never too new
        found = self._passages(material, rewritten)
        layout = self._layout(material)
        room = layout.room_for_more(_DOCUMENTS_SHARE)
        block, passages = evidence.passages_block(found or (), rewritten or question, room)
        if found == [] and tokens.fits(evidence.NOTHING_IN_DOCUMENTS, room):
            block = evidence.NOTHING_IN_DOCUMENTS
        return Turn(
            intent="documents" if found else "memory",
            material=material,
            context=layout.context(block),
            evidence=self._evidence(material, found),
            citable=[passage.source() for passage in passages],
            collections=self.collections,
            passages=passages,
            turn_type=documents.turn(question, material.history),
            rewrite=rewritten,
            documents_version=version,
        )

    def _passages(self, material: Material, rewritten: str | None) -> list[Passage] | None:
        """None if the search fails, which the reply survives."""
        scope = material.scope
        try:
            return self.memory.documents.search(
                self._question(material),
                collection=self.collections,
                conversation=scope.home.id if scope.home else None,
                reader=scope.reader,
                history=material.history,
                tags=self.persona.tags,
                rewrite=rewritten,
                now=material.now,
                relevant_only=True,
            )
        except Exception as error:
            logger.warning("document_search_failed", extra={"cause": cause(error)})
            return None

    def _question(self, material: Material) -> str:
        return without_address(material.text, self.persona.name)
