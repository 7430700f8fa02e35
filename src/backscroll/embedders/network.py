"""A tokenizer and a model on ONNX Runtime, shared by all in the process that name it."""

import functools
import importlib
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from backscroll.embedders import files
from backscroll.errors import EmbedderError

Input = str | tuple[str, str]  # a text, or a query and a text

_MOST_TOKENS = 512
_MARKERS = 2  # the tokens that open and close every text
_FOREIGN_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")
_MOST_FOREIGN = 0.1  # of the tokens of a model that only spells other scripts out
_RETRY_AFTER = 30  # seconds; until then a search does not wait for a download that just failed

_loading = threading.Lock()
_networks: dict[str, "Network"] = {}
_failures: dict[str, tuple[float, str]] = {}


class Network:
    """It runs one text at a time, on the calling thread.

    Batches are no faster on a CPU, and in them an int8 model's output for a text depends on the
    other texts. Threads that each run their own use every core, and keep a query out of any queue.
    """

    def __init__(self, folder: Path, weights: Path) -> None:
        files.switch_telemetry_off()
        import onnxruntime

        config = files.read_config(folder / "config.json")
        pooling = files.read_config(folder / "1_Pooling" / "config.json")
        self._pools_first_token = bool(pooling.get("pooling_mode_cls_token"))
        longest = min(_MOST_TOKENS, config.get("max_position_embeddings", _MOST_TOKENS))
        tokenizer, self._encode = _tokenizer(folder / "tokenizer.json", longest)
        self._tokenizer = tokenizer
        if weights.suffix == ".safetensors":
            from backscroll.embedders.conversion import converted

            weights = converted(weights, config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        options.log_severity_level = 4  # failures are raised; they need not be printed too
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def run(self, text: Input) -> NDArray[np.float32]:
        """An embedder's vector for a text, or a cross-encoder's scores for a pair."""
        tokens = self._encode(text)
        if isinstance(text, str) and self._is_unread(text, tokens.ids):
            return np.zeros(self._dimensions, np.float32)
        rows = np.array([[tokens.ids], [tokens.attention_mask], [tokens.type_ids]], np.int64)
        inputs = dict(zip(("input_ids", "attention_mask", "token_type_ids"), rows, strict=True))
        feed = {name: inputs[name] for name in self._inputs}
        output: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        if output.ndim == 1:
            return output
        vector: NDArray[np.float32] = output[0] if self._pools_first_token else output.sum(axis=0)
        return vector

    def _is_unread(self, text: str, ids: list[int]) -> bool:
        """To an English model Thai is unknown and Russian mere letters, so all looks alike."""
        if text.isascii():
            return False
        return sum(id in self._meaningless for id in ids) * 2 > len(ids) - _MARKERS

    @functools.cached_property
    def _dimensions(self) -> int:
        return len(self.run(""))

    @functools.cached_property
    def _meaningless(self) -> frozenset[int]:
        """The unknown token and, in a vocabulary made for Latin letters, those of other scripts."""
        vocabulary: dict[str, int] = self._tokenizer.get_vocab()
        foreign = [id for token, id in vocabulary.items() if _FOREIGN_LETTER.search(token)]
        is_latin = len(foreign) < len(vocabulary) * _MOST_FOREIGN
        return frozenset([vocabulary.get("[UNK]", -1), *(foreign if is_latin else ())])


def _tokenizer(path: Path, longest: int) -> tuple[Any, Callable[[Input], Any]]:
    """The tokenizer, and how to call it.

    Version 1 of the library changed its API, and `transformers` still holds users to 0.x.
    """
    library: Any = importlib.import_module("tokenizers")
    tokenizer = library.Tokenizer.from_file(str(path))
    if library.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(longest)
        return tokenizer, lambda text: tokenizer.encode(*[text] if isinstance(text, str) else text)
    tokenizer.padding, tokenizer.truncation = None, library.Truncation(max_length=longest)
    compiled = tokenizer.compile()
    return compiled, compiled.encode


def network(model: str) -> Network:
    if model not in _networks:
        with _loading:
            if model not in _networks:
                _networks[model] = _load_unless_just_failed(model)
    return _networks[model]


def _load_unless_just_failed(model: str) -> Network:
    retry_at, reason = _failures.get(model, (0, ""))
    if time.monotonic() < retry_at:
        raise EmbedderError(reason)
    try:
        return _load(model)
    except EmbedderError as error:
        _failures[model] = time.monotonic() + _RETRY_AFTER, str(error)
        raise


def _load(model: str) -> Network:
    folder = files.model_folder(model)
    weights = files.weights_in(folder)
    if weights is None:
        raise EmbedderError(
            f"The folder {model} holds no model: it needs tokenizer.json, and model.onnx or "
            "model.safetensors."
        )
    try:
        return Network(folder, weights)
    except EmbedderError:
        raise
    except Exception as error:  # both libraries raise plain Exceptions
        raise EmbedderError(
            f"The model in {folder} is damaged or unsupported: fetch it again, or choose another."
        ) from error
