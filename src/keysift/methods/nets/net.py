"""What the training loop and prediction ask of a network."""

from typing import ClassVar, NamedTuple

from torch import Tensor, nn

from keysift.methods.nets.ragged import Batch


class Output(NamedTuple):
    logits: Tensor  # (texts, labels)
    word_attention: Tensor | None = None  # (words,)
    sentence_attention: Tensor | None = None  # (sentences,); by default the sum of its words'


class Net(nn.Module):
    room: ClassVar[int] = 32_000  # words in one pass, padding included
    most_gpu_rooms: ClassVar[int] = 1  # with more, cuDNN's recurrent layers hold on to tens of gigabytes
    least_length: ClassVar[int] = 16  # a shorter text costs as much as one of this length

    def forward(self, batch: Batch) -> Output:
        raise NotImplementedError

    def label_logits(self) -> Tensor | None:
        """(labels, labels) if each row should also be trained to predict its own label."""
        return None

    def constrain(self) -> None:
        """Called after each step of the optimiser."""
