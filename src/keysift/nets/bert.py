"""The `bert` method. It stands apart because importing transformers takes seconds."""

from typing import Any

from keysift.method import TrainingSet
from keysift.nets.encoder import Encoder, PieceReader
from keysift.nets.neural import Neural

FINE_TUNING = {
    "epochs": 3.0,
    "batch_size": 32,
    "learning_rate": 2e-5,
    "weight_decay": 0.01,
    "schedule": "linear",
    "average": 0.0,
}


class Bert(Neural):
    name, network, reader_type, takes_vectors = "bert", Encoder, PieceReader, False
    defaults = FINE_TUNING | {
        "encoder": "google-bert/bert-base-uncased",
        "pooling": "first",
        "dropout": 0.1,
        "max_words": 0,
    }

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        return {"reader": self.reader, "pretrained": None if data is None else self.options["encoder"]}
