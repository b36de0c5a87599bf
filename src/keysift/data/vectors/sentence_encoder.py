"""A BERT-style sentence encoder on ONNX Runtime.

The graph is laid over the model's own safetensors file. So one download gives the word vectors and the
encoder, and a model needs no ONNX export of its own.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.progress import Progress
from keysift.core.threads import run_all
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.hub import model_file
from keysift.data.vectors.sources import VectorSource, open_weights, reading_model

MOST_TOKENS = 128
LARGEST_WEIGHT = 63  # seven bits: with eight, sums overflow on processors that have only AVX2
FUSED = "com.microsoft"
MOST_WORK = 350_000 * 11_000_000  # tokens times weights: about half a minute on two cores
AT_ONCE = 256


class _Graph:
    def __init__(self, weights: dict[str, Array], epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def apply(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        output = f"value{len(self.nodes)}"
        names = [item if isinstance(item, str) else f"{output}.{at}" for at, item in enumerate(inputs)]
        self.constants += [
            numpy_helper.from_array(item, name)
            for item, name in zip(inputs, names, strict=True)
            if not isinstance(item, str)
        ]
        self.nodes.append(helper.make_node(operator, names, [output], domain=FUSED, **attributes))
        return output

    def dense(self, value: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"].T
        scales = np.abs(weight).max(0) / LARGEST_WEIGHT + np.float32(1e-12)
        rounded = np.round(weight / scales).astype(np.int8)
        return self.apply("DynamicQuantizeMatMul", value, rounded, scales, "", self._weights[f"{name}.bias"])

    def add_and_norm(self, value: str, other: str, name: str) -> str:
        learnt = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.apply("SkipLayerNormalization", value, other, *learnt, epsilon=self._epsilon)


def one_thread_session(graph: bytes) -> Any:
    """Threads do better with a text each than with a share of every text."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors are raised, so need no printing
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _session(weights: dict[str, Array], config: dict[str, Any]) -> Any:
    from onnx import TensorProto, helper

    graph = _Graph(weights, config["layer_norm_eps"])
    state = graph.add_and_norm("pieces", "places", "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        parts = (graph.dense(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        mixed = graph.apply("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"])
        attention = f"{layer}.attention.output"
        state = graph.add_and_norm(graph.dense(mixed, f"{attention}.dense"), state, attention)
        wide = graph.apply("Gelu", graph.dense(state, f"{layer}.intermediate.dense"))
        state = graph.add_and_norm(graph.dense(wide, f"{layer}.output.dense"), state, f"{layer}.output")
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
        for name in ("pieces", "places", state)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return one_thread_session(model.SerializeToString())


class SentenceEncoder:
    def __init__(self, source: VectorSource, config: dict[str, Any]) -> None:
        self._tokenizer, self._table = source.tokenizer, source.table
        with open_weights(source.name) as tensors:
            names = tensors.keys()
            weights = {
                name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): (
                    tensors.get_tensor(name).astype(np.float32)
                )
                for name in names
                if "word_embeddings" not in name
            }
            self._session = _session(weights, config)
        self._places = (
            weights["embeddings.position_embeddings.weight"]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self._tokenizer.enable_truncation(min(MOST_TOKENS, len(self._places)))
        self._affordable_tokens = MOST_WORK // sum(weight.size for weight in weights.values())

    @classmethod
    def of(cls, source: VectorSource) -> Self | None:
        """None if the source is a file of vectors, or a model of another build."""
        if source.is_file or (Path(source.name).is_dir() and not Path(source.name, "config.json").is_file()):
            return None
        with reading_model(source.name):
            config = json.loads(Path(model_file(source.name, "config.json")).read_bytes())
        build = [config.get(key) for key in ("model_type", "hidden_act", "position_embedding_type")]
        is_bert = build in (["bert", "gelu", "absolute"], ["bert", "gelu", None])
        return cls(source, config) if is_bert else None

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]

    def __call__(self, texts: Sequence[list[int]], threads: int | None) -> Array:
        """(texts, size). One text a call needs no padding, and its rounding depends on no other text."""

        def encode(tokens: list[int]) -> Array:
            pieces = self._table[tokens].astype(np.float32)
            inputs = {"pieces": pieces[None], "places": self._places[None, : len(tokens)]}
            return np.asarray(self._session.run(None, inputs)[0][0].mean(0))

        return np.array(run_all(encode, texts, threads), np.float32).reshape(-1, self._places.shape[1])

    def read_some(self, texts: ScannedTexts, rows: Array, threads: int | None, progress: Progress) -> Array:
        """The vectors of the first `rows`, as many as MOST_WORK allows."""
        lengths = np.minimum(np.diff(texts.text_words)[rows], MOST_TOKENS)
        lengths = lengths[: np.searchsorted(offsets_of(lengths), self._affordable_tokens)]
        tokens = self.tokens(texts.phrases(texts.text_words[rows[: len(lengths)]] + lengths - 1, lengths))
        tokens = tokens[: np.searchsorted(offsets_of(list(map(len, tokens))), self._affordable_tokens)]
        parts = []
        for start in range(0, len(tokens), AT_ONCE):
            progress("Reading the texts closely", start, len(tokens))
            parts.append(self(tokens[start : start + AT_ONCE], threads))
        return np.concatenate(parts)
