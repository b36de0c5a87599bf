"""LE-HAM as its equations read: padded tensors, both levels at every step, a cosine for every token.

The product's version must give the same numbers, and `benchmarks/papers` times it against this one.
"""

import copy

import torch
from torch import nn
from torch.nn import functional as F

from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan

PADDING = 0


def top_sum(values, count, is_real=None):
    if is_real is not None:
        values = values.masked_fill(~is_real, -torch.inf)
    top = values.topk(min(count, values.shape[-1])).values
    return top.masked_fill(top.isinf(), 0).sum(-1)


def cosines(v, c):
    return v @ c.T / (v.norm(dim=-1, keepdim=True) * c.norm(dim=-1))  # eq. 3.1 and 3.2


class PlainLeHam(nn.Module):
    """With the weights and settings of a trained model."""

    def __init__(self, model):
        super().__init__()
        method = model._method
        self.reader, self.settings, self.trained = method.reader, method.settings, copy.deepcopy(method.net)
        self.trained.cpu().requires_grad_(True)
        generator = torch.Generator().manual_seed(model.options["seed"])
        self.first_table = torch.randn(self.reader.size, self.settings["dim"], generator=generator)

    def prepare(self, texts):
        """(texts, N sentences, L words) of stem ids, as in section 3.2.2."""
        read = self.reader.every_sentence(scan(encode(texts)))
        sentences = torch.from_numpy(read.ids).long().tensor_split(read.sentence_items[1:-1].tolist())
        counts = read.text_sentences[1:] - read.text_sentences[:-1]
        ids = torch.zeros(len(texts), max(counts.max(), 1), max(*map(len, sentences), 1), dtype=torch.long)
        for text, first in enumerate(read.text_sentences[:-1]):
            for number, words in enumerate(sentences[first : first + counts[text]]):
                ids[text, number, : len(words)] = words
        return ids

    def select(self, ids):
        is_word, (m1, m2, h, select) = ids != PADDING, map(self.settings.get, ("m1", "m2", "h", "select"))
        g = cosines(self.first_table[ids], self.first_table[self.trained.label_list])  # eq. 3.6
        beta = top_sum(top_sum(g, m1), m2, is_word).masked_fill(~is_word.any(2), -torch.inf)
        rank = beta.argsort(dim=1, descending=True, stable=True).argsort(1)
        if select != "adaptive":
            return (rank < select) & is_word.any(2)
        has_keyword = ((g > h).any(3) & is_word).any(2)
        return torch.where(has_keyword.any(1, keepdim=True), has_keyword, rank == 0) & is_word.any(2)

    def forward(self, ids):
        """The logits, and which sentences were selected."""
        net, r, m2 = self.trained, self.settings["r"], self.settings["m2"]
        selected = self.select(ids)
        words = ids[selected]  # (selected, L)
        is_word, v = words != PADDING, net.embedding(words)
        g = cosines(v, net.embedding(net.label_list)) * is_word[..., None]  # eq. 3.7 and 3.8
        around = F.pad(g, (0, 0, r, r)).unfold(1, 2 * r + 1, 1)  # (selected, L, listed, 2r + 1)
        u = (around @ net.window.weight + net.window.bias).relu()  # eq. 3.9
        beta = (top_sum(g, m2) + top_sum(u, m2)).masked_fill(~is_word, -torch.inf).softmax(1)
        sentence_vectors = (beta[..., None] * v).sum(1)
        z = torch.zeros(len(ids), v.shape[2]).index_add(0, selected.nonzero()[:, 0], sentence_vectors)
        return net.classify(z / selected.sum(1, keepdim=True).clamp(min=1)), selected
