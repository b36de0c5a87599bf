"""What makes any network a method: training, saving, prediction and evidence."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import Stemmer
import torch
from torch import nn

from keysift.core.arrays import Array, owners
from keysift.core.checks import one_of
from keysift.core.sections import DamagedError, Section, check_sound, is_moderate, require_numbers
from keysift.core.threads import Piece, Result
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.text.containers import encode
from keysift.data.text.scanner import Scan, scan
from keysift.data.text.vocabulary import NO_KEYWORD
from keysift.data.text.word_ids import are_widespread
from keysift.data.vectors.sources import VectorSource, reduced
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import Evidence, HeldOut, Kind, Method, MethodFit, TrainingSet, cut_notice
from keysift.methods.losses import scores_of
from keysift.methods.nets.checkpoint import Checkpoint, as_arrays
from keysift.methods.nets.inference import Outputs, gpu_memory, run_net, seed_torch, torch_threads
from keysift.methods.nets.net import Net
from keysift.methods.nets.occlusion import occlude
from keysift.methods.nets.sequences import LengthLimits, Sequences, join
from keysift.methods.nets.settings import SETTING_TYPES, TRAINING
from keysift.methods.nets.word_readers import Reader, WordReader, commonest, spellings

RANDOM_SPREAD, VECTOR_SPREAD = 0.1, 0.25
PROBED_WORDS, KEPT_KEYWORDS = 2000, 100
CHECKED_WORDS = 10
# Not with the others: a deep model reads those, and predicts without Stemmer.
_TYPES = SETTING_TYPES | {"language": one_of("none", *Stemmer.algorithms())}


def _device(wanted: str) -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise KeysiftError("device is 'cuda', but PyTorch sees no GPU. Leave the setting out to use the CPU.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class NeuralReading:
    method: "Neural"
    scan: Scan
    whole: Sequences
    texts: Sequences  # cut to the limits
    outputs: Outputs
    closely_read: None = None

    @property
    def logits(self) -> Array:
        return self.outputs.logits

    @property
    def cut(self) -> int:
        return int(np.count_nonzero(self.texts.lengths < self.whole.lengths))

    def _no_evidence(self) -> Evidence:
        return Evidence(np.zeros(len(self.scan.kinds)), np.zeros(len(self.scan.sentence_words) - 1))

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        texts, method, is_wanted = self.texts, self.method, labels >= 0

        def label_scores(logits: Array, rows: Array) -> Array:
            scores = scores_of(logits, method.multilabel, (np.arange(len(rows)), labels[rows]))
            return np.asarray(scores * scales[rows])

        if method.kind != "attention":
            return self._occluded(label_scores, is_wanted, with_words)._replace(is_selection=method.selects)
        words, sentences, _ = self._no_evidence()
        words[texts.words] = self.outputs.word_attention * is_wanted[owners(texts.text_items)]
        weights = method.sentence_attention(texts, self.outputs) * is_wanted[owners(texts.text_sentences)]
        sentences[texts.sentences[texts.sentence_items[:-1]]] = weights
        return Evidence(words, sentences, method.selects)

    def contrast(self, labels: Array, rivals: Array, scales: Array, with_words: bool) -> Evidence:
        """By occlusion for every network, since attention is the same whatever the label."""

        def gaps(logits: Array, rows: Array) -> Array:
            places = np.arange(len(rows))
            return np.asarray((logits[places, labels[rows]] - logits[places, rivals[rows]]) * scales[rows])

        return self._occluded(gaps, labels >= 0, with_words)

    def _occluded(
        self, measure: Callable[[Array, Array], Array], wanted: Array, with_words: bool
    ) -> Evidence:
        """`measure` scores some logits, given the text that each row of them came from."""

        def score(some: Sequences, rows: Array) -> Array:
            return measure(self.method.run(some).logits, rows)

        # Of the text as it was read: else dropping a sentence would bring in words from past the limit.
        before, evidence = measure(self.logits, np.arange(len(wanted))), self._no_evidence()
        occlude(self.texts, wanted, score, before, evidence, with_words)
        return evidence


class Neural(Method):
    """A subclass names its network and its defaults. The network gets the settings that it names."""

    name: ClassVar[str]
    kind: ClassVar[Kind] = "occlusion"
    network: ClassVar[type[Net]]
    reader_type: ClassVar[type[Reader]] = WordReader
    defaults: ClassVar[Mapping[str, Any]]
    fixed: ClassVar[Mapping[str, Any]] = {}  # what cannot be set
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]]
    takes_vectors = takes_checkpoint = True
    selects: ClassVar[bool] = False  # whether every sentence that it weighs is a key sentence

    def __init_subclass__(cls) -> None:
        cls.defaults = {**TRAINING, **cls.defaults}
        cls.setting_types = {name: _TYPES[name] for name in cls.defaults}

    def __init__(
        self, saved: Section, labels: int, multilabel: bool, data: TrainingSet | None = None
    ) -> None:
        """With `data`, the network is ready to be trained."""
        self.labels, self.multilabel, self._saved = labels, multilabel, saved
        self.options = {name: check(saved.values[name]) for name, check in self.setting_types.items()}
        self.options.update(self.fixed)
        self.limits = LengthLimits(*(self.options.get(name, 0) for name in LengthLimits._fields))
        self.reader = self.reader_type(saved.part("reader"), self.options)
        given = self.options | {"labels": labels} | self._parts(data)
        self.net = self.network(**{name: given[name] for name in inspect.signature(self.network).parameters})

    def _parts(self, data: TrainingSet | None) -> dict[str, Any]:
        """What the network takes besides its settings."""
        weights = RANDOM_SPREAD * torch.randn(self.reader.size, self.options["dim"])
        if data is None or data.vectors is None:
            return {"embedding": nn.Embedding.from_pretrained(weights, freeze=False)}
        words = spellings(data, commonest(data, self.options["vocabulary"]))
        pretrained = reduced(VectorSource(data.vectors).vectors(words), self.options["dim"])
        vectors = torch.from_numpy(VECTOR_SPREAD * pretrained)
        self.options["dim"] = vectors.shape[1]
        weights = weights[:, : vectors.shape[1]].clone()
        weights[1:] = torch.where(vectors.any(1, keepdim=True), vectors, weights[1:])
        return {"embedding": nn.Embedding.from_pretrained(weights, freeze=self.options["freeze"])}

    @classmethod
    @contextmanager
    def untrained(cls, data: TrainingSet, settings: Mapping[str, Any]) -> Iterator[Self]:
        """Train inside this: it seeds PyTorch, and leaves the caller's random numbers as they were."""
        chosen = {**cls.defaults, **settings}
        device = _device(chosen["device"])
        with torch_threads(data.threads), torch.random.fork_rng([device] if device.type == "cuda" else []):
            seed_torch(data.seed, device)
            data.progress("Preparing the network", 0, 1)
            saved = Section(chosen).with_part("reader", cls.reader_type.fit(data, chosen).arrays)
            method = cls(saved, data.targets.count, data.targets.multilabel, data)
            method._start(data)
            with gpu_memory():
                yield method

    def learn(self, data: TrainingSet, texts: Sequences, *identity: object) -> tuple[Section, HeldOut]:
        """Gives the settings and the reader to save. `identity` is what else a checkpoint must share."""
        from keysift.methods.nets.training_loop import Loop  # prediction needs none of training

        described = [self.name, self.options | {"device": ""}, data.identity(), *identity]
        loop = Loop(self.net.to(_device(self.options["device"])), texts, data, self.options)
        held_out = loop.run(Checkpoint(data.checkpoint, described))
        values = {name: self.options[name] for name in self.defaults}
        values["best_epoch"] = round(loop.counters.best_step / loop.epoch_steps, 2)
        return Section(values, self._saved.arrays), held_out

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        with cls.untrained(data, settings) as method:
            whole = join([method.reader(scanned) for scanned in data.texts.scans()])
            texts = whole.cut(method.limits)
            if cut := int(np.count_nonzero(texts.lengths < whole.lengths)):
                warn(cut_notice(cls.name, cut, len(texts)))
            saved, held_out = method.learn(data, texts)
            saved = Section(saved.values | {"texts_cut": cut, "top": method._probe(data)}, saved.arrays)
        return MethodFit(saved.with_part("net", as_arrays(method.net.state_dict())), held_out)

    def _start(self, data: TrainingSet) -> None:
        """Set the weights that start from the data."""

    def _words_to_probe(self, data: TrainingSet) -> Array:
        words = data.words
        is_shown = are_widespread(words.numbers, data.texts.text_words, data.copies, len(words.keys))
        is_shown &= data.texts.kinds[words.first_place] & KIND <= EMOJI
        is_shown &= data.vocabulary.flags & NO_KEYWORD == 0
        numbers = commonest(data, len(words.keys))
        return np.asarray(numbers[is_shown[numbers]])

    def _probe(self, data: TrainingSet) -> list[list[tuple[str, float]]]:
        """For each label, the words that raise its score most as a text by themselves."""
        words = spellings(data, self._words_to_probe(data)[:PROBED_WORDS])
        scores = scores_of(self.read(scan(encode(["", *words]))).logits, self.multilabel)
        gains = (scores[1:] - scores[0]).T
        tops = np.argsort(-gains, 1, "stable")[:, : min(KEPT_KEYWORDS, max(20, 10_000 // self.labels))]
        return [
            [(words[word], round(float(of_label[word]), 4)) for word in top if of_label[word] > 0]
            for of_label, top in zip(gains, tops, strict=True)
        ]

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        try:
            with torch.random.fork_rng([]):  # loading a model must not move the caller's random numbers
                method = cls(saved, labels, multilabel)
        except (DamagedError, ImportError):
            raise
        except Exception:  # PyTorch and transformers share no narrower type
            raise DamagedError("its settings describe no network") from None
        weights, state = saved.part("net"), {}
        for name, like in as_arrays(method.net.state_dict()).items():
            state[name] = torch.from_numpy(weights.array(name, like.dtype, *like.shape))
        method.net.load_state_dict(state)
        method.net.eval().requires_grad_(False)
        with gpu_memory():
            method.net.to(_device("cpu" if method.options["device"] == "cpu" else "auto"))
        method._check()
        return method

    def _check(self) -> None:
        """Settings and weights that are each sound may still not work together."""
        words = [word for top in self.keywords(3) for word, _ in top][:CHECKED_WORDS]
        texts = self.reader(scan(encode(["", f"It is so. {' '.join(words)}"]))).cut(self.limits)
        try:
            logits = run_net(self.net, texts, self.labels).logits
        except RuntimeError:
            raise DamagedError("its network does not run") from None
        check_sound(is_moderate(logits), "its network gives no numbers")

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self._saved.values.items() if name != "top"}

    def run_all(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int | None
    ) -> list[Result]:
        with torch_threads(threads):  # PyTorch shares out each piece itself
            return [work(piece) for piece in pieces]

    def run(self, texts: Sequences) -> Outputs:
        outputs = run_net(self.net, texts, self.labels)
        require_numbers(outputs.logits)
        return outputs

    def read(self, scan: Scan) -> NeuralReading:
        whole = self.reader(scan)
        texts = whole.cut(self.limits)
        return NeuralReading(self, scan, whole, texts, self.run(texts))

    def sentence_attention(self, texts: Sequences, outputs: Outputs) -> Array:
        if outputs.sentence_attention is not None:
            return outputs.sentence_attention
        return np.bincount(owners(texts.sentence_items), outputs.word_attention, texts.text_sentences[-1])

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        tops = self._saved.values["top"]
        return [[(str(word), float(weight)) for word, weight in top[:count]] for top in tops]
