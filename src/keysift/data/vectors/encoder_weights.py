"""A BERT's weights, rounded to int8, as a model file keeps them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels.lanes import LANES
from keysift.core.sections import Section, check_sound

LARGEST_WEIGHT = 63  # seven bits: with eight, sums overflow on processors that have only AVX2
LARGEST_ENTRY = 127  # of the input table, which is never multiplied
MOST_PLACES = 256  # the longest list of tokens that can be read
MOST_LAYERS = 48
ROWS_AT_ONCE = 8192  # a float copy of a multilingual table would take 400 MB


class Dense(NamedTuple):
    weights: Array  # (inputs, outputs) int8
    scales: Array  # (outputs,)
    bias: Array  # (outputs,)


class Layer(NamedTuple):
    query_key_value: Dense
    attended: Dense
    widen: Dense
    narrow: Dense
    norms: Array  # (2, 2, size) the gain and the shift, after attention and at the end

    @property
    def denses(self) -> tuple[Dense, ...]:
        return self.query_key_value, self.attended, self.widen, self.narrow


def fills_lanes(*widths: int) -> bool:
    """The kernels take only such widths."""
    return all(width > 0 and width % LANES == 0 for width in widths)


def _rounded(rows: Array, largest: int) -> tuple[Array, Array]:
    """The rows in int8, and each one's scale."""
    rounded, scales = np.empty(rows.shape, np.int8), np.empty(len(rows), np.float32)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        floats = np.asarray(rows[part], np.float32)
        scales[part] = np.abs(floats).max(1) / largest + np.float32(1e-12)
        rounded[part] = np.rint(floats / scales[part, None])
    return rounded, scales


def rounded_arrays(tensors: Any, table: Array, config: dict[str, Any]) -> dict[str, Array]:
    """What `EncoderWeights.restore` takes, from an open safetensors file and its input table."""
    names = tensors.keys()
    spelt = {n.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): n for n in names}

    def get(name: str) -> Array:
        return np.asarray(tensors.get_tensor(spelt[name]), np.float32)

    def norm(name: str) -> Array:
        return np.array([get(f"{name}.LayerNorm.weight"), get(f"{name}.LayerNorm.bias")])

    places = get("embeddings.position_embeddings.weight")[:MOST_PLACES]
    arrays = {
        "places": places + get("embeddings.token_type_embeddings.weight")[0],
        "norm": norm("embeddings"),
        "layers": np.array([config["num_hidden_layers"]], np.int64),
        "heads": np.array([config["num_attention_heads"]], np.int64),
        "epsilon": np.array([config["layer_norm_eps"]], np.float32),
    }
    arrays["table"], arrays["table_scales"] = _rounded(table, LARGEST_ENTRY)
    origins = {
        "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attended": ["attention.output.dense"],
        "widen": ["intermediate.dense"],
        "narrow": ["output.dense"],
    }
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        arrays[f"{number}.norms"] = np.array([norm(f"{layer}.attention.output"), norm(f"{layer}.output")])
        for name, parts in origins.items():
            rows = np.concatenate([get(f"{layer}.{part}.weight") for part in parts])
            weights, arrays[f"{number}.{name}.scales"] = _rounded(rows, LARGEST_WEIGHT)
            arrays[f"{number}.{name}.weights"] = np.ascontiguousarray(weights.T)
            arrays[f"{number}.{name}.bias"] = np.concatenate([get(f"{layer}.{part}.bias") for part in parts])
    return arrays


def _dense(saved: Section, name: str, inputs: int, outputs: int) -> Dense:
    weights = saved.array(f"{name}.weights", np.int8, inputs, outputs)
    is_small = weights.min() >= -LARGEST_WEIGHT and weights.max() <= LARGEST_WEIGHT
    check_sound(is_small, "its encoder's weights are out of range")
    scales, bias = (saved.array(f"{name}.{part}", np.float32, outputs) for part in ("scales", "bias"))
    return Dense(weights, scales, bias)


def _layer(saved: Section, size: int, wide_size: int) -> Layer:
    return Layer(
        query_key_value=_dense(saved, "query_key_value", size, 3 * size),
        attended=_dense(saved, "attended", size, size),
        widen=_dense(saved, "widen", size, wide_size),
        narrow=_dense(saved, "narrow", wide_size, size),
        norms=saved.array("norms", np.float32, 2, 2, size),
    )


@dataclass(frozen=True)
class EncoderWeights:
    table: Array  # (pieces, size) int8
    table_scales: Array  # (pieces,)
    places: Array  # (places, size)
    norm: Array  # (2, size) the gain and the shift
    layers: list[Layer]
    heads: int
    epsilon: float

    @classmethod
    def restore(cls, saved: Section) -> Self:
        table = saved.array("table", np.int8, None, None)
        pieces, size = table.shape
        places = saved.array("places", np.float32, None, size)
        layers = saved.array("layers", np.int64, 1, below=MOST_LAYERS + 1).item()
        heads = saved.array("heads", np.int64, 1, below=size + 1).item()
        epsilon = saved.array("epsilon", np.float32, 1).item()
        is_sound = layers and heads and size % heads == 0 and 0 < epsilon < 1 and len(places) <= MOST_PLACES
        wide_size = len(saved.array("0.widen.bias", np.float32, None))
        check_sound(is_sound and fills_lanes(size, wide_size), "its encoder's sizes are unsound")
        return cls(
            table=table,
            table_scales=saved.array("table_scales", np.float32, pieces),
            places=places,
            norm=saved.array("norm", np.float32, 2, size),
            layers=[_layer(saved.part(str(number)), size, wide_size) for number in range(layers)],
            heads=heads,
            epsilon=epsilon,
        )

    def arrays(self) -> dict[str, Array]:
        """What `restore` takes."""
        arrays = {
            "table": self.table,
            "table_scales": self.table_scales,
            "places": self.places,
            "norm": self.norm,
            "layers": np.array([len(self.layers)], np.int64),
            "heads": np.array([self.heads], np.int64),
            "epsilon": np.array([self.epsilon], np.float32),
        }
        for number, layer in enumerate(self.layers):
            for name, part in layer._asdict().items():
                if isinstance(part, Dense):
                    arrays |= {f"{number}.{name}.{field}": array for field, array in part._asdict().items()}
                else:
                    arrays[f"{number}.{name}"] = part
        return arrays

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    @property
    def wide_size(self) -> int:
        return len(self.layers[0].widen.bias)

    @property
    def products(self) -> int:
        """How many multiplications by a weight one token takes."""
        return sum(dense.weights.size for layer in self.layers for dense in layer.denses)
