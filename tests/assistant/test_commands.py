import json
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from backscroll import BackscrollError, Memory
from backscroll.cli.app import build_app
from backscroll.cli.common import console

PLUMBER = "The plumber is [bold]Mr Okafor\x1b[2J"


def run(*arguments, input=None):
    result = CliRunner().invoke(build_app(), arguments, input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def stored():
    with Memory(worker=False) as memory:
        then = datetime(2023, 5, 8, tzinfo=UTC)
        memory.add(PLUMBER, conversation="flat", sender="bo", sent_at=then, metadata={"k": "v"})
        for n in range(12):
            memory.add(f"Tomatoes {n}", conversation="flat", sender="ana")
        memory.add("I want to be a plumber", conversation="club", sender="cy")
        yield memory


@pytest.fixture
def configured(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    return model


@pytest.mark.parametrize(
    ("options", "senders"),
    [
        ([], {"bo", "cy"}),
        (["--user", "cy"], {"cy"}),
        (["--conversation", "flat"], {"bo"}),
        (["--sender", "cy"], {"cy"}),
        (["--before", "2024-01-01"], {"bo"}),
        (["--metadata", "k=v"], {"bo"}),
    ],
)
def test_search_covers_everything_unless_narrowed(stored, options, senders):
    hits = json.loads(run("search", "plumber", "--json", *options))
    assert {h["message"]["sender"] for h in hits if "plumber" in h["excerpt"]} == senders


def test_search_filters_by_tag(stored):
    stored.add("The plumber is at lind@example.org", conversation="flat", sender="bo")
    stored.index()
    [hit] = json.loads(run("search", "plumber", "--having", "email", "--json"))
    assert "lind@" in hit["excerpt"]


@pytest.mark.parametrize("command", ["search", "ask", "inspect"])
def test_evidence_is_dated_and_stays_text(stored, command):
    output = run(command, "Who is the plumber?")
    assert "8 May 2023" in output
    assert "[bold]Mr Okafor" in output
    assert "\x1b" not in output


def test_ask_adds_nothing_and_inspect_shows_the_prompt_it_sent(stored, configured):
    question = ("Who is the plumber?", "--conversation", "flat", "--json")
    assert json.loads(run("ask", *question))["answer"] == "Noted."
    inspected = json.loads(run("inspect", *question))
    assert [request["messages"] for request in configured.requests] == [inspected["messages"]]
    assert inspected["recalled"][0]["signals"]
    assert len(stored.history("flat")) == 13


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["ask", "hi", "--conversation", "flta"], "no conversation 'flta'"),
        (["ask", "hi", "--collection", "manuals"], "no collection 'manuals'"),
        (["search", " "], "empty"),
        (["ask", "hi", "--db", "typo.db"], "typo.db"),
        (["inspect"], "Give a text"),
    ],
)
def test_mistakes_are_named(stored, arguments, problem):
    with pytest.raises(BackscrollError, match=problem):
        run(*arguments)


def test_chat_remembers_across_runs(configured):
    configured.script("Nice name.", "Biscuit.")
    assert "Nice name." in run("chat", input="My dog is Biscuit\n\n/quit\nunsaid\n")
    assert "Biscuit." in run("chat", input="What is my dog called?\n")
    assert [m["content"] for m in configured.requests[1]["messages"][1:]] == [
        "My dog is Biscuit",
        "Nice name.",
        "What is my dog called?",
    ]


def test_chat_joins_a_room_and_inspect_shows_a_personas_view(configured, tmp_path, monkeypatch):
    monkeypatch.setenv("BACKSCROLL_ROOM_QUIET", "0.2")
    toml = '[[persona]]\nname = "ada"\n[[persona]]\nname = "bob"\nprompt = "Be Bob."'
    (tmp_path / "p.toml").write_text(toml)
    room = ("--room", "lobby", "--personas", "p.toml")
    assert run("chat", *room, input="morning\n@ada tea?\n") == "ada: Noted.\n"
    view = run("inspect", *room, "--persona", "bob")
    assert "Be Bob." in view
    assert 'ada (assistant): "Noted."' in view


def test_a_terminal_gets_lines_that_break_between_words(stored, monkeypatch):
    monkeypatch.setattr(console, "_force_terminal", True)
    monkeypatch.setattr(console, "_width", 30)
    stored.add("The roofer comes on Wednesday afternoon", conversation="flat", sender="bo")
    assert "  The roofer comes on\n  Wednesday afternoon\n" in run("search", "roofer")


def test_demo_answers_from_far_back_and_can_be_run_again():
    answers = json.loads(run("demo", "--json"))
    facts = ["07700 900418", "Halloran", "1,580", "wholemeal", "watering can", "lease"]
    for answer, fact in zip(answers, facts, strict=True):
        assert any(fact in hit["excerpt"] for hit in answer["hits"]), answer["question"]
    assert "backscroll serve --db" in run("demo").splitlines()[-1]
