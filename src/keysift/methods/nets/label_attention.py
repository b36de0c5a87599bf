"""LEAM and LE-HAM, which attend to words by their likeness to the labels. Equations are Min's (2023)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from keysift.methods.nets.net import Net, Output
from keysift.methods.nets.ragged import Batch, Runs


def cosines(words: Tensor, labels: Tensor) -> Tensor:
    """(words, labels), eq. 3.1 and 3.2."""
    return F.normalize(words) @ F.normalize(labels).T


def top_sum(values: Tensor, count: int) -> Tensor:
    """The sum of each row's `count` largest, or of all if it has fewer."""
    return values.topk(min(count, values.shape[1]), sorted=False).values.sum(1)


def classifier(size: int, units: int, labels: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(size, units), nn.ReLU(), nn.Dropout(dropout), nn.Linear(units, labels))


class Window(nn.Module):
    """u = ReLU(G[l - r : l + r] W1 + b1), eq. 2.7 and 3.9. G is 0 beyond the ends of a run."""

    def __init__(self, columns: int, r: int) -> None:
        super().__init__()
        self.r = r
        self.weight = nn.Parameter(torch.randn(2 * r + 1) / (2 * r + 1))
        self.bias = nn.Parameter(torch.zeros(columns))

    def forward(self, g: Tensor, rows: Tensor, runs: Runs) -> Tensor:
        """`g` has a row for each distinct word, and `rows` says which each word of the runs has."""
        around = runs.windows(rows, self.r, outside=len(g))
        weights = self.weight.expand(around.shape).contiguous()
        summed = F.embedding_bag(
            around, F.pad(g, (0, 0, 0, 1)), per_sample_weights=weights, mode="sum", padding_idx=len(g)
        )
        return (summed + self.bias).relu()


class LeamNet(Net):
    """LEAM (Wang et al. 2018)."""

    def __init__(self, embedding: nn.Embedding, labels: int, r: int, units: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.window = embedding, Window(labels, r)
        spread = embedding.weight.detach().std()
        self.labels = nn.Parameter(spread * torch.randn(labels, embedding.embedding_dim))
        self.classify = classifier(embedding.embedding_dim, units, labels, dropout)

    def forward(self, batch: Batch) -> Output:
        distinct, rows = batch.ids.unique(return_inverse=True)
        v, texts = self.embedding(distinct), batch.text_words
        u = self.window(cosines(v, self.labels), rows, texts)  # eq. 2.5 to 2.7
        beta = texts.softmax(u.amax(1))  # eq. 2.8 and 2.9
        z = F.embedding_bag(rows, v, texts.starts, mode="sum", per_sample_weights=beta)  # eq. 2.10
        return Output(self.classify(z), beta)

    def label_logits(self) -> Tensor:
        logits: Tensor = self.classify(self.labels)
        return logits


class LeHamNet(Net):
    """LE-HAM's word level (3.3.3). It is given the selected sentences only; see leham_selection.py."""

    label_list: Tensor  # (listed,) word ids

    def __init__(
        self,
        embedding: nn.Embedding,
        labels: int,
        label_list: Tensor,
        r: int,
        m2: int,
        units: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.register_buffer("label_list", label_list, persistent=False)
        self.embedding, self.window, self.m2 = embedding, Window(len(label_list), r), m2
        self.classify = classifier(embedding.embedding_dim, units, labels, dropout)

    def forward(self, batch: Batch) -> Output:
        # Cosines depend on the word alone, so they are worked out once for each distinct word of the batch.
        distinct, rows = batch.ids.unique(return_inverse=True)
        embedded = self.embedding(torch.cat([distinct, self.label_list]))
        v, c = embedded.split([len(distinct), len(self.label_list)])
        g = cosines(v, c)  # eq. 3.7 and 3.8
        u = self.window(g, rows, batch.sentence_words)  # eq. 3.9
        beta = batch.sentence_words.softmax(top_sum(g, self.m2)[rows] + top_sum(u, self.m2))
        # The mean of the sentences' weighted sums. Ours: a text with no sentence gives zeros, not NaN.
        share = beta / batch.text_sentences.lengths[batch.text_words.owners]
        z = F.embedding_bag(rows, v, batch.text_words.starts, mode="sum", per_sample_weights=share)
        return Output(self.classify(z), share)
