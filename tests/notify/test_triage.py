import asyncio
from datetime import timedelta

from backscroll import Memory
from backscroll.messages import utc_now
from backscroll.notify import Notifier
from tests.attention.chats import chat
from tests.notify.waiting import drain, hours_around_now
from tests.waiting import until


def opt_in(memory, *people, **changes):
    memory.attention.set_preferences_many(dict.fromkeys(people, {"enabled": True} | changes))


async def test_a_mention_a_keyword_and_a_direct_message_notify_at_once(memory):
    opt_in(memory, "ana", "bo")
    [mention] = chat(memory, "bo: @ana @cy please\nreview")
    chat(memory, "bo: this is a blocker", conversation="ops")
    memory.join("pair", user="ana")
    memory.add("got a minute", conversation="pair", sender="bo")
    got = {each.messages[0].conversation: each for each in await drain(memory)}
    assert {id: (each.user, each.priority, each.reason) for id, each in got.items()} == {
        "team": ("ana", "high", "bo mentioned you"),
        "ops": ("ana", "urgent", "bo used a priority keyword, “blocker”"),
        "pair": ("ana", "high", "bo wrote to you directly"),
    }
    assert (got["team"].text, got["team"].messages) == ("bo: @ana @cy please review", [mention])
    assert {each.id for each in memory.attention.notifications("ana")} == {
        each.id for each in got.values()
    }
    assert await drain(memory) == []


async def test_nobody_hears_of_what_is_read_unreadable_muted_or_imported(memory):
    opt_in(memory, "ana", "bo", "cy", "di", "eve")
    chat(memory, "bo: urgent from the archive", conversation="old", imported=True)
    chat(memory, "bo: urgent: the lift is stuck")
    memory.attention.mark_read("team", user="ana")
    memory.leave("team", user="cy")
    memory.attention.mute("team", user="di")
    memory.join("team", user="eve", since=utc_now() + timedelta(seconds=1))
    memory.create_conversation("dm", owner="ana")
    memory.add("Ana, it is urgent", conversation="dm", sender="bot", role="assistant")
    assert await drain(memory) == []


async def test_an_answer_waits_for_the_count(memory):
    opt_in(memory, "ana", active_messages=4)
    chat(memory, "ana: what time is the standup?", "bo: 10:30", "cy: nice weather")
    assert await drain(memory) == []
    chat(memory, "di: indeed")
    [notification] = await drain(memory)
    assert notification.reason == "bo seems to be answering you"


async def test_changing_a_threshold_loses_nothing_that_waits(open_sqlite):
    memory = open_sqlite()
    opt_in(memory, "ana", "cy")
    chat(memory, "ana: what time is the standup?", "bo: 10:30")
    assert await drain(memory) == []
    opt_in(memory, "ana", active_messages=3)
    chat(memory, "di: nice weather")
    assert [each.text for each in await drain(memory)] == ["bo: 10:30"]


async def test_the_pause_timer_outlives_its_process(memory):
    opt_in(memory, "ana", pause_seconds=1.5)
    opt_in(memory, "cy")
    chat(memory, "ana: what time is the standup?", "bo: 10:30")
    got = await drain(memory)
    async with Notifier(memory, on_notification=got.append):
        await until(lambda: got)
    assert [(each.user, each.text) for each in got] == [("ana", "bo: 10:30")]


async def test_whoever_wrote_after_an_answer_has_seen_it(open_sqlite):
    memory = open_sqlite()
    opt_in(memory, "ana", active_messages=3)
    chat(memory, "ana: what time is the standup?", "bo: 10:30", "ana: thanks")
    assert await drain(memory) == []


async def test_writing_in_the_channel_shows_nothing_about_a_thread(open_sqlite):
    memory = open_sqlite()
    opt_in(memory, "ana", active_messages=3)
    [root] = chat(memory, "ana: what time is the standup?")
    chat(memory, "bo: 10:30", thread=root.id)
    chat(memory, "ana: the fridge is empty")
    assert [each.text for each in await drain(memory)] == ["bo: 10:30"]


