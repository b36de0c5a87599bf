"""The `bert` method. It stands apart because importing transformers takes seconds."""

from typing import Any

from keysift.method import TrainingSet
from keysift.nets.encoder import Encoder, PieceReader
from keysift.nets.neural import Neural
from keysift.nets.settings import FINE_TUNING


class Bert(Neural):
    name, network, reader_type, takes_vectors = "bert", Encoder, PieceReader, False
    defaults = FINE_TUNING

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        return {"reader": self.reader, "pretrained": None if data is None else self.options["encoder"]}
