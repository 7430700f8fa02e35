from dataclasses import replace
from datetime import timedelta

import pytest

from backscroll import Memory
from backscroll.assistant import Assistant, Persona, resolve_quotes
from backscroll.documents import Document, Section
from backscroll.errors import ErasedError
from tests.stand_ins.openai import Answer

DESCALE = "How often should I descale the Brisk Kettle?"


@pytest.fixture
def shop(chatty, add_manuals):
    add_manuals(chatty)
    return chatty


async def say(memory, text, conversation="c", persona=None):
    message = memory.add(text, conversation=conversation, sender="ana")
    return await Assistant(memory, persona).reply(message)


def cached_answers(memory):
    with memory.db.read() as sql:
        return sql.value("SELECT count(*) FROM answers")


async def test_citations_are_checked_stored_and_listed(shop, model):
    model.script(["Monthly [", "^1", "]. With gin [^", "42]."])
    reply = await say(shop, DESCALE)
    assert reply.text == (
        "Monthly [1]. With gin.\n\nSources:\n"
        '[1] Brisk Kettle, Descaling, p. 2: "Descale the kettle monthly with white vinegar."'
    )
    stored = shop.history("c")[-1]
    assert [(s.item, s.section) for s in stored.sources] == [("kettle", "descaling")]
    shop.documents.remove("kettle", collection="default")
    assert resolve_quotes(shop, stored) == []


async def test_without_a_model_passages_are_quoted(memory, add_manuals):
    add_manuals(memory)
    reply = await say(memory, DESCALE)
    assert reply.quotes[0].label == "Brisk Kettle, Descaling, p. 2"
    assert "vinegar" in reply.text
    assert "vinegar" not in repr(memory.history("c"))
    assert "no answer" in (await say(memory, "Who won the 1998 World Cup?", "other")).text


async def test_the_model_is_told_when_the_documents_hold_nothing(shop, model):
    await say(shop, "Who won the 1998 World Cup?")
    assert "The documents hold nothing on this" in model.prompts[0]


async def test_a_persona_reads_only_its_collections(shop, model):
    await say(shop, DESCALE, persona=Persona(collections=["other"]))
    assert "vinegar" not in model.prompts[0]


async def test_memory_and_documents_share_one_budget(shop):
    shop.add("I last descaled my kettle in January", conversation="c", sender="ana")
    for n in range(20):
        shop.add(f"Unrelated chatter about football, part {n}", conversation="c", sender="ana")
    turn = await Assistant(shop).prepare(DESCALE, conversation="c", budget=420)
    assert turn.intent == "documents"
    assert "vinegar" in turn.system
    assert "January" in turn.system
    assert turn.context.tokens <= 420


async def test_a_conversation_follows_its_subject(shop, model):
    model.default = lambda request: "Yes [^1]." if request.get("stream") else Answer(status=400)
    expected = {
        "What is DLB?": ("lamp", "about"),
        "How does it improve brightness?": ("lamp", "brightness"),
        "What are the key claims?": ("lamp", "claims"),
        "Now tell me about descaling": ("kettle", "descaling"),
    }
    for question, place in expected.items():
        [source] = (await say(shop, question)).sources
        assert (source.item, source.section) == place, question


async def test_only_follow_ups_are_rewritten_from_the_last_three_turns(shop, model):
    for n in range(4):
        await say(shop, f"Is model {n} of the Glow Lamp dimmable?")
    assert len(model.requests) == 4
    model.script("How does DLB improve brightness?")
    reply = await say(shop, "How does it improve brightness?")
    assert reply.turn.rewrite == "How does DLB improve brightness?"
    assert "model 1" in model.prompts[4]
    assert "model 0" not in model.prompts[4]
    assert model.requests[5]["messages"][-1]["content"] == "How does it improve brightness?"


@pytest.mark.parametrize("rewrite", [Answer("late", delay=60), Answer("words " * 200)])
async def test_a_slow_or_rambling_rewrite_is_skipped(shop, model, rewrite):
    shop.settings.rewrite_timeout = 0.3
    model.default = lambda request: "Noted." if request.get("stream") else rewrite
    await say(shop, "What is DLB?")
    turn = (await say(shop, "How does it improve brightness?")).turn
    assert turn.rewrite is None
    assert turn.passages[0].section_id == "brightness"


