from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from backscroll import Memory
from backscroll.documents import Document, Section
from backscroll.errors import InputError, NotFoundError
from tests.documents.samples import PATENTS, document

DLB, LAMP, *_ = PATENTS


def found(memory, query, **options):
    return {passage.document_id for passage in memory.documents.search(query, **options)}


def send_file(memory, conversation="team", **fields):
    message = memory.add("see this", conversation=conversation, sender="ana", **fields)
    memory.documents.attach(b"The safe opens with walrus.", name="safe.txt", message=message)
    return message


def test_a_document_comes_back_whole(memory):
    dated = replace(DLB, tags=["a"], date=datetime(1950, 1, 1, tzinfo=UTC))
    assert memory.documents.add(dated, collection="x") == "added"
    assert memory.documents.get("dlb", collection="x") == dated
    assert [(c.id, c.documents, c.chunks) for c in memory.documents.collections()] == [("x", 1, 4)]


def test_collections_are_searched_only_when_named(memory):
    memory.documents.add(DLB, collection="a")
    memory.documents.add(LAMP, collection="b")
    assert found(memory, "power") == set()
    assert found(memory, "power", collection="a") == {"dlb"}
    assert found(memory, "power", collection=["a", "b", "missing"]) == {"dlb", "lamp"}


def test_adding_the_same_again_writes_nothing(memory):
    memory.documents.add(DLB)
    before = memory.documents.revision("default")
    assert memory.documents.add(DLB) == "unchanged"
    assert memory.documents.revision("default") == before


def test_an_update_embeds_only_the_changed_chunk(memory):
    memory.documents.add(DLB)
    memory.index()
    assert found(memory, "histogram", relevant_only=True) == {"dlb"}
    changed = replace(DLB, sections=[*DLB.sections[:3], Section(id="scope", text="Withdrawn.")])
    assert memory.documents.add(changed) == "updated"
    assert memory.index().embedded == 1
    assert found(memory, "histogram", relevant_only=True) == set()


def test_removal_is_all_or_nothing(memory):
    memory.documents.add_many([DLB, LAMP])
    with pytest.raises(NotFoundError, match="typo"):
        memory.documents.remove("dlb", "typo")
    assert found(memory, "power") == {"dlb", "lamp"}
    memory.documents.remove("dlb")
    assert found(memory, "power") == {"lamp"}
    memory.documents.remove_collection("default")
    assert (found(memory, "power"), memory.documents.collections()) == (set(), [])


def test_a_citation_resolves_only_while_its_words_are_there(memory):
    memory.documents.add(document("d", "Fees", fee="The fee is 10 euros.", other="Old."))
    source = memory.documents.search("10 euros")[0].source("1")
    memory.documents.add(document("d", "Fees", fee="The fee is 10 euros.", other="New."))
    assert memory.documents.resolve(source).text == "The fee is 10 euros."
    memory.documents.add(document("d", "Fees", fee="The fee is 90 euros."))
    assert memory.documents.resolve(source) is None


def test_a_chats_file_is_for_that_chat_alone(memory):
    message = send_file(memory)
    memory.add("hi", conversation="other", sender="ana")
    memory.join("team", user="late", since=message.sent_at + timedelta(seconds=1))
    (passage,) = memory.documents.search("walrus", conversation="team", reader="ana")
    assert found(memory, "walrus", conversation="other") == set()
    assert found(memory, "walrus", collection=passage.collection) == set()
    for outsider in ("stranger", "late"):
        assert found(memory, "walrus", conversation="team", reader=outsider) == set()
    assert memory.documents.collections() == []
    with pytest.raises(InputError, match="reserved"):
        memory.documents.add(DLB, collection=passage.collection)


@pytest.mark.parametrize("erase", ["message", "conversation", "user"])
def test_a_chats_file_is_erased_with_its_message(memory, erase):
    message = send_file(memory)
    source = memory.documents.search("walrus", conversation="team")[0].source()
    {
        "message": lambda: memory.forget_message(message.id, conversation="team"),
        "conversation": lambda: memory.forget_conversation("team"),
        "user": lambda: memory.forget_user("ana"),
    }[erase]()
    assert found(memory, "walrus", conversation="team") == set()
    assert memory.documents.resolve(source) is None
    with pytest.raises(NotFoundError):
        memory.documents.attach(b"late", name="late.txt", message=message)


def test_a_file_answers_its_caption_before_it_is_embedded(memory):
    send_file(memory)
    options = {"conversation": "team", "relevant_only": True}
    assert found(memory, "How often does the safe open?", **options) == {"safe.txt"}
    assert found(memory, "Is the tap water in Lisbon safe to drink?", **options) == set()


def test_summarise_this_means_the_file_just_sent(memory):
    memory.documents.add_many(PATENTS)
    send_file(memory)
    memory.index()
    question = "Summarize this document"
    assert found(memory, question, conversation="team", relevant_only=True) == {"safe.txt"}


def test_an_export_restores_documents_and_their_citations(memory, tmp_path):
    memory.documents.add(DLB, collection="a")
    message = send_file(memory)
    source = memory.documents.search("walrus", conversation="team")[0].source()
    with Memory(tmp_path / "copy.db", worker=False) as copy, memory.db.snapshot() as sql:
        copy.add_many([message])
        for filed in memory.documents.export(sql):
            copy.documents.restore(filed)
        assert copy.documents.get("dlb", collection="a") == DLB
        assert "walrus" in copy.documents.resolve(source).text
        assert [f.document.id for f in memory.documents.export(sql, ["team"])] == ["safe.txt"]


def test_reanalysing_changes_no_result_and_embeds_nothing(memory):
    memory.documents.add_many(PATENTS)
    memory.index()
    before = [(p.source(), p.similarity) for p in memory.documents.search("power")]
    memory.documents.reanalyse()
    assert memory.index().embedded == 0
    assert [(p.source(), p.similarity) for p in memory.documents.search("power")] == before


def test_a_document_without_text_is_kept_but_never_found(memory):
    memory.documents.add(Document(id="blank", sections=[Section(id="s", text=" \0")]))
    assert [each.chunks for each in memory.documents.list()] == [0]
    assert found(memory, "anything") == set()
    memory.documents.remove("blank")


@pytest.mark.parametrize(
    "build",
    [
        lambda: Document(id="", sections=[]),
        lambda: Document(id="d", sections="text"),
        lambda: Document(id="d", sections=None),
        lambda: Document(id="d", sections=[Section(id="s", text="a"), Section(id="s", text="b")]),
        lambda: Document(id="d", sections=[], tags="one"),
        lambda: Section(id="s", text=b"bytes"),
        lambda: Section(id="s", text="a", page=0),
    ],
)
def test_a_malformed_document_is_refused(build):
    with pytest.raises(InputError):
        build()
