from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscroll.assistant import Citations
from backscroll.messages import Source

GIVEN = [Source(kind="passage", shelf="c", item="lamp", section=f"s{n}") for n in (1, 2, 3)]


def parse(chunks, given=GIVEN):
    citations = Citations(given)
    text = "".join(map(citations.feed, chunks)) + citations.close()
    return text, [source.section for source in citations.sources]


@pytest.mark.parametrize(
    ("written", "shown", "cited"),
    [
        ("Bright [^2]. Cool[^1][^2].", "Bright [1]. Cool[2][1].", ["s2", "s1"]),
        ("Bright [^lamp:s3].", "Bright [1].", ["s3"]),
        ("Bright [3], cool [1, 2]", "Bright [1], cool [2][3]", ["s3", "s1", "s2"]),
        ("Made up [^9]. Also [^lamp:s9], and [7].", "Made up. Also, and.", []),
        ("Half true [^9][^2].", "Half true [1].", ["s2"]),
        ("```\nx[^1] = y[2]\n```\nSo [^3]", "```\nx[^1] = y[2]\n```\nSo [1]", ["s3"]),
        ("````\n```\n[^1]\n````\n[^2]", "````\n```\n[^1]\n````\n[1]", ["s2"]),
        ("Use `[^a-z]` or ``a`[1]`` [^2]", "Use `[^a-z]` or ``a`[1]`` [1]", ["s2"]),
        ("```a[1]``` does it [^2][^9]", "```a[1]``` does it [1]", ["s2"]),
        ("1. ```sh\n   a [^1]\n   ```\nSo [^2]", "1. ```sh\n   a [^1]\n   ```\nSo [1]", ["s2"]),
        ("> ```\n> a [^1]\n> ```\nSo [^2]", "> ```\n> a [^1]\n> ```\nSo [1]", ["s2"]),
        ("Open with ``` as usual\nSo [^2]", "Open with ``` as usual\nSo [1]", ["s2"]),
        ("A stray ` tick\nSo [^2]", "A stray ` tick\nSo [1]", ["s2"]),
        ("- a\n\n    - nested [^2]", "- a\n\n    - nested [1]", ["s2"]),
    ],
)
def test_markers_are_checked_and_renumbered(written, shown, cited):
    assert parse([written]) == parse(written) == (shown, cited)


@pytest.mark.parametrize(
    "text",
    [
        "See [1](https://example.org), items[0], rows[12], [0, 1], [2024] and [this].",
        "Run:\n\n    grep [^1] f\n    a [2]\n",
        "~~~\n[^1]\n~~~",
        "Unfinished [^1",
    ],
)
def test_other_brackets_are_left_alone(text):
    assert parse([text]) == parse(text) == (text, [])


def test_with_nothing_to_cite_only_markers_are_dropped():
    assert parse("Step [1] is made up [^1].", given=[]) == ("Step [1] is made up.", [])


def test_text_is_not_held_back_for_longer_than_needed():
    citations = Citations(GIVEN)
    assert [citations.feed(chunk) for chunk in ("Hi", " [^", "1", "] a")] == [
        "Hi",
        "",
        "",
        " [1] a",
    ]


PIECES = [
    "[",
    "]",
    "^",
    "1",
    "2",
    "9",
    "[^1]",
    "[^7]",
    "[2]",
    "`",
    "```",
    "~",
    "\n",
    " ",
    "    ",
    "a",
    "(",
    ",",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.lists(st.integers(0, 40)))
def test_how_a_reply_is_split_into_chunks_changes_nothing(text, cuts):
    edges = [0, *sorted(cuts), None]
    assert parse(text[a:b] for a, b in pairwise(edges)) == parse(text) == parse([text])