async def test_a_repeated_question_is_answered_from_the_cache(db, model, add_manuals):
    model.default = "Monthly [^1]."
    with Memory(db, worker=False, openai_base_url=model.url) as memory:
        add_manuals(memory)
        first = await say(memory, DESCALE)
    with Memory(db, worker=False, openai_base_url=model.url) as memory:
        elsewhere = await say(memory, DESCALE.lower(), "other")
        again = await say(memory, DESCALE)
    assert [reply.cached for reply in (first, elsewhere, again)] == [False, True, True]
    assert elsewhere.text == first.text
    assert len(model.requests) == 1


async def test_a_change_of_collection_or_persona_empties_the_cache(shop, model):
    model.default = "Monthly [^1]."
    await say(shop, DESCALE, "a")
    terse = replace(Persona(), prompt="Be terse.")
    assert not (await say(shop, DESCALE, "b", terse)).cached
    assert cached_answers(shop) == 1
    leaflet = Document(id="new", sections=[Section(id="s", text="Toasters need no water.")])
    shop.documents.add(leaflet, collection="default")
    assert not (await say(shop, DESCALE, "c", terse)).cached


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.documents.remove("kettle", collection="default"),
        lambda memory: memory.forget_user("ana"),
    ],
)
async def test_a_cached_answer_does_not_outlive_its_document_or_asker(shop, model, erase):
    model.default = "Monthly [^1]."
    await say(shop, DESCALE)
    assert cached_answers(shop) == 1
    erase(shop)
    assert cached_answers(shop) == 0


async def test_an_answer_that_saw_a_conversation_or_its_files_is_never_cached(shop, model):
    model.default = "Monthly [^1]."
    shop.add("Call me Captain", conversation="a", sender="ana")
    await say(shop, DESCALE, "a")
    carrier = shop.add("a file", conversation="b", sender="ana")
    shop.documents.attach(b"Descale the Brisk Kettle weekly.", name="mine.txt", message=carrier)
    reply = await Assistant(shop).reply(DESCALE, conversation="b", recent=0, recall=False)
    assert "weekly" in reply.turn.system
    assert cached_answers(shop) == 0


async def test_the_cache_is_passed_over_when_the_conversation_bears_on_the_question(shop, model):
    model.default = "Monthly [^1]."
    await say(shop, DESCALE, "a")
    shop.add("Our water is hard, so we descale the kettle weekly", conversation="b", sender="ana")
    assert not (await say(shop, DESCALE, "b")).cached


async def test_a_name_in_a_question_never_reaches_another_asker(shop, model):
    model.script("Monthly, Zed [^1].", "Monthly [^1].")
    await say(shop, f"@zed {DESCALE}", "a")
    assert "Zed" not in (await say(shop, DESCALE, "b")).text


async def test_an_answer_to_a_question_erased_meanwhile_is_not_cached(shop, model):
    model.default = "Once a month [^1]."
    stream = Assistant(shop).stream(shop.add(DESCALE, conversation="c", sender="ana"))
    await anext(stream)
    shop.forget_user("ana")
    with pytest.raises(ErasedError):
        _ = [text async for text in stream]
    assert cached_answers(shop) == 0


async def test_a_file_is_quoted_only_to_those_who_may_read_its_message(memory):
    carrier = memory.add("a file", conversation="c", sender="ana")
    memory.documents.attach(b"Descale the Brisk Kettle weekly.", name="mine.txt", message=carrier)
    memory.index()
    memory.join("c", user="late", since=carrier.sent_at + timedelta(microseconds=1))
    memory.join("c", user="gone")
    stored = (await say(memory, DESCALE)).message
    memory.leave("c", user="gone")
    assert "weekly" in resolve_quotes(memory, stored, "ana")[0].text
    for reader in ("late", "gone", "stranger"):
        assert "weekly" not in repr(resolve_quotes(memory, stored, reader))


async def test_the_cache_keeps_to_its_size(shop, model):
    model.default = "Yes [^1]."
    shop.settings.answer_cache_size = 1
    for question in (DESCALE, "What is DLB?"):
        await Assistant(shop).reply(question)
    assert cached_answers(shop) == 1
    assert (await Assistant(shop).reply("What is DLB?")).cached
