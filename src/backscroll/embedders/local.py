"""Models that run on this machine, on ONNX Runtime."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backscroll.embedders.files import ModelFiles, model_identity, switch_telemetry_off

_loading = threading.Lock()


class Network:
    def __init__(self, model: str) -> None:
        switch_telemetry_off()
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        files = ModelFiles(model)
        tokenizer = Tokenizer.from_file(str(files.require("tokenizer.json")))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        path = files.require("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def run(self, text: str | tuple[str, str]) -> Any:
        tokens = self._tokenizer.encode(text)
        rows = np.array([[tokens.ids], [tokens.attention_mask], [tokens.type_ids]], np.int64)
        inputs = dict(zip(("input_ids", "attention_mask", "token_type_ids"), rows, strict=True))
        return self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]


_network = functools.cache(Network)


class _Local:
    def __init__(self, model: str, *, threads: int | None = None) -> None:
        self._model = model
        self._pool = ThreadPoolExecutor(threads or min(8, os.cpu_count() or 1))

    def _each(self, finish: Callable[[Any], Any], inputs: Sequence[Any]) -> list[Any]:
        with _loading:
            network = _network(self._model)
        spread = map if len(inputs) == 1 else self._pool.map
        return list(spread(lambda each: finish(network.run(each)), inputs))


class LocalEmbedder(_Local):
    @functools.cached_property
    def name(self) -> str:
        return model_identity(self._model)

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        return np.array(self._each(lambda states: states.mean(axis=0), texts))


class LocalReranker(_Local):
    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        return self._each(lambda logits: float(logits[-1]), [(query, text) for text in texts])
