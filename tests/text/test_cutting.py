"""Pieces, token counts and excerpts."""

import itertools

import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from backscroll.text import pieces, tokens
from backscroll.text.excerpts import excerpt

ENGLISH = (
    "I finally took the car to the garage on Friday, and they said the brakes were fine. "
    "We're planning to drive up to see my sister next month, so that was a relief."
)
SAMPLES = [
    ENGLISH,
    "Hän osti eilen uuden polkupyörän kaupungista",
    "Nimekuwa nikifanya kazi usiku kucha",
    "Съешь же ещё этих мягких французских булок, да выпей чаю",
    "ذهبت إلى السوق واشتريت بعض الخضروات الطازجة",
    "मैं कल बाज़ार गया था",
    "我昨天去了北京的图书馆",
    "ฉันไปโรงเรียนทุกวัน",
    "👩‍👩‍👧‍👦🎉🏳️‍🌈 𓀀𓀁",
    "def f(x):\n\t\treturn {x['k']: x**2 for _ in range(10_000)}",
    "aGVsbG8gd29ybGQhIFRoaXMgaXMgYmFzZTY0Lg== 3f9a0c7e-11d2 xqzv jkwq",
    "4155550132 3.14159265358979    \n\n\n",
]
FILLER = "The weather stayed grey for most of the week. "

texts = st.lists(st.sampled_from([*SAMPLES, " ", "\n", "x" * 700]) | st.text(), max_size=25).map(
    "".join
)


@pytest.fixture(scope="module")
def real_count():
    """GPT-2's vocabulary is the most wasteful that a chat model could have."""
    path = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    tokenizer = Tokenizer.from_file(path).compile()
    return lambda text: len(tokenizer.encode(text))


@pytest.mark.parametrize("text", SAMPLES)
def test_the_count_is_not_under_a_real_one(text, real_count):
    assert tokens.count(text) >= real_count(text)


def test_the_count_is_tight_for_english(real_count):
    assert tokens.count(ENGLISH) <= 1.25 * real_count(ENGLISH)


@given(texts, texts)
def test_counts_add_up_across_lines(first, second):
    assert tokens.count(f"{first}\n{second}") == tokens.count(first) + 1 + tokens.count(second)


@given(texts, st.integers(0, 200))
def test_a_truncated_text_fits(text, limit):
    kept = tokens.truncate(text, limit)
    assert text.startswith(kept)
    assert tokens.count(kept) <= limit
    assert (kept == text) == (tokens.count(text) <= limit)


@given(texts)
def test_pieces_cover_the_text_and_fit(text):
    spans = pieces.split(text)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(a[1] == b[0] for a, b in itertools.pairwise(spans))
    assert all(len(text[a:b].encode()) <= pieces.MAX_BYTES for a, b in spans)


@pytest.mark.parametrize("number", ["+44 20 7946 0958", "ana.silva@example.com"])
@pytest.mark.parametrize("filler", ["word ", "字"])
def test_no_cut_halves_an_identifier(number, filler):
    for before in range(100, 260):
        text = filler * before + f" {number} " + filler * 300
        assert any(number in text[a:b] for a, b in pieces.split(text))


@given(texts, st.sampled_from(["brakes", "图书馆", ""]), st.integers(0, 120))
def test_an_excerpt_fits(text, query, limit):
    assert tokens.count(excerpt(text, query, tokens=limit)) <= limit


def test_a_text_that_fits_is_its_own_excerpt():
    assert excerpt(ENGLISH, "brakes", tokens=100) == ENGLISH


def test_an_excerpt_keeps_each_match_and_what_follows_it():
    text = (FILLER * 40).join(["", "The boiler broke. It cost 480. ", "Bo fixed the boiler. ", ""])
    found = excerpt(text, "boilers", tokens=50)
    assert "The boiler broke. It cost 480." in found
    assert "Bo fixed the boiler." in found
    assert found.startswith("… ")
    assert found.endswith(" …")


def test_without_shared_words_an_excerpt_is_of_the_piece_that_matched():
    text = f"{FILLER * 40}The boiler broke. {FILLER * 40}"
    start = text.index("The boiler")
    assert "boiler" in excerpt(text, "heating", tokens=30, around=(start, start + 17))


@pytest.mark.parametrize(("filler", "word"), [("and so on ", "boiler"), ("很好", "图书馆")])
def test_an_excerpt_finds_a_word_in_text_without_sentences(filler, word):
    for before in range(200, 260):
        assert word in excerpt(filler * before + f"{word} " + filler * 200, word, tokens=45)
