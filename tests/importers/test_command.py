import json
from pathlib import Path

from typer.testing import CliRunner

from backscroll import Memory
from backscroll.cli.app import build_app

TABLE = "uid;said;when\n7;the [red]boiler\x1b[2J leaks;2024-03-25 10:00\n7;;2024-03-25 10:01\n"
MAP = ("--map", "text=said,sender=uid,sent_at=when")


def run(*arguments):
    return CliRunner().invoke(build_app(), [*map(str, arguments), "--db", "chat.db"])


def test_import_summarises_and_embeds(save):
    result = run("import", save("dump.csv", TABLE), *MAP, "--as", "una")
    assert "1 added, 0 already there, 1 skipped.\n  without text: 1" in result.stdout
    with Memory("chat.db", worker=False) as memory:
        assert memory.search("broken heating", user="una")[0].similarity is not None


def test_a_dry_run_previews_safely_and_leaves_no_database(save):
    result = run("import", save("dump.csv", TABLE), *MAP, "--dry-run")
    assert "the [red]boiler[2J leaks" in result.stdout
    assert not Path("chat.db").exists()


def test_a_lost_row_fails_the_command(save):
    result = run("import", save("dump.csv", TABLE + "8;hi;never\n"), *MAP, "--json", "--no-index")
    assert (result.exit_code, json.loads(result.stdout)["added"]) == (1, 1)
    assert "line 4" in result.stderr
