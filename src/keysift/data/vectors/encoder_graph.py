"""A BERT's layers as a graph for ONNX Runtime."""

from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.encoder_weights import Dense, EncoderWeights

FUSED = "com.microsoft"


def one_thread_session(graph: bytes) -> Any:
    """Threads do better with a text each than with a share of every text."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors are raised, so need no printing
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class _Graph:
    def __init__(self) -> None:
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
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def product(self, value: str, dense: Dense) -> str:
        """Without the bias. Each token is rounded on its own scale, so it depends on no other."""
        largest = self.apply("ReduceMax", self.apply("Abs", value), axes=[2])
        scales = self.apply(
            "Max", self.apply("Div", largest, np.array(127, np.float32)), np.array(1e-12, np.float32)
        )
        middle = np.array(128, np.uint8)
        rounded = self.apply(
            "QuantizeLinear", self.apply("Div", value, scales), np.array(1, np.float32), middle
        )
        return self.apply(
            "MatMulIntegerToFloat", rounded, dense.weights, scales, dense.scales, middle, domain=FUSED
        )


def encoder_session(weights: EncoderWeights) -> Any:
    """From `pieces` (texts, tokens, size) and `places` (tokens, size) to each token's last state."""
    from onnx import TensorProto, helper

    graph, size = _Graph(), weights.table.shape[1]

    def add_and_norm(*inputs: str | Array) -> str:
        return graph.apply("SkipLayerNormalization", *inputs, epsilon=weights.epsilon, domain=FUSED)

    state = add_and_norm("pieces", "places", *weights.norm)
    for layer in weights.layers:
        joined = graph.product(state, layer.query_key_value)
        parts = (
            graph.apply("Slice", joined, np.array([at]), np.array([at + size]), np.array([2]))
            for at in (0, size, 2 * size)
        )
        mixed = graph.apply(
            "MultiHeadAttention", *parts, layer.query_key_value.bias, num_heads=weights.heads, domain=FUSED
        )
        state = add_and_norm(
            graph.product(mixed, layer.attended), state, *layer.norms[0], layer.attended.bias
        )
        wide = graph.apply("BiasGelu", graph.product(state, layer.widen), layer.widen.bias, domain=FUSED)
        state = add_and_norm(graph.product(wide, layer.narrow), state, *layer.norms[1], layer.narrow.bias)
    *inputs, output = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in (
            ("pieces", ["texts", "tokens", size]),
            ("places", ["tokens", size]),
            (state, ["texts", "tokens", size]),
        )
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return one_thread_session(model.SerializeToString())
