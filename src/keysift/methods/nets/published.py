"""The published models as methods, with their papers' values as defaults."""

from typing import Any

import numpy as np
import torch

from keysift.core.arrays import Array, owners
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.methods.contract import TrainingSet
from keysift.methods.nets import convolutional, label_attention, recurrent
from keysift.methods.nets.inference import Outputs
from keysift.methods.nets.leham_stems import StemReader
from keysift.methods.nets.neural import Neural
from keysift.methods.nets.sequences import Sequences
from keysift.methods.nets.word_readers import UNKNOWN

KOTLYAROVA = {"dim": 100, "vocabulary": 20_000, "freeze": False, "dropout": 0.0}
RECURRENT = KOTLYAROVA | {"units": 100, "max_words": 0}
HIERARCHICAL = RECURRENT | {"max_sentences": 0, "max_sentence_words": 0}
# Min names no embedding size, classifier or optimiser. These are LEAM's.
MIN = {"dim": 300, "r": 10, "units": 300, "dropout": 0.5, "batch_size": 100}


class LeHam(Neural):
    name, kind, network, reader_type = "leham", "attention", label_attention.LeHamNet, StemReader
    defaults = MIN | {
        "select": "adaptive",
        "h": 0.8,
        "m1": 25,
        "m2": 10,
        "list_size": 40,
        "language": "english",
    }
    takes_keywords, takes_vectors, selects = True, False, True
    reader: StemReader

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        return super()._parts(data) | {"label_list": torch.from_numpy(self.reader.label_list)}

    def _words_to_probe(self, data: TrainingSet) -> Array:
        """The label list, each stem as its commonest word."""
        numbers = super()._words_to_probe(data)
        ids = self._saved.part("reader").arrays["ids"][numbers]
        firsts = np.unique(ids, return_index=True)[1]
        return np.asarray(numbers[np.sort(firsts[np.isin(ids[firsts], self.reader.label_list)])])

    def sentence_attention(self, texts: Sequences, outputs: Outputs) -> Array:
        """Each selected sentence's share of the selection's beta."""
        betas = np.maximum(self.reader.level.betas(texts, self.options["m2"]), 1e-6)
        text = owners(texts.text_sentences)
        return np.asarray(betas / np.bincount(text, betas)[text])


class Leam(Neural):
    name, kind, network = "leam", "attention", label_attention.LeamNet
    defaults = KOTLYAROVA | MIN | {"label_loss": 1.0, "max_words": 0}
    net: label_attention.LeamNet

    @torch.no_grad()
    def _start(self, data: TrainingSet) -> None:
        """A label's vector starts at the mean of its name's words."""
        names = scan(encode([label if isinstance(label, str) else "" for label in data.labels]))
        words = self.reader(names)
        words = words.where((words.ids != UNKNOWN) & (names.kinds & KIND <= EMOJI))
        for label, ids in enumerate(np.split(words.ids, words.text_items[1:-1])):
            if len(ids):
                self.net.labels[label] = self.net.embedding.weight[ids].mean(0)


class Han(Neural):
    name, kind, network, defaults = "han", "attention", recurrent.HanNet, HIERARCHICAL | {"cell": "gru"}


class Hlstm(Neural):
    name, network, defaults, fixed = "hlstm", recurrent.HierarchicalRnn, HIERARCHICAL, {"cell": "lstm"}


class AttentionRnn(Neural):
    name, kind, network = "attention-rnn", "attention", recurrent.AttentionRnnNet
    defaults = RECURRENT | {"cell": "lstm"}


class BiLstm(Neural):
    name, network, defaults, fixed = "bilstm", recurrent.BiRnn, RECURRENT, {"cell": "lstm"}


class BiGru(Neural):
    name, network, defaults, fixed = "bigru", recurrent.BiRnn, RECURRENT, {"cell": "gru"}


class TextCnn(Neural):
    name, network = "textcnn", convolutional.TextCnnNet
    defaults = KOTLYAROVA | {"dim": 300, "widths": [3, 4, 5], "maps": 100, "channels": 1}
    defaults |= {"dropout": 0.5, "max_norm": 3.0, "max_words": 0}


class Cnn(Neural):
    name, network, fixed = "cnn", convolutional.CnnNet, {"max_words": convolutional.WORDS}
    defaults = KOTLYAROVA | {"maps": 128, "freeze": True}


class DeepCnn(Cnn):
    name, network = "deep-cnn", convolutional.DeepCnnNet
