"""Running a BERT model that is published only as safetensors, without installing PyTorch.

Its layers are written out as an ONNX graph with int8 weights, once, into the user's cache folder.
"""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from backscroll.errors import EmbedderError

_PEAK = 63  # a bit short of int8, since processors without VNNI saturate on the full range


def converted(weights: Path, config: dict[str, Any]) -> Path:
    kind = config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type")
    if kind not in {("bert", "gelu", "absolute"), ("bert", "gelu", None)}:
        raise EmbedderError(
            "This model has no ONNX file, and is not a plain BERT: choose another, or set "
            "BACKSCROLL_EMBEDDING_PROVIDER=sentence-transformers."
        )
    source = f"{weights.resolve()} {weights.stat().st_mtime_ns}"
    path = (
        user_cache_path("backscroll") / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.onnx"
    )
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        partial.write_bytes(_Bert(weights, config).serialised())
        partial.replace(path)
    return path


class _Bert:
    """Each method adds nodes to the graph, and returns the name of their output."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        from safetensors.numpy import load_file

        self._weights = {name.removeprefix("bert."): w for name, w in load_file(weights).items()}
        self._config = config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialised(self) -> bytes:
        from onnx import TensorProto, helper

        states = self._embeddings()
        for layer in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{layer}")
        if "classifier.weight" in self._weights:  # a cross-encoder
            first = self._op("Gather", states, self._constant(np.array(0)), axis=1)
            states = self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        output = helper.make_tensor_value_info(states, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _embeddings(self) -> str:
        length = self._op("Shape", "input_ids", start=1)
        positions = self._op(
            "Slice",
            self._weight("embeddings.position_embeddings.weight"),
            self._constant(np.array([0])),
            length,
        )
        types = self._op(
            "Gather", self._weight("embeddings.token_type_embeddings.weight"), "token_type_ids"
        )
        table, scales = _quantised(self._weights["embeddings.word_embeddings.weight"], peak=127)
        rows = self._op("Cast", self._op("Gather", self._constant(table), "input_ids"), to=1)
        words = self._op("Mul", rows, self._op("Gather", self._constant(scales), "input_ids"))
        return self._add_and_norm(self._op("Add", words, types), positions, "embeddings")

    def _layer(self, states: str, name: str) -> str:
        parts = (
            self._dense(states, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        )
        heads = self._config["num_attention_heads"]
        attended = self._op("MultiHeadAttention", *parts, domain="com.microsoft", num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        wide = self._op("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._add_and_norm(
            self._dense(wide, f"{name}.output.dense"), states, f"{name}.output"
        )

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = _quantised(self._weights[f"{name}.weight"], peak=_PEAK)
        weights = (
            self._constant(matrix.T),
            self._constant(scales[:, 0]),
            "",
            self._weight(f"{name}.bias"),
        )
        return self._op("DynamicQuantizeMatMul", states, *weights, domain="com.microsoft")

    def _add_and_norm(self, left: str, right: str, name: str) -> str:
        weights = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._op(
            "LayerNormalization", self._op("Add", left, right), *weights, epsilon=epsilon
        )

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        from onnx import helper

        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32))

    def _constant(self, array: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _quantised(matrix: NDArray[Any], *, peak: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Each row has its own scale."""
    peaks = np.maximum(matrix.max(axis=1, keepdims=True), -matrix.min(axis=1, keepdims=True))
    scales = np.maximum(peaks.astype(np.float32), 1e-12) / peak
    scaled = matrix / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales
