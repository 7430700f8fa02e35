import json
import os

import pytest
from typer.testing import CliRunner

from backscroll.cli.app import build_app
from backscroll.errors import InputError
from tests.documents.samples import SCAN, pdf


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "manuals"
    (root / "sub").mkdir(parents=True)
    (root / "oven.md").write_text("# Oven\nBake bread at 220 degrees.")
    (root / "sub" / "fan.txt").write_text("The fan has three speeds.")
    (root / "pump.pdf").write_bytes(pdf(["Welcome."], ["Prime the pump with water."]))
    return root


def docs(*arguments):
    return CliRunner().invoke(build_app(), ["docs", *map(str, arguments)])


def test_adding_again_touches_only_what_changed(memory, folder):
    assert memory.documents.add_paths(folder).added == ["oven.md", "pump.pdf", "sub/fan.txt"]
    before = memory.documents.revision("default")
    os.utime(folder / "oven.md", (1, 1))
    assert len(memory.documents.add_paths(folder).unchanged) == 3
    assert memory.documents.revision("default") == before

    (folder / "oven.md").write_text("# Oven\nBake bread at 230 degrees.")
    (folder / "sub" / "fan.txt").unlink()
    (folder / "new.html").write_text("<p>New.")
    report = memory.documents.add_paths(folder)
    assert (report.added, report.updated) == (["new.html"], ["oven.md"])
    assert (report.unchanged, report.removed) == (["pump.pdf"], ["sub/fan.txt"])
    assert memory.documents.search("speeds") == []


def test_a_file_is_one_document_however_it_is_reached(memory, folder):
    (folder / "sub" / "link.md").symlink_to(folder / "oven.md")
    memory.documents.add_paths([folder, folder / "sub"])
    assert memory.documents.add_paths("manuals/sub/fan.txt").unchanged == ["sub/fan.txt"]
    assert [each.id for each in memory.documents.list()] == ["oven.md", "pump.pdf", "sub/fan.txt"]


def test_a_namesake_from_another_folder_replaces_nothing(memory, folder, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "oven.md").write_text("Gas mark 7.")
    memory.documents.add_paths(folder)
    report = memory.documents.add_paths("old")
    assert (report.added, report.removed) == (["old/oven.md"], [])


def test_a_moved_folder_is_not_added_twice(memory, folder, tmp_path):
    memory.documents.add_paths(folder)
    assert memory.documents.add_paths(folder.rename(tmp_path / "moved")).added == []


def test_a_missing_folder_or_a_file_that_broke_loses_nothing(memory, folder, tmp_path):
    memory.documents.add_paths(folder)
    (folder / "pump.pdf").write_bytes(b"%PDF-")
    assert list(memory.documents.add_paths(folder).skipped) == [str(folder / "pump.pdf")]
    folder.rename(tmp_path / "unmounted")
    assert list(memory.documents.add_paths(folder).skipped) == [str(folder)]
    assert len(memory.documents.list()) == 3


def test_an_empty_mount_point_or_a_dangling_link_loses_nothing(memory, folder, tmp_path):
    (tmp_path / "remote.md").write_text("On another drive.")
    (folder / "link.md").symlink_to(tmp_path / "remote.md")
    memory.documents.add_paths(folder)
    (tmp_path / "remote.md").unlink()
    assert list(memory.documents.add_paths(folder).skipped) == [str(folder / "link.md")]
    folder.rename(tmp_path / "unmounted")
    folder.mkdir()
    assert "mount it" in memory.documents.add_paths(folder).skipped[str(folder)]
    assert len(memory.documents.list()) == 4


def test_a_new_link_does_not_hide_an_edit_of_its_file(memory, folder):
    memory.documents.add_paths(folder)
    (folder / "alias.md").symlink_to(folder / "oven.md")
    (folder / "oven.md").write_text("Changed.")
    report = memory.documents.add_paths(folder)
    assert (report.added, report.updated) == ([], ["oven.md"])


def test_loops_and_undecodable_paths_stop_nothing(memory, folder, tmp_path):
    (folder / "sub" / "up").symlink_to(folder)
    (folder / "self.md").symlink_to(folder / "self.md")
    (latin := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    (latin / "menu.txt").write_text("Soup.")
    report = memory.documents.add_paths([folder, folder / "self.md" / "a.md", latin])
    assert (len(report.added), len(report.skipped), report.warnings) == (3, 3, {})


def test_the_command_names_scanned_pages_and_links_that_it_left_out(folder, tmp_path):
    (folder / "mixed.pdf").write_bytes(pdf(["Typed."], [SCAN], [], [SCAN, "Page 4"]))
    (folder / "outside").symlink_to(tmp_path)
    result = docs("add", folder, "--no-embed")
    assert (result.exit_code, result.stdout) == (0, "default: 4 added.\n")
    assert "mixed.pdf: Pages that look scanned were not read (2, 4)" in result.stderr
    assert "outside: It is a link" in result.stderr


def test_titles_and_tags_outlast_an_edit(memory, folder):
    memory.documents.add_paths(folder / "oven.md", title="Baking", tags=["kitchen"])
    (folder / "oven.md").write_text("# Oven\nChanged.")
    memory.documents.add_paths(folder)
    oven = memory.documents.get("oven.md")
    assert (oven.title, oven.tags, oven.sections[0].text) == ("Baking", ("kitchen",), "Changed.")
    with pytest.raises(InputError, match="one file"):
        memory.documents.add_paths(folder, title="All")


def test_the_command_names_bad_files_adds_the_rest_and_fails(folder):
    (folder / "scan.pdf").write_bytes(pdf([]))
    (folder / "locked.pdf").write_bytes(pdf(["Secret."], password="pw"))
    (folder / "broken.docx").write_bytes(b"PK")
    (folder / "photo.png").write_bytes(b"")
    (folder / "~$lock.docx").write_bytes(b"")
    os.mkfifo(folder / "pipe.txt")
    result = docs("add", folder)
    assert (result.exit_code, result.stdout) == (1, "default: 3 added, 4 skipped.\n")
    for told in (
        "scan.pdf. It has no text",
        "locked.pdf. It is encrypted",
        "broken.docx",
        "1 .png",
    ):
        assert told in result.stderr


def test_add_list_search_remove(folder):
    assert docs("add", folder, "-c", "home", "--tag", "diy", "--date", "2024-05-01").exit_code == 0
    assert "2024-05-01" in docs("list").stdout
    assert docs("search", "how to start the pump", "-c", "home").stdout.startswith("1. pump, p. 2")
    assert "one of home" in str(docs("search", "pump").exception)
    assert docs("remove", "pump.pdf", "-c", "home").exit_code == 0
    listed = json.loads(docs("list", "--json").stdout)
    assert [(d["id"], d["tags"]) for d in listed] == [
        ("oven.md", ["diy"]),
        ("sub/fan.txt", ["diy"]),
    ]
    assert docs("remove", "--all", "-c", "home").stdout == "Removed 2 documents from home.\n"
