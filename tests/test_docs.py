"""The manual is true: its examples run, its links lead somewhere and its settings are current."""

import ast
import asyncio
import re
import shlex
from pathlib import Path

import pytest
import typer

from backscroll.cli.app import build_app
from scripts import settings_page

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_examples_run(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        code = compile(block, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if awaiting := eval(code, namespace):
            asyncio.run(awaiting)


@every_page
def test_commands_and_their_options_exist(page):
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*backscroll (.*)", lines, re.M):
        command, words = typer.main.get_command(build_app()), shlex.split(line, comments=True)
        while hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text("utf-8") == settings_page.page()
