import json

import pytest
from typer.testing import CliRunner

from backscroll import Message
from backscroll.cli.app import build_app
from backscroll.errors import InputError
from tests.attention.chats import chat


def run(memory, *arguments):
    result = CliRunner().invoke(build_app(), [*arguments, "--db", memory.settings.db])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_what_needs_them_comes_first(memory):
    chat(memory, "bo: @ana please sign the lease", "cy: ok", "di: the offsite moved to Lisbon")
    chat(memory, "cy: production down since noon", conversation="ops")
    missed = memory.attention.catch_up("ana")
    assert [(item.priority, item.message.sender) for item in missed.needs_you] == [
        ("urgent", "cy"),
        ("high", "bo"),
    ]
    team, ops = missed.conversations
    assert (team.unread, ops.unread) == (3, 1)
    assert [message.text for message in team.highlights] == ["the offsite moved to Lisbon"]
    assert all(message.id in missed.text() for message in missed.messages)
    assert "lease" not in memory.attention.catch_up("ana", conversation="ops").text()


def test_its_markers_leave_later_messages_unread(memory):
    chat(memory, "bo: first")
    missed = memory.attention.catch_up("ana")
    chat(memory, "bo: second")
    memory.attention.mark_read_many(missed.markers)
    assert [m.text for m in memory.attention.catch_up("ana").messages] == ["second"]


def test_answers_replies_and_mentions_are_found_under_any_pile(sqlite_memory):
    def pile_up(count):
        fillers = (Message(text=f"log {n}", conversation="team", sender="cy") for n in range(count))
        sqlite_memory.add_many(fillers)

    question, _ = chat(sqlite_memory, "ana: where are the keys?", "bo: under the mat")
    pile_up(150)
    chat(sqlite_memory, "di: or in the shed", reply_to=question.id)
    chat(sqlite_memory, "bo: ana, call me")
    pile_up(1300)
    missed = sqlite_memory.attention.catch_up("ana")
    assert [item.cause for item in missed.needs_you] == ["mention", "answer", "reply"]
    assert missed.conversations[0].unread == 1453


def test_an_answer_needs_them_until_they_write_in_its_thread(memory):
    [root, *_] = chat(memory, "ana: which printer has toner?", "cy: nice weather")
    chat(memory, "bo: second floor", thread=root.id)
    chat(memory, "ana: what time is the standup?", "di: 10:30")
    assert [i.message.sender for i in memory.attention.catch_up("ana").needs_you] == ["bo", "di"]
    chat(memory, "ana: thanks")
    assert [i.message.sender for i in memory.attention.catch_up("ana").needs_you] == ["bo"]


def test_a_marker_must_name_its_conversation(sqlite_memory):
    chat(sqlite_memory, "bo: first")
    with pytest.raises(InputError):
        sqlite_memory.attention.mark_read(None, user="ana")
    with pytest.raises(InputError, match="Marker"):
        sqlite_memory.attention.mark_read_many([{"user": "ana", "conversation": "team"}])
    assert sqlite_memory.attention.unread("ana") == {"team": 1}


def test_their_own_assistant_is_not_news(sqlite_memory):
    sqlite_memory.create_conversation("dm", owner="ana")
    sqlite_memory.add("Ana, that is urgent", conversation="dm", sender="bot", role="assistant")
    assert not sqlite_memory.attention.catch_up("ana")


def test_the_command_quotes_then_marks_read(sqlite_memory):
    [message] = chat(sqlite_memory, "bo: @ana \x1b[2J[bold]sign[/bold] the lease")
    shown = json.loads(run(sqlite_memory, "catchup", "--user", "ana", "--json"))
    assert shown["needs_you"][0]["message"]["id"] == message.id
    text = run(sqlite_memory, "catchup", "--user", "ana", "--mark-read")
    assert "[bold]sign[/bold] the lease" in text
    assert "\x1b" not in text
    assert "Nothing is unread" in run(sqlite_memory, "catchup", "--user", "ana")


def test_the_command_summarises_with_a_model(sqlite_memory, model, monkeypatch):
    chat(sqlite_memory, "bo: @ana please sign the lease")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    model.script("Bo wants a signature. [^1]")
    text = run(sqlite_memory, "catchup", "--user", "ana")
    assert "Bo wants a signature." in text
    assert "sign the lease" in text


def test_a_mistyped_database_is_not_created(tmp_path):
    path = tmp_path / "typo.db"
    for command in ("catchup", "notify"):
        result = CliRunner().invoke(build_app(), [command, "--user", "ana", "--db", str(path)])
        assert (result.exit_code, path.exists()) == (1, False)


def test_the_notify_command_sets_several_people(sqlite_memory):
    assert "on" in run(sqlite_memory, "notify", "--user", "ana", "--user", "bo", "on")
    assert sqlite_memory.attention.preferences("bo").enabled
