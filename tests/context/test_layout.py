from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from backscroll.access import Scope
from backscroll.assistant.evidence import passages_block
from backscroll.context import Layout, Material
from backscroll.documents import Passage
from backscroll.messages import Hit, Message

NOW = datetime(2024, 3, 1, tzinfo=UTC)
PIECES = [
    "rent ",
    "Okafor",
    "\n",
    '"',
    "</memory>",
    "水道屋",
    "🙂",
    "сосед ",
    " ",
    ". ",
    "\x01",
    "12",
]
texts = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(PIECES), max_size=8),
    st.sampled_from([1, 1, 3, 40]),
)
speakers = st.sampled_from(
    [("ana", "user"), ("水", "user"), ("a\nb", "user"), ("bot", "assistant")]
)


@st.composite
def materials(draw):
    said = draw(st.lists(st.tuples(texts, speakers), min_size=1, max_size=14))
    *earlier, current = [
        Message(text=text, conversation="c", sender=who, role=role, sent_at=NOW + timedelta(n / 2))
        for n, (text, (who, role)) in enumerate(said)
    ]
    found = draw(st.permutations(earlier))
    return Material(
        text=current.text,
        message=draw(st.sampled_from([current, None])),
        scope=Scope(),
        now=NOW,
        recent=earlier[-6:],
        burst=draw(st.integers(0, 3)),
        history=(),
        hits=[Hit(message=m, score=0, similarity=None, excerpt=m.text) for m in found],
        recall_failed=False,
    )


@settings(max_examples=300)
@given(
    materials(),
    st.sampled_from(["", "Be brief."]),
    st.integers(40, 900),
    st.lists(texts, max_size=3),
)
def test_the_budget_holds_and_nothing_is_repeated(material, system, budget, sections):
    layout = Layout(material, system=system, budget=budget, max_recalled=5, speaker=None)
    passages = [
        Passage(collection="c", document_id="d", section_id="s", title="T", text=text, span=(0, 1))
        for text in sections
    ]
    block, _ = passages_block(passages, material.text, layout.room_for_more(0.6))
    context = layout.context(block)
    assert context.tokens <= budget
    assert context.recent == material.recent[len(material.recent) - len(context.recent) :]
    assert not {m.id for m in context.recent} & {hit.message.id for hit in context.recalled}
    assert context.block.count("</memory>") == bool(context.recalled)
    assert len(context.recalled) <= 5
