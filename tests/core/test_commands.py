import json
import signal
import subprocess
import sys

import pytest

from backscroll import Memory
from tests.core.helpers import backscroll, eventually, ids, message


def test_status_shows_titles_as_plain_text(sqlite_memory):
    sqlite_memory.create_conversation("team", title="[red]Ops\x1b[2J")
    sqlite_memory.add_many([message("a")])
    shown = backscroll("status", "--db", "chat.db").stdout
    assert "[red]Ops[2J" in shown
    assert "1 in the backlog" in shown
    state = json.loads(backscroll("status", "--db", "chat.db", "--json").stdout)
    assert (state["messages"], state["conversation_list"][0]["id"]) == (1, "team")


def test_export_link_forget_and_import(sqlite_memory, postgres_url):
    sqlite_memory.add_many([message("a"), message("b", sender="whatsapp:Bo"), message("c")])
    for command in (
        ["link", "whatsapp:Bo", "bo"],
        ["forget", "--conversation", "team", "--message", "c"],
        ["export", "backup.jsonl"],
    ):
        assert backscroll(*command, "--db", "chat.db").returncode == 0
    assert backscroll("import", "backup.jsonl", "--db", postgres_url).returncode == 0
    with Memory(postgres_url, worker=False) as moved:
        assert ids(moved.history("team", user="bo")) == ["a", "b"]


def test_the_worker_embeds_and_stops_cleanly(sqlite_memory):
    sqlite_memory.add_many([message("a", "a private remark")])
    command = [sys.executable, "-m", "backscroll", "worker", "--db", "chat.db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        eventually(lambda: sqlite_memory.status().counters.get("worker.cycles"))
        worker.send_signal(signal.SIGTERM)
        assert "private remark" not in worker.communicate()[1]
    assert worker.returncode == 0
    assert json.loads(backscroll("rebuild", "--db", "chat.db", "--json").stdout)["reused"] == 1


def test_a_mistyped_path_creates_nothing_and_spares_the_backup(tmp_path):
    (tmp_path / "backup.jsonl").write_text("earlier")
    assert "no database at typo.db" in backscroll("--db", "typo.db", "status").stderr
    assert backscroll("export", "backup.jsonl", "--db", "typo.db").returncode == 1
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("backup.jsonl", "earlier")
    ]


@pytest.mark.parametrize(("flag", "id"), [("--user", "ana"), ("--conversation", "team")])
def test_forget_refuses_a_mistyped_id_but_can_be_repeated(sqlite_memory, flag, id):
    sqlite_memory.add_many([message("a")])
    results = [backscroll("forget", flag, each, "--db", "chat.db") for each in ("typo", id, id)]
    assert [result.returncode for result in results] == [1, 0, 0]
    assert "There is no" in results[0].stderr


def test_an_error_is_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("Shopping list\n" * 100)
    result = backscroll("status", "--db", "notes.txt")
    assert result.returncode == 1
    assert result.stderr == "notes.txt is not a Backscroll database: choose another with --db.\n"
