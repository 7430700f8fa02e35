import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from backscroll.embedders import Encoder, load_reranker
from backscroll.embedders.files import DEFAULT_MODEL, model_folder, weights_in
from backscroll.errors import EmbedderError
from backscroll.settings import load_settings

TEXTS = ["my dog is ill", "the puppy needs a vet", "the invoice is overdue", "", "word " * 3000]
ONE_QUERY = """
import sys
from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError
from backscroll.settings import load_settings
try:
    Encoder(load_settings()).query("hello")
except EmbedderError as error:
    sys.exit(str(error))
print("httpx2" in sys.modules)
"""


def encoder(**settings):
    return Encoder(load_settings(**settings))


def cosine(a, b):
    a, b = a.astype(float), b.astype(float)
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def in_new_process(**variables):
    command = [sys.executable, "-c", ONE_QUERY]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def folder(tmp_path):
    source = model_folder(DEFAULT_MODEL)
    (tmp_path / "model").mkdir()
    shutil.copy(source / "tokenizer.json", tmp_path / "model")
    shutil.copy(weights_in(source), tmp_path / "model" / "model.onnx")
    return tmp_path / "model"


def test_like_meanings_are_near():
    dog, puppy, invoice = encoder().documents(TEXTS[:3])
    assert cosine(dog, puppy) > cosine(dog, invoice) + 0.3


def test_texts_that_the_model_cannot_read_are_not_taken_to_be_alike(sqlite_memory):
    for text in ("ฉันชอบแมว", "我家的猫生病了"):
        sqlite_memory.add(text, conversation="c", sender="ana")
    sqlite_memory.index()
    hits = sqlite_memory.search("猫", conversation="c")
    assert hits[0].message.text == "我家的猫生病了"
    assert not any(hit.similarity for hit in hits)


@pytest.mark.parametrize(
    ("said", "unrelated", "related"),
    [
        ("Завтра придёт сантехник", "Какая столица Австралии?", "Когда придёт сантехник?"),
        ("السباك يأتي غدا صباحا", "ما هي عاصمة أستراليا؟", "متى يأتي السباك؟"),
    ],
)
def test_scripts_that_the_model_spells_out_recall_no_noise(sqlite_memory, said, unrelated, related):
    sqlite_memory.add(said, conversation="c", sender="ana")
    sqlite_memory.index()
    assert not sqlite_memory.context(unrelated, conversation="c", recent=0).recalled
    assert sqlite_memory.context(related, conversation="c", recent=0).recalled


def test_a_vector_depends_on_neither_batch_nor_thread():
    alone = [encoder(embedding_threads=1).documents([text])[0] for text in TEXTS]
    with ThreadPoolExecutor(3) as pool:
        for vectors in pool.map(encoder(embedding_threads=2).documents, [TEXTS] * 3):
            assert np.array_equal(vectors, alone)


def test_a_cached_model_loads_without_an_http_client():
    model_folder(DEFAULT_MODEL)
    assert in_new_process().stdout.strip() == "False"


def test_a_missing_download_is_one_line_with_the_fix(tmp_path):
    error = in_new_process(HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1").stderr
    assert len(error.splitlines()) == 1
    assert "BACKSCROLL_EMBEDDING_MODEL" in error


def test_a_folder_is_known_by_its_contents(folder):
    own = encoder(embedding_model=str(folder))
    assert np.array_equal(own.query("hello"), encoder().query("hello"))
    moved = shutil.copytree(folder, folder.with_name("moved"))
    assert encoder(embedding_model=str(moved)).model == own.model
    (moved / "1_Pooling").mkdir()
    (moved / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    changed = encoder(embedding_model=str(moved))
    assert changed.model != own.model
    assert not np.array_equal(changed.query("hello"), own.query("hello"))


def test_a_bad_folder_names_its_fault(folder):
    (folder / "model.onnx").write_bytes(b"half a download")
    for path, fault in [(folder, "damaged"), (folder.parent, "holds no"), (folder / "x", "is no")]:
        with pytest.raises(EmbedderError, match=fault):
            encoder(embedding_model=str(path)).query("hello")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EmbedderError, match="`sentence-transformers` extra"):
        encoder(embedding_provider="sentence-transformers").query("hello")


def test_one_setting_picks_the_multilingual_model():
    assert "multilingual" in encoder(multilingual=True).model


def test_a_model_converted_from_safetensors_agrees_with_the_published_onnx():
    converted = encoder(embedding_model="sentence-transformers/all-MiniLM-L6-v2")
    for ours, theirs in zip(
        converted.documents(TEXTS[:3]), encoder().documents(TEXTS[:3]), strict=True
    ):
        assert cosine(ours, theirs) > 0.97


def test_the_reranker_puts_the_answer_first():
    assert load_reranker(load_settings()) is None
    reranker = load_reranker(load_settings(reranker_model="cross-encoder/ms-marco-MiniLM-L6-v2"))
    texts = ["The shop has a red door.", "The shop opens at nine.", "Cats sleep a lot."]
    door, hours, cats = reranker.rerank("When does the shop open?", texts)
    assert hours > door > cats
