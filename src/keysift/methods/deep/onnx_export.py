"""From the encoder in PyTorch to an ONNX graph, whole or in int8."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from keysift.data.vectors.word_pieces import Pieces
from keysift.errors import KeysiftError
from keysift.methods.deep.runtime import INPUT, LONGEST_PROBE, Runtime, parts_of
from keysift.methods.nets.transformer import Encoder

MOST_WEIGHTS = 500_000_000  # an ONNX graph holds 2 GB
SHORT_PROBE = 11  # pieces
TOLERANCE = 2e-3  # of a logit; rounding alone stays far below it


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
    """Traced and tried before training, so that an encoder which cannot be exported is refused at once."""

    def __init__(self, net: Encoder, pieces: Pieces, name: str, room: int) -> None:
        if sum(weight.numel() for weight in net.parameters()) > MOST_WEIGHTS:
            raise KeysiftError(
                f"The encoder {name!r} has over {MOST_WEIGHTS:,} weights. Choose a smaller one."
            )
        self._net, self._pieces, self._name, self._room = net, pieces, name, room
        plain = copy.deepcopy(net)
        example = torch.tensor([net.opening + [net.padding + 1] * max(room, 2) + net.closing])
        with _quiet(), redirect_stderr(io.StringIO()):  # a trace that fails prints what it had so far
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
                raise self._refusal("cannot be exported to ONNX") from None
        self.graph()

    def _refusal(self, finding: str) -> KeysiftError:
        return KeysiftError(f"The encoder {self._name!r} {finding}. Choose another, or the method bert.")

    def graph(self) -> bytes:
        """With the weights as they are now. This leaves the network on the CPU, in evaluation mode."""
        with _quiet():
            self._program.apply_weights(_Unpadded(self._net).cpu().eval().state_dict())
            model = optimize(self._program.model_proto)
        del model.graph.value_info[:]  # the quantiser finds the shapes anew, and trips over these
        for part in parts_of(model):
            if hasattr(part, "metadata_props"):  # stack traces, with the paths of the user's machine
                del part.metadata_props[:]
        graph = bytes(model.SerializeToString())
        self._compare(graph)
        return graph

    @torch.no_grad()
    def _compare(self, graph: bytes) -> None:
        """A trace can fix a length or miss a weight, and say nothing."""
        net, chance = self._net, np.random.default_rng(0)
        lengths = np.minimum([1, SHORT_PROBE, LONGEST_PROBE], self._room)
        probes = [chance.integers(self._pieces.size, size=length).tolist() for length in lengths]
        try:
            found = list(map(Runtime(graph, self._pieces, net.output.out_features, self._room), probes))
        except Exception:  # ONNX Runtime's errors share no other base
            raise self._refusal("does not run on ONNX Runtime") from None
        for ids, logits in zip(probes, found, strict=True):
            framed = torch.tensor([net.opening + ids + net.closing])
            expected = net.classify(framed, torch.ones_like(framed))[0].numpy()
            if not np.allclose(logits, expected, TOLERANCE, TOLERANCE):
                raise self._refusal("gives other results in ONNX than in PyTorch")


def in_int8(graph: bytes) -> bytes:
    with TemporaryDirectory() as folder, _quiet():
        path = Path(folder, "encoder.onnx")
        # Seven bits: with eight, sums overflow on processors that have only AVX2.
        quantize_dynamic(onnx.load_from_string(graph), path, per_channel=True, reduce_range=True)
        return path.read_bytes()
