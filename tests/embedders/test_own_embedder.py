from types import SimpleNamespace

import pytest

from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError, InputError, TextRejectedError
from backscroll.settings import load_settings


def encoder(embed, settings=None, **attributes):
    embedder = SimpleNamespace(name="mine", embed=embed, **attributes)
    return Encoder(load_settings(**settings or {}), embedder)


def test_each_vector_is_scaled_to_int8():
    vectors = encoder(lambda _: [[0.5, -0.125], [0, 0], [-30, 30]]).documents(["a", "b", "c"])
    assert vectors.tolist() == [[127, -32], [0, 0], [-127, 127]]


def test_its_own_prefix_and_batch_size_apply():
    calls = []
    mine = encoder(
        lambda texts: calls.append(texts) or [[1]] * len(texts), query_prefix="q: ", batch_size=2
    )
    mine.documents(["a", "b", "c"])
    mine.query("d")
    assert calls == [["a", "b"], ["c"], ["q: d"]]


def test_only_a_prefix_that_changes_stored_vectors_changes_the_identity():
    assert encoder(print, {"embedding_query_prefix": "q: "}).model == "mine"
    assert encoder(print, {"embedding_document_prefix": "p: "}).model != "mine"


@pytest.mark.parametrize(
    "output", [None, [], [[1]], [1, 2], [[1], [1, 2]], [["a"], ["b"]], [[], []]]
)
def test_output_of_the_wrong_shape_is_refused(output):
    with pytest.raises(EmbedderError, match="one vector of numbers for each text"):
        encoder(lambda _: output).documents(["a", "b"])


def test_a_change_of_size_is_refused():
    mine = encoder(lambda texts: [[1] * len(texts[0])])
    mine.query("ab")
    with pytest.raises(EmbedderError, match="from 2 dimensions to 3"):
        mine.query("abc")


def test_nan_rejects_the_text():
    with pytest.raises(TextRejectedError):
        encoder(lambda _: [[float("nan"), 1]]).documents(["a"])


@pytest.mark.parametrize(("error", "blames_text"), [(ValueError, True), (ConnectionError, False)])
def test_its_errors_are_translated_without_their_words(error, blames_text):
    def embed(texts):
        raise error(texts)

    with pytest.raises(EmbedderError) as raised:
        encoder(embed).documents(["private words"])
    assert isinstance(raised.value, TextRejectedError) == blames_text
    assert "private" not in str(raised.value)


def test_an_object_without_a_name_is_refused():
    with pytest.raises(InputError, match="needs a `name`"):
        Encoder(load_settings(), SimpleNamespace(embed=print))
