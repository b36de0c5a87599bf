"""From the encoder in PyTorch to an ONNX graph, whole or in int8."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from keysift.deep.runtime import INPUT, parts_of
from keysift.errors import KeysiftError
from keysift.nets.encoder import Encoder

MOST_WEIGHTS = 500_000_000  # an ONNX graph holds 2 GB


class _Unpadded(nn.Module):
    def __init__(self, net: Encoder) -> None:
        super().__init__()
        self.net = net

    def forward(self, ids: Tensor) -> Tensor:
        return self.net.classify(ids)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser talk to their own developers, and the library prints nothing."""
    before, handlers = logging.root.manager.disable, logging.root.handlers[:]
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.handlers[:] = handlers  # the quantiser's `logging.warning` sets one up


class Export:
    """Traced before training, so that an encoder which cannot be exported is refused at once."""

    def __init__(self, net: Encoder, name: str, room: int) -> None:
        if sum(weight.numel() for weight in net.parameters()) > MOST_WEIGHTS:
            raise KeysiftError(
                f"The encoder {name!r} has over {MOST_WEIGHTS:,} weights. Choose a smaller one."
            )
        self._net, plain = net, copy.deepcopy(net)
        example = torch.tensor([net.opening + [net.padding + 1] * max(room, 2) + net.closing])
        with _quiet():
            plain.encoder.set_attn_implementation("eager")  # ONNX Runtime fuses this one best
            try:
                self._program: Any = torch.onnx.export(
                    _Unpadded(plain).eval(),
                    (example,),
                    input_names=[INPUT],
                    dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
                    dynamo=True,
                    optimize=False,  # it would fold the weights that are still to change
                    verbose=False,
                )
            except torch.onnx.OnnxExporterError:
                raise KeysiftError(
                    f"The encoder {name!r} cannot be exported to ONNX. Choose another, or the method bert."
                ) from None

    def graph(self) -> bytes:
        """With the weights as they are now. Call it once."""
        weights = {name: weight.detach().cpu() for name, weight in _Unpadded(self._net).state_dict().items()}
        with _quiet():
            self._program.apply_weights(weights)
            self._program.optimize()
            model = self._program.model_proto
        del model.graph.value_info[:]  # the quantiser finds the shapes anew, and trips over these
        for part in parts_of(model):
            if hasattr(part, "metadata_props"):  # stack traces, with the paths of the user's machine
                del part.metadata_props[:]
        return bytes(model.SerializeToString())


def in_int8(graph: bytes) -> bytes:
    with TemporaryDirectory() as folder, _quiet():
        path = Path(folder, "encoder.onnx")
        # Seven bits: with eight, sums overflow on processors that have only AVX2.
        quantize_dynamic(onnx.load_from_string(graph), path, per_channel=True, reduce_range=True)
        return path.read_bytes()
