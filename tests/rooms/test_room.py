import asyncio
import threading
from collections import deque

import pytest

from backscroll import Memory, Message
from backscroll.assistant import Persona
from backscroll.errors import InputError
from backscroll.rooms import Room, Rooms, pending
from backscroll.rooms.cues import cues
from backscroll.rooms.turns import APOLOGY
from tests.stand_ins.openai import Answer
from tests.waiting import until

ADA, BOB = Persona(name="ada"), Persona(name="bob")


def replies(memory, conversation="lobby"):
    return [m for m in memory.history(conversation, limit=None) if m.role == "assistant"]


def said(text, **fields):
    return Message(text=text, conversation="lobby", sender="ana", **fields)


async def test_a_burst_costs_one_call_that_sees_all_of_it(db, quick, model):
    texts = ["@ada which of these?", *(f"option number {n} it is" for n in range(100, 113))]
    events = []
    with Memory(db, **quick | {"room_quiet": 1}) as memory:
        async with Room(memory, "lobby", personas=[ADA]) as room:
            room.subscribe(events.append)
            posted = [await room.post(t, sender=f"p{n % 3}") for n, t in enumerate(texts)]
            await room.idle()
        (prompt,) = model.prompts
        assert all(text in prompt for text in texts)
        assert [reply.reply_to for reply in replies(memory)] == [posted[0].id]
        counters = memory.status().counters
    assert [counters[f"rooms.{n}"] for n in ("events", "model_calls", "calls_saved")] == [14, 1, 13]
    burst, reply = (event for event in events if event.kind == "messages")
    assert (burst.count, burst.latest, reply.count) == (14, posted[-1], 1)
    assert [event.persona for event in events if event.kind == "typing"] == ["ada"]


async def test_a_burst_may_be_longer_than_the_recent_window(memory, model):
    burst = [said("@ada count these"), *(said(f"item {n}.") for n in range(60))]
    async with Room(memory, "lobby", personas=[ADA]) as room:
        memory.add_many(burst)
        await room.idle()
    assert all(message.text in model.prompts[0] for message in burst)


async def test_an_unending_stream_still_gets_answers(db, quick):
    with Memory(db, **quick | {"room_quiet": 600, "room_longest_wait": 0.2}) as memory:
        async with Room(memory, "lobby", personas=[ADA]) as room, asyncio.timeout(60):
            while not replies(memory):
                await room.post("@ada more", sender="ana")
                await asyncio.sleep(0.02)


async def test_a_mention_during_a_reply_gets_its_own(memory, model):
    model.script(Answer("first", gate=(gate := threading.Event())), "second")
    async with Room(memory, "lobby", personas=[ADA]) as room:
        one = await room.post("@ada one", sender="ana")
        await until(lambda: model.requests)
        two = await room.post("@ada two", sender="bo")
        gate.set()
        await room.idle()
    assert [(r.text, r.reply_to) for r in replies(memory)] == [
        ("first", one.id),
        ("second", two.id),
    ]


async def test_a_stop_in_mid_reply_loses_nothing(memory, model):
    model.script(Answer("never", delay=60), "after the restart")
    async with Room(memory, "lobby", personas=[ADA]) as room:
        question = await room.post("@ada hello", sender="ana")
        await until(lambda: model.requests)
    assert pending(memory, "lobby", ADA) == (question, [question])
    async with Room(memory, "lobby", personas=[ADA]) as room:
        await room.idle()
    assert [reply.text for reply in replies(memory)] == ["after the restart"]
    assert pending(memory, "lobby", ADA) == (None, [])


async def test_a_reply_stored_before_a_crash_is_not_written_again(memory, model):
    await Rooms(memory, [ADA]).open("lobby")
    question = memory.add("@ada hello", conversation="lobby", sender="ana")
    memory.add("Hi", conversation="lobby", sender="ada", role="assistant", reply_to=question.id)
    async with Room(memory, "lobby", personas=[ADA]) as room:
        await room.idle()
    assert not model.requests


async def test_two_servers_answer_each_mention_once(db, memory, quick, model):
    with Memory(db, **quick) as other:
        async with Rooms(memory, [ADA]) as one, Rooms(other, [ADA]) as two:
            for n in range(12):
                await (one, two)[n % 2].post("@ada hi", conversation=f"room-{n}", sender="ana")
            await one.idle()
    assert len(model.requests) == 12
    assert all(len(replies(memory, f"room-{n}")) == 1 for n in range(12))


async def test_history_and_imports_are_not_answered(memory, model):
    memory.add_many([said("@ada from before")])
    async with Room(memory, "lobby", personas=[ADA]) as room:
        memory.add_many([said("@ada from a file", imported=True)])
        await room.post("not for anyone", sender="ana")
        await room.idle()
    assert not model.requests


async def test_a_persona_added_later_does_not_answer_the_past(memory, model):
    async with Rooms(memory, [ADA]) as rooms:
        await rooms.post("@bob are you there?", conversation="lobby", sender="ana")
        await rooms.idle()
    async with Rooms(memory, [ADA, BOB]) as rooms:
        memory.add_many([said("anyone?")])
        await rooms.idle()
    assert not model.requests


async def test_personas_take_turns_and_then_stop(memory, model):
    model.script("Ask @bob about turnips.", "No, @ada knows.")
    cast = [Persona(name=name, speaks="always") for name in ("ada", "bob")]
    async with Room(memory, "lobby", personas=cast) as room:
        await room.post("what now?", sender="ana")
        await room.idle()
    assert [reply.sender for reply in replies(memory)] == ["ada", "bob"]
    assert "turnips" in model.prompts[1]


