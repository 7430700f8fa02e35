from backscroll.assistant import Assistant
from tests.stand_ins.openai import Answer

REQUEST = "@ana can you sign the lease today?"


def ask_after_a_day_away(memory, conversation="dm"):
    memory.create_conversation("dm", owner="ana")
    for group in ("flat", "club"):
        memory.add("Off to the airport", conversation=group, sender="ana")
        memory.set_members(group, users=["ana", "bo", "cy"])
    memory.add("@bo the match moved to Sunday at noon", conversation="club", sender="cy")
    memory.add(REQUEST, conversation="flat", sender="bo")
    return memory.add("What did I miss?", conversation=conversation, sender="ana")


async def test_without_a_model_what_needs_you_is_quoted_first(memory):
    reply = await Assistant(memory).reply(ask_after_a_day_away(memory))
    assert [quote.text for quote in reply.quotes] == [
        REQUEST,
        "@bo the match moved to Sunday at noon",
    ]
    assert "Needs you: [1]" in reply.words
    assert "lease" not in repr(memory.history("dm"))


async def test_in_a_group_it_covers_only_that_group(sqlite_memory):
    reply = await Assistant(sqlite_memory).reply(ask_after_a_day_away(sqlite_memory, "club"))
    assert "Sunday" in reply.text
    assert "lease" not in reply.text


async def test_a_model_summarises_with_links_to_messages(chatty, model):
    model.script("Bo needs a signature [^1].")
    reply = await Assistant(chatty).reply(ask_after_a_day_away(chatty))
    assert reply.words == "Bo needs a signature [1]."
    assert [quote.text for quote in reply.quotes] == [REQUEST]
    assert model.prompts[0].index("lease") < model.prompts[0].index("Sunday")


async def test_when_the_model_fails_quotes_take_its_place(chatty, model):
    model.script(Answer(status=400))
    ask_after_a_day_away(chatty)
    assert REQUEST in (await Assistant(chatty).catch_up("ana")).text


async def test_having_missed_nothing_costs_no_model_call(chatty, model):
    assert (await Assistant(chatty).catch_up("ana")).text == "You have missed nothing."
    assert model.requests == []