async def test_an_edit_that_takes_out_the_call_is_judged_again(memory):
    opt_in(memory, "ana", quiet_hours=hours_around_now())
    wrong, calmer = chat(memory, "bo: @ana your invoice", "bo: @ana urgent, the lease")
    assert await drain(memory) == []
    memory.edit(wrong.id, conversation="team", text="@cy your invoice")
    memory.edit(calmer.id, conversation="team", text="@ana the lease")
    memory.attention.set_preferences("ana", quiet_hours=None)
    assert [(n.priority, n.text) for n in await drain(memory)] == [("high", "bo: @ana the lease")]


async def test_ending_quiet_hours_frees_a_delivery_that_they_held(memory):
    opt_in(memory, "ana")
    chat(memory, "bo: @ana one")
    async with Notifier(memory) as without_a_channel:
        await without_a_channel.idle()
    memory.attention.set_preferences("ana", quiet_hours=hours_around_now())
    assert await drain(memory) == []
    memory.attention.set_preferences("ana", quiet_hours=None)
    assert [each.text for each in await drain(memory)] == ["bo: @ana one"]


async def test_two_processes_notify_once(db):
    got = []
    with Memory(db, worker=False) as one, Memory(db, worker=False) as two:
        opt_in(one, "ana", "cy", active_messages=1)
        async with (
            Notifier(one, on_notification=got.append) as first,
            Notifier(two, on_notification=got.append) as second,
        ):
            for number in range(8):
                await asyncio.to_thread(chat, one, "bo: urgent", conversation=f"room-{number % 3}")
            await asyncio.gather(first.idle(), second.idle())
    told = [(each.user, message.id) for each in got for message in each.messages]
    assert len(told) == len(set(told)) == 16


async def test_quiet_hours_end_in_one_digest_of_what_still_matters(memory):
    opt_in(memory, "ana", quiet_hours=hours_around_now())
    chat(memory, "bo: @ana one", conversation="a")
    chat(memory, "bo: urgent two", conversation="b")
    chat(memory, "bo: @ana read by then", conversation="c")
    [erased] = chat(memory, "bo: @ana erased by then", conversation="a")
    assert await drain(memory) == []
    memory.attention.mark_read("c", user="ana")
    memory.forget_message(erased.id, conversation="a")
    memory.attention.set_preferences("ana", quiet_hours=None)
    [digest] = await drain(memory)
    assert (digest.digest, digest.priority) == (True, "urgent")
    assert digest.text == "bo: urgent two (and 1 more)"


async def test_a_digest_is_released_by_the_clock(open_sqlite, monkeypatch):
    memory = open_sqlite()
    opt_in(memory, "ana", quiet_hours=hours_around_now())
    chat(memory, "bo: @ana one")
    assert await drain(memory) == []
    for module in ("release", "delivery", "notifier"):
        later = f"backscroll.notify.{module}.utc_now"
        monkeypatch.setattr(later, lambda: utc_now() + timedelta(minutes=61))
    monkeypatch.setattr("backscroll.notify.queues.utc_now", lambda: utc_now() + timedelta(hours=2))
    assert [each.digest for each in await drain(memory)] == [True]


async def test_likeness_to_what_they_responded_to_elsewhere(memory):
    opt_in(memory, "ana", "di", active_messages=2)
    past = ("cy: The Postgres replica is lagging behind again", "ana: I will restart it")
    [source, _] = chat(memory, *past, conversation="ops", imported=True)
    memory.index()
    chat(
        memory, "bo: Replication lag on the postgres standby is growing", "cy: I baked a plum cake"
    )
    [notification] = await drain(memory)
    assert (notification.user, len(notification.messages)) == ("ana", 1)
    assert "responded to before" in notification.reason
    assert memory.attention.decide("team", user="ana").text == notification.text
    memory.forget_message(source.id, conversation="ops")
    assert memory.attention.decide("team", user="ana") is None
