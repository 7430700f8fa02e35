import numpy as np
import pytest

from backscroll import Memory
from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError, TextRejectedError
from backscroll.settings import load_settings
from tests.stand_ins.embeddings import EmbeddingsStandIn, vector_of


@pytest.fixture
def server():
    with EmbeddingsStandIn() as server:
        yield server


def encoder(**settings):
    return Encoder(load_settings(**settings))


def test_sends_batches_with_their_prefixes_and_keeps_the_order(server):
    remote = encoder(
        embedding_url=server.url,
        embedding_model="e5",
        embedding_batch_size=2,
        embedding_query_prefix="query: ",
        embedding_document_prefix="passage: ",
    )
    vectors = remote.documents(["a", "b", "c"])
    remote.query("d")
    assert [request["input"] for request in server.requests] == [
        ["passage: a", "passage: b"],
        ["passage: c"],
        ["query: d"],
    ]
    assert np.corrcoef(vectors[0], vector_of("passage: a"))[0, 1] > 0.999


def test_a_key_in_the_environment_does_not_switch_the_embedder(monkeypatch, server):
    before = encoder().model
    monkeypatch.setenv("OPENAI_API_KEY", "chat-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert encoder().model == before


def test_the_chat_key_goes_only_to_the_chat_address(monkeypatch, server):
    monkeypatch.setenv("OPENAI_API_KEY", "chat-key")
    encoder(embedding_url=server.url).query("a")
    encoder(embedding_url=server.url, embedding_key="own-key").query("a")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    encoder(embedding_provider="openai").query("a")
    assert server.keys == ["none", "own-key", "chat-key"]


def test_the_identity_has_the_address_but_no_password():
    model = encoder(embedding_url="http://ana:secret@127.0.0.1:9/v1", embedding_model="m").model
    assert model == "m@127.0.0.1:9/v1"


@pytest.mark.parametrize(("status", "blames_text"), [(400, True), (401, False), (500, False)])
def test_errors_say_whose_fault_without_quoting_the_text(server, status, blames_text):
    server.status = status
    with pytest.raises(EmbedderError, match=f"HTTP {status}") as raised:
        encoder(embedding_url=server.url).documents(["private words"])
    assert isinstance(raised.value, TextRejectedError) == blames_text
    assert "private" not in str(raised.value)


def test_a_blank_query_is_not_refused(server):
    assert encoder(embedding_url=server.url).query("").shape == (8,)


def test_a_search_goes_on_without_retries_when_the_endpoint_fails(server):
    with Memory("chat.db", embedding_url=server.url, worker=False) as memory:
        memory.add("the boiler broke", conversation="c", sender="ana")
        memory.index()
        server.status, before = 503, len(server.requests)
        assert memory.search("boiler", conversation="c")[0].message.text == "the boiler broke"
    assert len(server.requests) == before + 1


def test_tokens_are_counted(server):
    used = []
    Encoder(load_settings(embedding_url=server.url), on_usage=used.append).documents(["a b c"])
    assert used[0]["tokens.embedding.text-embedding-3-small.input"] == 3
