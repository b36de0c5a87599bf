"""The `bert` method. It stands apart because importing transformers takes seconds."""

from collections.abc import Mapping
from typing import Any, ClassVar

from keysift.methods.contract import MethodFit, TrainingSet
from keysift.methods.nets.neural import Neural
from keysift.methods.nets.settings import FINE_TUNING
from keysift.methods.nets.transformer import Encoder, PieceReader


class Bert(Neural):
    name, network, reader_type, takes_vectors = "bert", Encoder, PieceReader, False
    defaults: ClassVar[Mapping[str, Any]] = FINE_TUNING

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        from keysift.methods.nets.tuning_defaults import rate_and_epochs  # prediction needs none of training

        chosen = {**cls.defaults, **settings}
        fitted = rate_and_epochs(data, chosen["encoder"], chosen["batch_size"], cls.defaults["epochs"])
        return super().train(data, {**fitted, **settings})

    def _start(self, data: TrainingSet) -> None:
        assert isinstance(self.net, Encoder)
        self.net.keep_all_attention()

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        return {"reader": self.reader, "pretrained": None if data is None else self.options["encoder"]}
