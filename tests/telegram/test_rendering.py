import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.telegram.rendering import from_markdown, split
from tests.stand_ins.telegram import units

PIECES = ["word", " ", "\n", "\n\n", "😀", "**", "_", "`", "```\n", "[a](https://b.org)", "<", "> "]


def spans(part, kind):
    return [entity.extract_from(part.text) for entity in part.entities if entity.type == kind]


@pytest.mark.parametrize(
    "text",
    ["List<String> & <b>x</b>", "$5 or $10, a$b$c", "snake_case_name", "2 * 3 * 4", "a **b", "[1]"],
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert from_markdown(text).text == text


def test_operators_and_addresses_are_kept():
    text = "if a || b || c, see https://a.org/_a_/b*c*d and **https://a.org/__init__.py**"
    assert from_markdown(text).text == text.replace("**", "")


def test_a_code_block_in_a_list_has_its_own_lines():
    whole = from_markdown("1. 😀 Run\n   ```sh\n   ls\n   ```\n2. **Then**\n   ```\n   cd\n   ```")
    assert whole.text.splitlines() == ["1. 😀 Run", "ls", "2. Then", "cd"]
    assert (spans(whole, "pre"), spans(whole, "bold")) == (["ls", "cd"], ["Then"])


def test_only_web_links_are_links():
    links = "[a](https://a.org/?p=$1) [b](tg://user?id=1) [c](javascript:x) [d](/relative)"
    assert [entity.url for entity in from_markdown(links).entities] == ["https://a.org/?p=$1"]


def test_a_code_block_that_fits_one_message_is_not_cut():
    code = "\n".join(["x = 1"] * 400)
    _, second = split(from_markdown(f"{'word ' * 600}\n\n```python\n{code}\n```"))
    assert spans(second, "pre") == [code]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(2, 30))
def test_parts_fit_and_lose_nothing(markdown, limit):
    whole = from_markdown(markdown)
    parts = list(split(whole, limit))
    assert "".join("".join(part.text for part in parts).split()) == "".join(whole.text.split())
    for part in parts:
        assert part.text.strip() and units(part.text) <= limit
        assert all(0 <= e.offset < e.offset + e.length <= units(part.text) for e in part.entities)
