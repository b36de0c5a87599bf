"""The recurrent models: BiLSTM, BiGRU, feed-forward attention, and the two hierarchical ones."""

import torch
from torch import Tensor, nn

from keysift.methods.nets.net import Net, Output
from keysift.methods.nets.ragged import Batch, Runs

LIKE_LENGTH = 0.5  # runs go through together if the shortest has this share of the longest
MOST_STEPS = 65_535  # cuDNN refuses a longer sequence


def _states(layer: nn.Module, inputs: Tensor) -> Tensor:
    """(steps, runs, size) -> (steps, runs, units). A long run goes in parts, with the state carried on."""
    if len(inputs) <= MOST_STEPS:
        whole: Tensor = layer(inputs)[0]
        return whole
    outputs, state = [], None
    for part in inputs.split(MOST_STEPS):
        output, state = layer(part, state)
        outputs.append(output)
    return torch.cat(outputs)


class Bidirectional(nn.Module):
    """A recurrent layer each way over ragged runs.

    Two one-way layers, each with its padding at the end, give what a packed sequence would and run several
    times as fast on a CPU.
    """

    def __init__(self, cell: str, size: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.ways = nn.ModuleList({"lstm": nn.LSTM, "gru": nn.GRU}[cell](size, units) for _ in range(2))
        for name, parameter in self.ways.named_parameters():  # as in Keras, which Kotlyarova used
            if "weight" in name:
                (nn.init.orthogonal_ if "hh" in name else nn.init.xavier_uniform_)(parameter)
            else:
                nn.init.zeros_(parameter)
                nn.init.constant_(parameter[units : 2 * units], 0.5)  # the gate that keeps the old state

    def forward(self, inputs: Tensor, runs: Runs) -> Tensor:
        """(items, size) -> (items, 2 * units)"""
        lengths, order = runs.lengths.sort(descending=True, stable=True)
        steps_of, start = [], 0
        while start < len(order) and (longest := int(lengths[start])):
            stop = int((lengths > LIKE_LENGTH * longest).sum()) if longest > 8 else int((lengths > 0).sum())
            step, sizes = torch.arange(longest, device=inputs.device)[:, None], lengths[start:stop]
            places = torch.stack(
                [step.minimum(sizes - 1), (sizes - 1 - step).clamp(min=0)]
            )  # (2, steps, runs)
            steps_of.append((runs.starts[order[start:stop]] + places, step < sizes))
            start = stop
        if not steps_of:
            return inputs.new_zeros(0, 2 * self.units)
        is_real = torch.cat([real.flatten() for _, real in steps_of]).nonzero()[:, 0]
        states = []
        for way, layer in enumerate(self.ways):
            items = torch.cat([places[way].flatten() for places, _ in steps_of])
            groups = inputs.index_select(0, items).split([real.numel() for _, real in steps_of])
            outputs = [
                _states(layer, group.view(*real.shape, -1))
                for group, (_, real) in zip(groups, steps_of, strict=True)
            ]
            flat = torch.cat([output.flatten(0, 1) for output in outputs])
            states.append(flat.index_select(0, torch.empty_like(is_real).scatter(0, items[is_real], is_real)))
        return torch.cat(states, 1)

    def last(self, inputs: Tensor, runs: Runs) -> Tensor:
        """(runs, 2 * units) each way's last state; zeros for an empty run."""
        states, filled = self(inputs, runs), runs.lengths.nonzero()[:, 0]
        first, last = runs.starts[filled], (runs.starts + runs.lengths - 1)[filled]
        ends = torch.cat([states[last, : self.units], states[first, self.units :]], 1)
        return ends.new_zeros(len(runs), 2 * self.units).index_copy(0, filled, ends)


class BiRnn(Net):
    """Kotlyarova, figure 5 (a); with GRU cells, Min's BiGRU."""

    def __init__(self, embedding: nn.Embedding, labels: int, cell: str, units: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = embedding, nn.Dropout(dropout)
        self.encoder = Bidirectional(cell, embedding.embedding_dim, units)
        self.output = nn.Linear(2 * units, labels)

    def forward(self, batch: Batch) -> Output:
        text = self.encoder.last(self.dropout(self.embedding(batch.ids)), batch.text_words)
        return Output(self.output(self.dropout(text)))


class AttentionRnnNet(BiRnn):
    """Feed-forward attention (Raffel and Ellis 2016); Kotlyarova, eq. 7 and 8."""

    def __init__(self, embedding: nn.Embedding, labels: int, cell: str, units: int, dropout: float) -> None:
        super().__init__(embedding, labels, cell, units, dropout)
        self.score = nn.Linear(2 * units, 1)

    def forward(self, batch: Batch) -> Output:
        h = self.encoder(self.dropout(self.embedding(batch.ids)), batch.text_words)
        alpha = batch.text_words.softmax(torch.tanh(self.score(h))[:, 0])  # eq. 8
        return Output(self.output(self.dropout(batch.text_words.sum(alpha[:, None] * h))), alpha)  # eq. 7


class HierarchicalRnn(Net):
    """Kotlyarova, figure 7: one layer over each sentence's words, and one over the sentences."""

    def __init__(self, embedding: nn.Embedding, labels: int, cell: str, units: int, dropout: float) -> None:
        super().__init__()
        self.embedding = embedding
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * units, labels)
        self.word_encoder = Bidirectional(cell, embedding.embedding_dim, units)
        self.sentence_encoder = Bidirectional(cell, 2 * units, units)

    def forward(self, batch: Batch) -> Output:
        sentences = self.word_encoder.last(self.dropout(self.embedding(batch.ids)), batch.sentence_words)
        return Output(self.output(self.dropout(self.sentence_encoder.last(sentences, batch.text_sentences))))


class ContextAttention(nn.Module):
    """Kotlyarova, eq. 9 to 11 over words, and 12 to 14 over sentences."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project, self.context = nn.Linear(size, size), nn.Linear(size, 1, bias=False)

    def forward(self, h: Tensor, runs: Runs) -> tuple[Tensor, Tensor]:
        u = torch.tanh(self.project(h))  # eq. 9
        alpha = runs.softmax(self.context(u)[:, 0])  # eq. 10
        return runs.sum(alpha[:, None] * h), alpha  # eq. 11; ours: an empty text gets zeros, not NaN


class HanNet(HierarchicalRnn):
    """The hierarchical attention network (Yang et al. 2016)."""

    def __init__(self, embedding: nn.Embedding, labels: int, cell: str, units: int, dropout: float) -> None:
        super().__init__(embedding, labels, cell, units, dropout)
        self.word_attention = ContextAttention(2 * units)
        self.sentence_attention = ContextAttention(2 * units)

    def forward(self, batch: Batch) -> Output:
        words, sentences = batch.sentence_words, batch.text_sentences
        h = self.word_encoder(self.dropout(self.embedding(batch.ids)), words)
        s, of_word = self.word_attention(h, words)
        text, of_sentence = self.sentence_attention(self.sentence_encoder(s, sentences), sentences)
        highlight = of_word.detach() * of_sentence.detach().sqrt()[words.owners]
        return Output(self.output(self.dropout(text)), highlight, of_sentence)