async def test_a_judging_persona_decides_once(memory, model):
    model.script("PASS", "I know this one.")
    async with Room(memory, "lobby", personas=[Persona(name="ada", speaks="judged")]) as room:
        for text in ("lovely weather", "who knows SQL?"):
            await room.post(text, sender="ana")
            await room.idle()
    assert len(model.requests) == 2
    assert [reply.text for reply in replies(memory)] == ["I know this one."]


async def test_private_messages_replies_and_each_thread_are_cues(memory):
    memory.create_conversation("dm", owner="ana")
    async with Rooms(memory, [ADA]) as rooms:
        await rooms.post("no name here", conversation="dm", sender="ana")
        await rooms.open("lobby")
        memory.add_many([said("@ada one", thread="a"), said("@ada two", thread="b")])
        await rooms.idle()
        memory.add_many([said("why?", thread="a", reply_to=replies(memory)[0].id)])
        await rooms.idle()
    assert len(replies(memory, "dm")) == 1
    assert [reply.thread for reply in replies(memory)] == ["a", "b", "a"]


async def test_a_failed_call_is_retried_and_then_reported(memory, model):
    model.script(Answer("half", cut=True), "whole")
    model.default = Answer(status=400)
    async with Room(memory, "lobby", personas=[ADA]) as room:
        for _ in range(2):
            await room.post("@ada hello", sender="ana")
            await room.idle()
    assert [reply.text for reply in replies(memory)] == ["whole", APOLOGY]


async def test_a_question_erased_meanwhile_gets_no_reply(memory, model):
    model.script(Answer("Your PIN is 4711.", gate=(gate := threading.Event())))
    async with Room(memory, "lobby", personas=[ADA]) as room:
        question = await room.post("@ada my PIN is 4711", sender="ana")
        await until(lambda: model.requests)
        memory.forget_message(question.id, conversation="lobby")
        gate.set()
        await room.idle()
    assert memory.history("lobby") == []


async def test_an_erased_mention_does_not_take_an_earlier_one_with_it(memory, model):
    model.script(Answer("dropped", gate=(gate := threading.Event())), "kept")
    first, second = said("@ada one"), said("@ada two")
    async with Room(memory, "lobby", personas=[ADA]) as room:
        memory.add_many([first, second])
        await until(lambda: model.requests)
        memory.forget_message(second.id, conversation="lobby")
        gate.set()
        await room.idle()
    assert [(reply.text, reply.reply_to) for reply in replies(memory)] == [("kept", first.id)]


async def test_documents_add_no_call_to_a_burst_and_a_rewrite_is_counted(memory, model):
    memory.documents.add_file(b"The plan costs 9 euros a month.", name="prices.txt")
    async with Room(memory, "lobby", personas=[ADA]) as room:
        memory.add_many([said("I like the plan"), said("@ada what about its price?"), said("hm")])
        await room.idle()
        assert len(model.requests) == 1
        await room.post("@ada and is it cheaper?", sender="ana")
        await room.idle()
    assert len(model.requests) == memory.status().counters["rooms.model_calls"] == 3


async def test_a_cue_is_embedded_while_the_room_waits_for_its_pause(model):
    class Embedder:
        name, queries = "spy", deque()

        def embed(self, texts):
            return [[1, len(text)] for text in texts]

        def embed_queries(self, texts):
            self.queries.extend(texts)
            return self.embed(texts)

    settings = {"openai_base_url": model.url, "room_quiet": 600, "room_longest_wait": 600}
    with Memory(":memory:", embedder=Embedder(), worker=False, **settings) as memory:
        memory.add_many([said("The budget is 900")])
        memory.index()
        async with Room(memory, "lobby", personas=[ADA]) as room:
            await room.post("@ada what is the budget?", sender="ana")
            await until(lambda: Embedder.queries)
        memory.search("what is the budget?", conversation="lobby")
        assert (list(Embedder.queries), model.requests) == (["what is the budget?"], [])
        memory.forget_user("ana")
        memory.encoder.query("what is the budget?")
        assert len(Embedder.queries) == 2


async def test_a_slow_room_delays_no_other(memory, model):
    model.script(Answer("late", delay=600))
    async with Rooms(memory, [ADA]) as rooms:
        await rooms.post("@ada slow", conversation="slow", sender="ana")
        await until(lambda: model.requests)
        await rooms.post("@ada fast", conversation="fast", sender="ana")
        await until(lambda: replies(memory, "fast"))
    assert not replies(memory, "slow")
    assert "slow" not in model.prompts[1]


async def test_subscribers_hear_other_processes_and_survive_each_other(db, memory):
    heard = []

    async def listen(event):
        heard.append(event.latest.text)

    async with Room(memory, "lobby", personas=[]) as room:
        room.subscribe(lambda event: 1 / 0)
        stop = room.subscribe(listen)
        with Memory(db, worker=False) as other:
            other.add_many([said("from elsewhere")])
        await room.idle()
        stop()
        await room.post("unheard", sender="ana")
        await room.idle()
    assert heard == ["from elsewhere"]


@pytest.mark.parametrize(
    ("text", "is_cue"),
    [
        *((text, True) for text in ("@ada", "hi @Ada.", "(@ada)", "Ada, hi", "请@ada回答")),
        *((text, False) for text in ("@adam", "@ada-2", "x@ada.org", "Ada is away", "@adaя")),
    ],
)
def test_what_counts_as_a_mention(sqlite_memory, text, is_cue):
    assert bool(cues(sqlite_memory, ADA, [said(text)], private=False)) == is_cue


async def test_misuse_is_explained(sqlite_memory):
    with pytest.raises(InputError, match="share a name"):
        Room(sqlite_memory, "lobby", personas=[ADA, ADA])
    with pytest.raises(InputError, match="async with"):
        await Room(sqlite_memory, "lobby", personas=[ADA]).idle()
