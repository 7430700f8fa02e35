from datetime import UTC, datetime, timedelta

import pytest

from backscroll import Message
from backscroll.assistant import Assistant, Persona, resolve_quotes, without_sources
from backscroll.errors import ErasedError, ModelError
from tests.stand_ins.openai import Answer

THEN = datetime(2024, 3, 1, tzinfo=UTC)
PLUMBER = "The plumber is Mr Okafor"


def ask(memory, text="Who is the plumber?", conversation="flat", **fields):
    return memory.add(text, conversation=conversation, sender="ana", **fields)


def remember(memory):
    memory.add(PLUMBER, conversation="flat", sender="bo", name="Bo", id="fact", sent_at=THEN)
    for n in range(1, 13):
        memory.add(f"Tomatoes {n}", conversation="flat", sender="ana", sent_at=THEN + timedelta(n))


async def test_a_reply_is_streamed_and_stored(chatty, model):
    remember(chatty)
    model.script(["Mr ", "Oka\0for."])
    question = ask(chatty, thread="repairs")
    stream = Assistant(chatty, Persona(name="ada", prompt="Be Ada.", model="big")).stream(question)
    assert [text async for text in stream] == ["Mr", " Okafor."]
    stored = chatty.history("flat")[-1]
    assert stored == stream.reply.message
    assert (stored.text, stored.sender, stored.role) == ("Mr Okafor.", "ada", "assistant")
    assert (stored.reply_to, stored.thread) == (question.id, "repairs")
    assert model.requests[0]["model"] == "big"
    assert model.requests[0]["messages"] == stream.reply.turn.messages
    assert model.prompts[0].startswith("Be Ada.")
    assert PLUMBER in model.prompts[0]


async def test_an_unstored_message_is_stored_and_a_bare_text_is_not(chatty):
    await Assistant(chatty).reply(Message(text="hi", conversation="c", sender="ana"))
    reply = await Assistant(chatty).reply("hello", conversation="c")
    assert reply.message is None
    assert [message.text for message in chatty.history("c")] == ["hi", "Noted."]


@pytest.mark.parametrize("answer", [Answer("Mr Oka", cut=True), Answer(status=400), Answer("")])
async def test_a_failed_reply_is_not_stored(chatty, model, answer):
    model.script(answer)
    with pytest.raises(ModelError):
        await Assistant(chatty).reply(ask(chatty))
    assert len(chatty.history("flat")) == 1


async def test_an_abandoned_reply_is_not_stored(chatty, model):
    model.script("one two three")
    stream = Assistant(chatty).stream(ask(chatty))
    assert await anext(stream) == "one"
    await stream.aclose()
    assert len(chatty.history("flat")) == 1


async def test_a_reply_to_a_message_erased_meanwhile_is_not_stored(chatty):
    stream = Assistant(chatty).stream(ask(chatty))
    await anext(stream)
    chatty.forget_conversation("flat")
    with pytest.raises(ErasedError):
        await anext(stream)
    assert chatty.conversations() == []


async def test_when_recall_fails_it_answers_from_recent_messages(chatty, model, monkeypatch):
    remember(chatty)
    monkeypatch.setattr(chatty.recall, "search", None)
    assert (await Assistant(chatty).reply(ask(chatty))).text == "Noted."
    assert "Tomatoes 12" in model.prompts[0]


async def test_without_a_model_it_quotes_and_stores_only_references(memory):
    remember(memory)
    stream = Assistant(memory).stream(ask(memory))
    shown = "".join([text async for text in stream])
    assert shown == stream.reply.text
    assert shown.startswith("No chat model is configured")
    assert f'[1] Bo, 1 March 2024, in flat: "{PLUMBER}"' in shown
    stored = memory.history("flat")[-1]
    assert without_sources(shown) == stored.text
    assert "Okafor" not in repr(stored)
    memory.edit("fact", conversation="flat", text="The plumber is Ms Lind")
    assert resolve_quotes(memory, stored)[0].text == "The plumber is Ms Lind"
    memory.forget_message("fact", conversation="flat")
    assert "fact" not in [quote.source.item for quote in resolve_quotes(memory, stored)]


async def test_without_a_model_a_follow_up_quotes_the_answer_and_not_the_question(sqlite_memory):
    remember(sqlite_memory)
    for text in ("who is the plumber", "who is the plumber", "and his surname?"):
        sqlite_memory.index()
        reply = await Assistant(sqlite_memory).reply(ask(sqlite_memory, text))
        assert reply.quotes[0].text == PLUMBER
        assert "who is" not in reply.text
    ask(sqlite_memory, "The roofer is Ms Lind", "new")
    assert "Lind" in (await Assistant(sqlite_memory).reply(ask(sqlite_memory, "Who?", "new"))).text


async def test_a_follow_up_on_another_subject_does_not_quote_the_last_message(sqlite_memory):
    remember(sqlite_memory)
    ask(sqlite_memory, "Off to bed, the boiler can wait")
    reply = await Assistant(sqlite_memory).reply(ask(sqlite_memory, "and the plumber?"))
    assert PLUMBER in reply.text
    assert "Off to bed" not in reply.text


async def test_calling_a_persona_by_name_does_not_favour_its_own_words(sqlite_memory):
    fact = sqlite_memory.add("We settled on a budget of 4000 euros.", conversation="c", sender="bo")
    for text in ("I have no idea about budget tools, sorry.", "We could decide later."):
        sqlite_memory.add(text, conversation="c", sender="ada", role="assistant")
    sqlite_memory.index()
    question = ask(sqlite_memory, "@ada what did we decide about the budget?", "c")
    turn = await Assistant(sqlite_memory, Persona(name="ada")).prepare(question, recent=0)
    assert turn.material.hits[0].message == fact


async def test_quotes_show_only_to_those_who_may_read_them(memory):
    remember(memory)
    memory.create_conversation("dm", owner="ana")
    stored = (await Assistant(memory).reply(ask(memory, conversation="dm"))).message
    memory.join("dm", user="staff")
    assert resolve_quotes(memory, stored, "ana")[0].text == PLUMBER
    assert resolve_quotes(memory, stored, "staff") == resolve_quotes(memory, stored) == []
    memory.leave("flat", user="ana")
    assert resolve_quotes(memory, stored, "ana") == []


async def test_another_personas_words_are_not_its_own(chatty, model):
    chatty.add("I think so", conversation="flat", sender="bob", role="assistant")
    chatty.add("I doubt it", conversation="flat", sender="ada", role="assistant")
    await Assistant(chatty, Persona(name="ada")).reply(ask(chatty, "Well?"))
    assert model.requests[0]["messages"][1:3] == [
        {"role": "user", "content": 'bob (assistant): "I think so"'},
        {"role": "assistant", "content": "I doubt it"},
    ]


@pytest.mark.parametrize(
    ("said", "speaks"), [("PASS", False), ("pass.", False), ("Pass it on", True)]
)
async def test_an_optional_reply_may_be_declined(chatty, model, said, speaks):
    model.script(said)
    reply = await Assistant(chatty).compose(ask(chatty), optional=True)
    assert (reply is not None) == speaks
    assert len(model.requests) == len(chatty.history("flat")) == 1
