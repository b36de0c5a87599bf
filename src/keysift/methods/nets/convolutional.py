"""The convolutional models: Kim's TextCNN, and the two of Kotlyarova's figure 2."""

import copy
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from keysift.methods.nets.net import Net, Output
from keysift.methods.nets.ragged import Batch

WORDS = 1000  # Kotlyarova's networks read exactly this many
POOL = 5
LEAD = 20  # of the padding goes first, or the first words would meet only the edge of each filter


class TextCnnNet(Net):
    """Kim 2014. With two channels, the second keeps the embedding as it started."""

    def __init__(
        self,
        embedding: nn.Embedding,
        labels: int,
        widths: list[int],
        maps: int,
        channels: int,
        dropout: float,
        max_norm: float,
    ) -> None:
        super().__init__()
        self.channels = nn.ModuleList([embedding])
        if channels == 2:
            self.channels.append(copy.deepcopy(embedding).requires_grad_(False))
        self.filters = nn.ModuleList(
            nn.Conv1d(embedding.embedding_dim, maps, width, padding=width - 1) for width in widths
        )
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(maps * len(widths), labels)
        self.max_norm = max_norm

    def forward(self, batch: Batch) -> Output:
        # One filter over both channels, added up, is that filter over their sum.
        words = torch.stack([channel(batch.ids) for channel in self.channels]).sum(0)
        x = batch.text_words.pad(words, max(batch.longest, 1)).transpose(1, 2)  # (texts, size, words)
        features = []
        for convolve in self.filters:
            maps = convolve(x)
            past_end = torch.arange(maps.shape[2], device=x.device) - (maps.shape[2] - x.shape[2])
            is_padding = past_end >= batch.text_words.lengths[:, None]
            features.append(maps.masked_fill(is_padding[:, None], 0).max(2).values.relu())  # max over time
        return Output(self.output(self.dropout(torch.cat(features, 1))))

    def constrain(self) -> None:
        self.output.weight.data.renorm_(2, 0, self.max_norm)


class CnnNet(Net):
    """Figure 2 (a): three convolutions of width 5, pooled by 5, 5 and 35, and a dense layer."""

    least_length = WORDS // 4
    first_widths: ClassVar[tuple[int, ...]] = (5,)
    last_pool, last_places = 35, 1

    def __init__(self, embedding: nn.Embedding, labels: int, maps: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, nn.Dropout(dropout)
        self.first = nn.ModuleList(
            nn.Conv1d(embedding.embedding_dim, maps, width) for width in self.first_widths
        )
        # Pooling comes before each ReLU, which gives the same numbers for a fifth of the work.
        self.rest = nn.Sequential(
            *(nn.Conv1d(maps, maps, 5), nn.MaxPool1d(POOL), nn.ReLU()),
            *(nn.Conv1d(maps, maps, 5), nn.MaxPool1d(self.last_pool), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(self.last_places * maps, maps), nn.ReLU()),
        )
        self.output = nn.Linear(maps, labels)
        # As in Keras. With a bias to start from, the padding would win the pooling over a short text's words.
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.get_parameter("bias"))

    def first_layer(self, batch: Batch) -> Tensor:
        """(texts, maps, 199 for each width), joined along time."""
        words = self.dropout(self.embedding(batch.ids))
        x = batch.text_words.pad(words, min(LEAD + batch.longest + 2 * POOL, WORDS), LEAD).transpose(1, 2)
        pooled = []
        for convolve, width in zip(self.first, self.first_widths, strict=True):
            read = F.max_pool1d(convolve(x), POOL)
            # From here to the 1,000th word all is padding, over which a convolution is just its bias.
            unread = (WORDS - width + 1) // POOL - read.shape[2]
            pooled += [read, convolve.get_parameter("bias")[:, None].expand(len(x), -1, unread)]
        return torch.cat(pooled, 2).relu()

    def forward(self, batch: Batch) -> Output:
        return Output(self.output(self.dropout(self.rest(self.first_layer(batch)))))


class DeepCnnNet(CnnNet):
    """Figure 2 (b): the first layer has the widths 3, 4 and 5, and the last pool is 30."""

    least_length = WORDS // 2
    first_widths = (3, 4, 5)
    last_pool, last_places = 30, 3
