from datetime import UTC, datetime

import pytest

from backscroll import Memory
from backscroll.documents import Document, Section
from backscroll.errors import EmbedderError
from tests.documents.samples import PATENTS, document, said

ABOUT_DLB = said("What is DLB?", "DLB drives each zone of a display's backlight on its own.")


@pytest.fixture
def patents(memory):
    memory.documents.add_many(PATENTS)
    memory.index()
    return memory


def places(passages):
    return [f"{passage.document_id}/{passage.section_id}" for passage in passages]


def converse(memory, *questions, answer="See [1]."):
    """Ask in a stored conversation whose replies cite the best passage."""
    for question in questions:
        memory.add(question, conversation="c", sender="ana")
        found = memory.documents.search(question, conversation="c")
        sources = [found[0].source("1")]
        memory.add(answer, conversation="c", sender="bot", role="assistant", sources=sources)
    return found


def test_a_pronoun_follows_the_history(patents):
    search, question = patents.documents.search, "How does it improve brightness?"
    assert places(search(question))[0] == "lamp/brightness"
    assert places(search(question, history=ABOUT_DLB))[0] == "dlb/brightness"


def test_a_pronoun_stays_on_its_document_among_very_few(sqlite_memory):
    kettle = document("kettle", "Kettle", about="It keeps water hot.", care="Clean with acid.")
    sqlite_memory.documents.add_many([kettle, document("oven", "Oven", care="Clean it weekly.")])
    sqlite_memory.index()
    history = said("What does the kettle do?", "It keeps water hot.")
    found = sqlite_memory.documents.search("How do I clean it?", history=history)
    assert places(found)[0] == "kettle/care"


def test_follow_ups_stay_on_topic_over_several_turns(patents):
    found = converse(
        patents, "What is DLB?", "How does it improve brightness?", "What about power?"
    )
    assert places(found)[0] == "dlb/power"
    assert len(found) == 8


def test_key_claims_stay_on_the_document_just_cited(patents):
    question = "What are the key claims?"
    assert patents.documents.search(question)[0].document_id != "dlb"
    assert converse(patents, "What is DLB?", question)[0].document_id == "dlb"
    assert places(converse(patents, "How is a heat pump defrosted?", question))[0] == "pump/claims"


def test_key_claims_stay_on_topic_without_citations(patents):
    found = patents.documents.search("What are the key claims?", history=ABOUT_DLB)
    assert found[0].document_id == "dlb"
    history = said("How is a heat pump defrosted?", "It reverses the refrigerant flow.")
    found = patents.documents.search("What are the key claims?", history=history)
    assert places(found)[0] == "pump/claims"


def test_an_announced_switch_is_clean(patents):
    found = converse(patents, "What is DLB?", "What about power?", "Now tell me about kettles")
    assert found == patents.documents.search("kettles")
    assert (found[0].document_id, len(found)) == ("kettle", 12)


def test_an_unannounced_switch_wins_over_the_history(patents):
    found = converse(patents, "What is DLB?", "What about power?", "How do I get rid of limescale?")
    assert places(found)[0] == "kettle/cleaning"
    for question in ("What is limescale?", "how are kettles insulated"):
        found = patents.documents.search(question, history=ABOUT_DLB)
        assert found[0].document_id == "kettle"
        assert found == patents.documents.search(question)


def test_a_comparison_brings_both_sides(patents):
    question = "How does it compare with the faceted reflector street lamp?"
    found = patents.documents.search(question, history=ABOUT_DLB, limit=2)
    assert {passage.document_id for passage in found} == {"dlb", "lamp"}


def test_a_rewrite_is_one_more_query(patents):
    found = patents.documents.search("and upkeep?", rewrite="How do I descale the vacuum kettle?")
    assert found[0].document_id == "kettle"


def test_an_error_code_wins(patents):
    assert places(patents.documents.search("display says e-4471"))[0] == "pump/faults"


def test_relevant_only_tells_when_the_documents_hold_nothing(patents):
    def relevant(question, history=()):
        return places(patents.documents.search(question, history=history, relevant_only=True))

    for history in ((), ABOUT_DLB):
        assert relevant("Who won the football world cup in 1998?", history) == []
        assert relevant("What about the weather in Paris?", history) == []
        assert relevant("thanks!", history) == []
    assert relevant("How can I descale my kettle?")[0] == "kettle/cleaning"
    assert relevant("Does it use less electricity?", ABOUT_DLB)[0] == "dlb/power"


def test_keywords_follow_the_history_before_anything_is_embedded(memory):
    memory.documents.add_many(PATENTS)
    found = memory.documents.search("What about power?", history=ABOUT_DLB)
    assert (places(found)[0], found[0].similarity) == ("dlb/power", None)


