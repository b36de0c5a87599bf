"""The `bert` method. It stands apart because importing transformers takes seconds."""

from typing import Any

from keysift.methods.contract import TrainingSet
from keysift.methods.nets.neural import Neural
from keysift.methods.nets.settings import FINE_TUNING
from keysift.methods.nets.transformer import Encoder, PieceReader


class Bert(Neural):
    name, network, reader_type, takes_vectors = "bert", Encoder, PieceReader, False
    defaults = FINE_TUNING

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        return {"reader": self.reader, "pretrained": None if data is None else self.options["encoder"]}
