import io
import json

import pytest

from backscroll import Document, Memory, Section
from backscroll.errors import InputError
from backscroll.messages import Source
from backscroll.store.cursors import Cursors
from tests.core.helpers import at, ids, message


def exported(memory, **selection):
    stream = io.BytesIO()
    memory.export(stream, **selection)
    return stream.getvalue()


def restore(memory, export):
    return memory.restore(io.BytesIO(export))


@pytest.fixture
def source(tmp_path):
    with Memory(tmp_path / "source.db", worker=False) as memory:
        memory.create_conversation("team", title="Team\u2028one")
        memory.create_conversation("dm", owner="ana")
        memory.join("dm", user="staff")
        quote = Source(kind="message", shelf="team", item="a", span=(0, 3))
        memory.add_many(
            [
                message("a", name="Ana", thread="t", mentions=["bo"], metadata={"n": 0, "seq": 1}),
                message("b", "", sender="bo", reply_to="a", edited_at=at(1), imported=True),
                message("gone", sender="bo"),
                message("c", sender="bo"),
                message("d", sender="bo"),
                message("help", conversation="dm", sender="staff"),
                message("q", conversation="dm", sender="bot", role="assistant", sources=[quote]),
            ]
        )
        memory.forget_message("gone", conversation="team")
        memory.leave("dm", user="staff")
        memory.join("team", user="cy", since=at(9))
        memory.link_user("telegram:1", to="ana")
        memory.link_conversation("telegram:-5", to="team")
        memory.attention.set_preferences("ana", timezone="Europe/Lisbon")
        memory.attention.mark_read("team", user="ana", up_to="c")
        manual = Document(id="d", title="Manual", tags=["x"], sections=[Section(id="s", text="Hi")])
        memory.documents.add(manual, collection="manuals")
        for id in ("a", "c"):
            carrier = memory.get(id, conversation="team")
            memory.documents.attach(f"File of {id}".encode(), name=f"{id}.txt", message=carrier)
        yield memory


def test_an_export_loses_nothing_on_either_store(source, memory):
    export = exported(source)
    assert restore(memory, export).added == 6
    assert sorted(exported(memory).splitlines()) == sorted(export.splitlines())
    for conversation in ("team", "dm"):
        assert memory.history(conversation) == source.history(conversation)
        assert memory.members(conversation) == source.members(conversation)
    assert memory.attention.unread("telegram:1") == source.attention.unread("ana")
    assert memory.attention.unread("ana")["team"] == 1
    assert memory.add_many([message("gone", sender="bo")]).erased == 1
    again = restore(memory, export)
    assert (again.added, again.existing) == (0, 6)


def test_nuls_and_half_emoji_in_metadata_do_not_stop_an_export(sqlite_memory, postgres_url):
    sqlite_memory.add_many([message("a", metadata={"k\0": ["cut \ud83d"]})])
    with Memory(postgres_url, worker=False) as moved:
        restore(moved, exported(sqlite_memory))
        assert moved.history("team")[0].metadata == {"k": ["cut \ufffd"]}
    with pytest.raises(InputError, match="nested"):
        message("deep", metadata=json.loads('{"a":' * 300 + "1" + "}" * 300))


def test_nothing_reacts_to_restored_messages(source, memory):
    restore(memory, exported(source))
    memory.add_many([message("live")])
    cursors = Cursors(memory.db, "any", ["one"], everywhere=True)
    assert ids(cursors.read(memory.access.shelf("team"), after=0)) == ["live"]


def test_a_persons_export_holds_only_what_is_theirs(source, memory):
    export = exported(source, user="telegram:1")
    restore(memory, export)
    assert (ids(memory.history("team")), ids(memory.history("dm"))) == (["a"], ["help", "q"])
    assert memory.attention.preferences("ana").timezone == "Europe/Lisbon"
    assert b"File of a" in export
    assert not any(word in export for word in (b"File of c", b"Manual", b'"cy"'))


def test_a_conversations_export_holds_only_it(source, sqlite_memory):
    export = exported(source, conversation="telegram:-5")
    restore(sqlite_memory, export)
    assert [conversation.id for conversation in sqlite_memory.conversations()] == ["team"]
    assert sqlite_memory.add_many([message("gone", sender="bo")]).erased == 1
    assert b"Lisbon" not in export


def test_an_old_export_does_not_undo_erasure_or_leaving(source):
    old = exported(source)
    source.forget_user("ana")
    source.forget_message("c", conversation="team")
    source.leave("team", user="bo")
    now = exported(source)
    assert restore(source, old).added == 0
    assert exported(source) == now


def test_a_newer_export_brings_its_erasures(source, memory):
    restore(memory, exported(source))
    source.forget_message("c", conversation="team")
    restore(memory, exported(source))
    assert ids(memory.history("team")) == ["a", "b", "d"]


def test_someone_who_came_back_after_erasure_is_restored(source, memory):
    source.forget_user("bo")
    source.add_many([message("back", sender="bo")])
    export = exported(source)
    restore(memory, export)
    assert restore(memory, export).erased == 0
    assert ids(memory.history("team", user="bo")) == ["a", "back"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda export: export[:-200], "cut short"),
        (lambda export: export[: export.rindex(b'{"end"')], "cut short"),
        (lambda export: export.replace(b'"active":true', b'"active":[]'), r"Line \d+"),
        (lambda _: json.dumps({"backscroll_export": 99}).encode(), "newer"),
        (lambda export: export + export, "by itself"),
        (lambda _: b"", "not a Backscroll export"),
    ],
)
def test_a_damaged_export_is_named(source, sqlite_memory, damage, cause):
    with pytest.raises(InputError, match=cause):
        restore(sqlite_memory, damage(exported(source)))