def test_a_new_document_does_not_sink_among_embedded_ones(patents):
    patents.documents.add(document("fan", "Ceiling fan", power="The fan draws little power."))
    for relevant_only in (False, True):
        found = patents.documents.search("power use of a ceiling fan", relevant_only=relevant_only)
        assert places(found)[0] == "fan/power"


def test_search_goes_on_when_the_embedder_is_down(tmp_path):
    class Flaky:
        name, up = "flaky", True

        def embed(self, texts):
            if not self.up:
                raise EmbedderError("down")
            return [[1.0, len(text)] for text in texts]

    with Memory(tmp_path / "db", embedder=(embedder := Flaky()), worker=False) as memory:
        memory.documents.add_many(PATENTS)
        memory.index()
        embedder.up = False
        assert places(memory.documents.search("limescale")) == ["kettle/cleaning"]


@pytest.mark.parametrize("settings", [{"cache_mb": 0.001}, {"lazy": True}])
def test_a_small_cache_or_lazy_embedding_changes_no_result(db, settings):
    with Memory(db, worker=False, **settings) as memory:
        memory.documents.add_many(PATENTS)
        if not memory.settings.lazy:
            memory.index()
        found = memory.documents.search("Does it use less electricity?", history=ABOUT_DLB)
    assert places(found)[0] == "dlb/power"
    assert found[0].similarity > 0


def twins(memory, **differences):
    text = "Reset the router by holding its button."
    plain, marked = document("plain", "", a=text), document("marked", "", a=text, **differences)
    memory.documents.add_many([marked, plain])


def ratio(passages):
    scores = {passage.document_id: passage.score for passage in passages}
    return scores["marked"] / scores["plain"]


def test_the_tag_boost(memory):
    twins(memory, tags=["Support"])
    assert ratio(memory.documents.search("router", tags=["support"])) == pytest.approx(1.075)
    assert ratio(memory.documents.search("router", tags=["sales"])) == 1


def test_the_citation_boost_is_for_drill_downs(memory):
    twins(memory)
    search, history = memory.documents.search, said("Which router?", "The white one.")
    assert ratio(search("And the button?", history=history, cited=["marked"])) == pytest.approx(
        1.15
    )
    assert ratio(search("Now tell me about buttons", history=history, cited=["marked"])) == 1


def test_decay_by_age_is_optional_and_spares_the_undated(memory):
    twins(memory, date=datetime(2024, 1, 1, tzinfo=UTC))
    now = datetime(2024, 1, 31, tzinfo=UTC)
    assert ratio(memory.documents.search("router", now=now)) == 1
    memory.settings.document_half_life_days = 30
    assert ratio(memory.documents.search("router", now=now)) == pytest.approx(0.75)


def test_the_classic_baseline_is_a_matter_of_settings(db):
    with Memory(db, worker=False, document_fusion="rrf", chunks_per_document=3) as memory:
        memory.documents.add_many(PATENTS)
        memory.index()
        assert memory.documents.search("limescale")[0].score == pytest.approx(2 / 61)
        found = memory.documents.search("DLB backlight zones")
    assert [passage.document_id for passage in found].count("dlb") == 3


def test_a_capped_document_leaves_room_for_weaker_ones(memory):
    sections = [Section(id=str(at), text="valve valve valve") for at in range(200)]
    memory.documents.add(Document(id="long", sections=sections))
    memory.documents.add(document("short", "", a="One valve among many other spare parts."))
    memory.settings.chunks_per_document = 2
    assert [p.document_id for p in memory.documents.search("valve")] == ["long", "long", "short"]


def test_near_chunks_come_as_one_passage_and_far_ones_apart(memory):
    filler = "Nothing much is said in this sentence. "
    text = f"Zebra 🦓 one. {filler * 40}Zebra two. {filler * 200}Zebra three."
    memory.documents.add(Document(id="d", sections=[Section(id="s", text=text, page=4)]))
    found = sorted(memory.documents.search("zebra"), key=lambda passage: passage.span)
    assert [passage.text.count("Zebra") for passage in found] == [2, 1]
    assert all(passage.text == text[slice(*passage.span)] for passage in found)
    assert found[0].location == "d, p. 4"


def test_a_limit_counts_sections_while_there_are_enough(memory):
    filler = "Nothing much is said in this sentence. " * 100
    long, short = f"Zebra zebra zebra. {filler}" * 4, f"One zebra. {filler[:700]}"
    memory.documents.add(document("d", "", long=long, second=short, third=short))

    def sections(limit):
        return sorted(each.section_id for each in memory.documents.search("zebra", limit=limit))

    assert sections(3) == ["long", "second", "third"]
    assert sections(4) == ["long", "long", "second", "third"]
