from hypothesis import given
from hypothesis import strategies as st

from backscroll.documents import chunks

fragments = st.sampled_from(
    ["word ", "End. ", "\n", "\n\n", "漢字", "。", "x" * 500, "1234", " ", "🙂"]
)
texts = st.lists(st.tuples(fragments, st.integers(1, 200)), max_size=12).map(
    lambda runs: "".join(fragment * times for fragment, times in runs)
)


@given(texts | st.text(), st.text(max_size=300))
def test_chunks_cover_the_text_in_order_and_fit(text, title):
    label = chunks.label(title, "Heading")
    parts = [text[start:stop] for start, stop in chunks.split(text, label)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    for part in parts:
        assert part and part == part.strip()
        assert len(chunks._piece_starts(chunks.labelled(part, label))) <= chunks.CHUNK_PIECES


def test_chunks_end_at_paragraphs():
    paragraphs = [f"{word} goes here and there. " * 28 for word in ("One", "Two", "Six")]
    text = "\n\n".join(paragraphs)
    assert [text[a:b] for a, b in chunks.split(text, "")] == [p.strip() for p in paragraphs]


def test_a_short_first_line_is_not_left_alone():
    text = "Title\n\n" + "A sentence of the body. " * 60
    assert min(stop - start for start, stop in chunks.split(text, "")) > 300
