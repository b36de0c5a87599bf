"""Runs of different lengths in one flat tensor. With no padding, none can leak into a softmax or a top-k."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor


@dataclass(frozen=True)
class Runs:
    """Consecutive runs of items: the words of each sentence, say."""

    lengths: Tensor  # (runs,) some may be 0

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @cached_property
    def owners(self) -> Tensor:
        """(items,) each item's run."""
        return torch.repeat_interleave(self.lengths)

    @cached_property
    def places(self) -> Tensor:
        """(items,) each item's place within its run."""
        return torch.arange(len(self.owners), device=self.lengths.device) - self.starts[self.owners]

    def sum(self, values: Tensor) -> Tensor:
        """(items, ...) -> (runs, ...). An empty run gives zeros."""
        zeros = values.new_zeros(len(self), *values.shape[1:])
        if values.is_cuda and values.is_floating_point():
            # There index_add adds in any order, so the last digits would differ from call to call.
            return zeros.index_put((self.owners,), values, accumulate=True)
        return zeros.index_add(0, self.owners, values)

    def softmax(self, scores: Tensor) -> Tensor:
        """(items,) within each run."""
        zeros = scores.new_zeros(len(self))
        tops = zeros.scatter_reduce(0, self.owners, scores.detach(), "amax", include_self=False)
        odds = (scores - tops[self.owners]).exp()
        return odds / self.sum(odds)[self.owners]

    def pad(self, values: Tensor, width: int, lead: int = 0) -> Tensor:
        """(items, size) -> (runs, width, size). Zeros follow each run, and up to `lead` come before it."""
        leads = (width - self.lengths).clamp(max=lead)
        firsts = torch.arange(len(self), device=values.device) * width + leads
        flat = values.new_zeros(len(self) * width, values.shape[1])
        return flat.index_copy(0, firsts[self.owners] + self.places, values).view(len(self), width, -1)

    def windows(self, ids: Tensor, radius: int, outside: int) -> Tensor:
        """(items, 2 * radius + 1) the ids around each item, or `outside` beyond the ends of its run."""
        steps = torch.arange(-radius, radius + 1, device=ids.device)
        places = self.places[:, None] + steps
        inside = (places >= 0) & (places < self.lengths[self.owners, None])
        return torch.where(inside, ids[(self.starts[self.owners, None] + places) * inside], outside)


@dataclass(frozen=True)
class Batch:
    """Texts as word ids. A text may be empty; a sentence is not."""

    ids: Tensor  # (words,)
    sentence_words: Runs
    text_sentences: Runs

    @cached_property
    def text_words(self) -> Runs:
        return Runs(self.text_sentences.sum(self.sentence_words.lengths))

    @property
    def longest(self) -> int:
        return int(self.text_words.lengths.max())
