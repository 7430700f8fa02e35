import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll import Memory
from backscroll.errors import AccessError, ConflictError, InputError, TooLargeError
from backscroll.importers import ImportOptions, files, import_files, json_cursor, writer

CHAT = "".join(f"25/06/2023, 10:{n:02} - {'NP'[n % 2]}: lantern {n}\n" for n in range(10))


def test_an_interrupted_import_can_be_run_again(memory, save, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_MESSAGES", 4)
    path, steps = save("chat.txt", CHAT), []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_files(memory, path, progress=interrupt)
    report = import_files(
        memory, path, ImportOptions(owner="una"), progress=lambda *s: steps.append(s)
    )
    assert (report.existing, report.added) == (4, 6)
    assert steps[-1] == (len(CHAT), len(CHAT))
    assert memory.search("lantern 7", user="una")[0].message.text == "lantern 7"


def test_a_dry_run_counts_and_stores_nothing(load, stored):
    load("".join(CHAT.splitlines(keepends=True)[:4]))
    report = load(CHAT, dry_run=True, owner="una")
    assert (report.existing, report.added, report.preview[0].text) == (4, 6, "lantern 0")
    assert (len(stored()), stored("una")) == (4, [])


def test_an_untrusted_upload_reaches_nobody_else(load, stored, texts, sqlite_memory):
    sqlite_memory.add("secret", conversation="board", sender="boss")
    forged = [{"conversation": "board", "sender": "boss", "text": "fake", "mentions": ["boss"]}]
    load(forged, private_to="eve", owner="boss")
    assert (texts("boss"), texts("eve")) == (["secret"], ["fake"])
    assert stored("eve")[0].mentions == (stored("eve")[0].sender,) == ("import:eve:boss",)


def test_uploads_of_one_chat_are_each_uploaders_own(load):
    load(CHAT)
    assert [load(CHAT, private_to=user).added for user in ("a", "b", "a")] == [10, 10, 0]


def test_an_upload_does_not_go_where_others_read(load, sqlite_memory):
    sqlite_memory.join("import:una:diary", user="eve")
    with pytest.raises(ConflictError):
        load([{"conversation": "diary", "sender": "una", "text": "hi"}], private_to="una")


def test_only_the_operator_restores_an_export(load, texts, tmp_path):
    with Memory(tmp_path / "other.db", worker=False) as other:
        other.add("kept", conversation="notes", sender="una")
        other.export(stream := io.BytesIO())
    with pytest.raises(AccessError):
        load(stream.getvalue(), private_to="eve")
    assert (load(stream.getvalue()).added, texts()) == (1, ["kept"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Dear diary\n", "unknown kind"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR,", "kind"),
        ("<html><p>a, b</p></html>", "unknown kind"),
        ({"version": 3}, "--map"),
        (b"PK\x03\x04 and no more", "cut short or damaged"),
        ('{"a":' * 5000, "JSON is invalid"),
    ],
    ids=range(7),
)
def test_what_is_no_export_is_refused_in_one_line(load, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "ALWAYS_UNPACKED_BYTES"])
def test_an_archive_past_a_limit_is_refused(load, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 1000)
    with pytest.raises(TooLargeError, match="past the limit"):
        load({"chat.txt": " " * 1_000_000}, "big.zip")


@pytest.mark.parametrize("options", [{"timezone": "Mars/Base"}, {"columns": {"txt": "a"}}])
def test_bad_options_name_their_flag(options):
    with pytest.raises(InputError, match=r"--timezone|--map"):
        ImportOptions(**options)


@pytest.mark.parametrize(
    ("text", "suggested"), [("Где мы встретимся завтра?", True), ("Where do we meet? " * 9, False)]
)
def test_other_languages_get_a_suggestion(load, text, suggested):
    report = load([{"sender": "a", "text": text}])
    assert any("MULTILINGUAL" in note for note in report.notes) == suggested


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=6), st.integers(1, 9))
def test_the_json_cursor_reads_what_json_reads_however_it_is_chunked(values, chunk):
    class Trickle(io.StringIO):
        def read(self, size):
            return super().read(chunk)

    cursor = json_cursor.JsonCursor(None, Trickle(json.dumps(values, indent=1)))
    assert list(cursor.records()) == values


def test_an_upload_is_exported_and_erased_with_its_uploader(load, sqlite_memory):
    load("25/06/2023, 10:00 - Noor: the ferry\n25/06/2023, 10:01 - Pim: six\n", private_to="una")
    sqlite_memory.export(stream := io.BytesIO(), user="una")
    assert b"the ferry" in stream.getvalue()
    sqlite_memory.forget_user("una")
    assert (sqlite_memory.conversations(), sqlite_memory.people()) == ([], [])
