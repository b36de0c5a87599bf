"""The fine-tuned encoder on ONNX Runtime."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from keysift.core.arrays import Array
from keysift.core.sections import DamagedError, check_sound, is_moderate
from keysift.data.vectors.onnx_sessions import one_thread_session
from keysift.data.vectors.word_pieces import Pieces

INPUT = "ids"
LONGEST_PROBE = 512  # pieces; thousands would take gigabytes, at every load


def parts_of(message: Any) -> Iterator[Any]:
    """A graph's messages at every depth."""
    yield message
    for field in message.DESCRIPTOR.fields:  # ListFields would copy the weights
        if field.message_type is not None:
            value = getattr(message, field.name)
            if not isinstance(value, Message):  # a repeated field
                for part in value:
                    yield from parts_of(part)
            elif message.HasField(field.name):
                yield from parts_of(value)


def _check(graph: bytes) -> None:
    """ONNX can name other files and loop for ever. A model from a stranger must do neither."""
    try:
        model = onnx.ModelProto.FromString(graph)
    except DecodeError:
        raise DamagedError("its encoder is garbled") from None
    check_sound(not model.functions, "its encoder is not a plain graph")
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto):
            check_sound(not part.external_data and not part.data_location, "its encoder names other files")
            # Only tables: a mask's constant may be the least float there is.
            if part.data_type == part.FLOAT and len(part.dims) == 2:
                weights = onnx.numpy_helper.to_array(part)
                check_sound(is_moderate(weights), "its encoder's weights are unsound")
        elif isinstance(part, onnx.NodeProto):
            check_sound(not part.domain and part.op_type != "Loop", "its encoder is not a plain graph")


class Runtime:
    """Runs one text a call. That needs no padding, and a text's int8 rounding depends on no other."""

    def __init__(self, graph: bytes, pieces: Pieces, labels: int, room: int) -> None:
        _check(graph)
        self._opening, self._closing = pieces.opening, pieces.closing
        try:
            self._session = one_thread_session(graph)
            probe = self([pieces.size - 1] * min(room, LONGEST_PROBE))
        except Exception:  # ONNX Runtime's errors share no other base
            raise DamagedError("its encoder does not run") from None
        check_sound(probe.shape == (labels,) and is_moderate(probe), "its encoder does not fit its labels")

    def __call__(self, ids: list[int]) -> Array:
        """(labels,) logits."""
        framed = np.array([self._opening + ids + self._closing], np.int64)
        return np.asarray(self._session.run(None, {INPUT: framed})[0][0], np.float64)
