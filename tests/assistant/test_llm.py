import asyncio

import pytest

from backscroll import Memory
from backscroll.errors import ModelError
from backscroll.llm import ChatModel
from backscroll.usage import usage_counters, usage_report
from tests.stand_ins.openai import Answer, OpenAIStandIn

PROMPT = [{"role": "user", "content": "one two three"}]


@pytest.fixture
def llm(chatty):
    return ChatModel(chatty.settings, chatty.counters)


async def streamed(llm):
    return [text async for text in llm.stream(PROMPT, purpose="reply")]


async def test_tokens_are_counted_by_purpose_and_model(chatty, llm, model):
    model.script(["a", "b"], "c")
    assert await streamed(llm) == ["a", "b"]
    assert await llm.complete(PROMPT, purpose="rewrite", model="local-3.2") == "c"
    report = usage_report(chatty.counters.read(), {})
    assert [(u.purpose, u.model, u.input_tokens, u.output_tokens, u.cost) for u in report] == [
        ("reply", "gpt-4o-mini", 3, 2, pytest.approx((3 * 0.15 + 2 * 0.6) / 1e6)),
        ("rewrite", "local-3.2", 3, 1, None),
    ]


async def test_tokens_are_estimated_when_the_server_reports_none(chatty, llm, model):
    model.script(Answer("four five", usage=False))
    await streamed(llm)
    [usage] = usage_report(chatty.counters.read(), {})
    assert usage.input_tokens >= 3
    assert usage.output_tokens >= 2


def test_the_operators_prices_win():
    counters = usage_counters("reply", "gpt-4o-mini", 1_000_000, 500_000)
    assert usage_report(counters, {"gpt-4o-mini": (1, 4)})[0].cost == 3


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Answer(status=401), "OPENAI_API_KEY"),
        (Answer(status=404), "BACKSCROLL_MODEL"),
        (Answer(status=500), "HTTP 500"),
        (Answer("half an", cut=True), "broke off"),
    ],
)
async def test_failures_name_the_fix(llm, model, answer, advice):
    model.default = answer
    with pytest.raises(ModelError, match=advice):
        await streamed(llm)


async def test_a_passing_failure_is_retried(llm, model):
    model.script(Answer(status=503), "back")
    assert await streamed(llm) == ["back"]


async def test_a_server_that_is_down_is_named(tmp_path):
    with OpenAIStandIn() as stopped:
        url = stopped.url
    with Memory(tmp_path / "chat.db", worker=False, openai_base_url=url) as memory:
        llm = ChatModel(memory.settings, memory.counters)
        with pytest.raises(ModelError, match="OPENAI_BASE_URL"):
            await streamed(llm)


def test_the_environment_configures_it_and_it_outlives_an_event_loop(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    with Memory(worker=False) as memory:
        llm = ChatModel(memory.settings, memory.counters)
        assert [asyncio.run(streamed(llm)) for _ in range(2)] == [["Noted."]] * 2
        assert "sesame" not in repr(memory.settings)
    assert model.headers[0]["authorization"] == "Bearer sesame"
