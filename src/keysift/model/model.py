"""A trained model: everything that lies between a method's logits and the caller."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeGuard, TypeVar, overload

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.atomic import written_whole
from keysift.core.checks import checked, fraction, whole_number
from keysift.core.sections import Section
from keysift.core.threads import thread_count
from keysift.data.labels import Label, Targets, read_truth
from keysift.data.text.containers import Texts, as_texts, is_one_text
from keysift.data.text.scanner import Scan
from keysift.errors import KeysiftError, warn
from keysift.files.model_file import from_bytes, to_bytes
from keysift.methods.contract import Reading, cut_notice
from keysift.methods.sift.sift import Sift
from keysift.model.adjusting import adjusted, warn_of_shortfalls
from keysift.model.decision import Decider, TextVerdicts
from keysift.model.efforts import at_effort, curve
from keysift.model.explain.batch import BatchExplainer
from keysift.model.explain.explanation import Explanation, Explanations
from keysift.model.explain.one_text import OneTextExplainer, covers
from keysift.model.explain.request import request_for
from keysift.model.explain.selection import Count
from keysift.model.facts import Facts, as_json
from keysift.model.one_text import OneTextLabeller
from keysift.model.options import Options
from keysift.model.ranking import labels_to_rank, rankings
from keysift.model.report import Report

T = TypeVar("T")
Prediction = Label | list[Label]
LOGIT_BYTES = 8  # counted in the size of a chunk, so that its logits stay in the cache


def _is_bare(texts: object, threads: int | None) -> TypeGuard[str]:
    """Whether this is one string. That needs no threads, but a bad count is still refused."""
    return isinstance(texts, str) and (threads is None or thread_count(threads) > 0)


class Model:
    """A trained model, from `keysift.train` or `keysift.load`.

    `Model.predict` gives labels, and `Model.explain` adds the confidence, `unsure` and the evidence.

    A model never changes. It is safe across threads, and with sift across forks. It can be pickled, and the
    pickle opens in later versions. No result depends on the thread count or on the other texts of a call,
    except for rounding in the published networks.
    """

    __module__ = "keysift.model"  # the name that pickles hold

    def __init__(self, sections: dict[str, Section], _unused: object = None) -> None:
        """Pickles of 0.3.0 pass a second argument."""
        self._sections, self.facts = sections, Facts.restore(sections)
        self._labels, options = self.facts.labels, self.facts.options
        self.ignore_rules = options.ignore_rules()
        self._method = options.method_type.restore(sections["method"], len(self._labels), self.multilabel)
        self._fast_logits = self._method.fast_logits
        self._decider = Decider.restore(sections, len(self._labels), self.multilabel)
        self._calibration, self.vocabulary = self._decider.calibration, self._decider.vocabulary

    def __getstate__(self) -> bytes:
        return to_bytes(self._sections)

    def __setstate__(self, content: bytes) -> None:
        Model.__init__(self, from_bytes(content, "The pickled model"))

    def with_facts(self, facts: Facts) -> "Model":
        """Internal. Training learns the last facts from the finished model."""
        twin = object.__new__(Model)
        vars(twin).update(vars(self), facts=facts, _sections=self._sections | {"model": facts.saved()})
        return twin

    def __repr__(self) -> str:
        texts = self.facts.rows + self.facts.rows_guessed
        return f"<keysift.Model: {self.method}, {len(self._labels):,} labels, {texts:,} texts>"

    @property
    def labels(self) -> list[Label]:
        """The labels, sorted. This is the order of the columns of `Model.predict_proba`."""
        return list(self._labels)

    @property
    def multilabel(self) -> bool:
        """Whether a text may get any number of labels."""
        return self.facts.multilabel

    @property
    def method(self) -> str:
        """The name of the method, such as "sift"."""
        return self._method.name

    @property
    def is_fast(self) -> bool:
        """Internal. Whether a text takes microseconds, and not milliseconds."""
        return self._fast_logits is not None

    @property
    def options(self) -> dict[str, Any]:
        """The options of `keysift.train` that it was trained with, as a dict."""
        return as_json(asdict(self.facts.options))

    @property
    def settings(self) -> dict[str, Any]:
        """The method's settings, with those that training chose."""
        return copy.deepcopy(self._method.settings)

    @property
    def threshold(self) -> float | None:
        """The probability from which a multi-label model gives a label; None for any other model."""
        return self._calibration.threshold if self.multilabel else None

    @property
    def always_unsure(self) -> list[Label]:
        """The labels that are always unsure, since their held-out texts cannot show the wanted precision."""
        thresholds = self._decider.rules.thresholds.by_label
        return [label for label, least in zip(self._labels, thresholds, strict=True) if least > 1]

    @property
    def source(self) -> dict[str, Any]:
        """The dict that `keysift.train` was given as `source`. The command line keeps its columns here."""
        return copy.deepcopy(self.facts.source)

    @property
    def validation(self) -> Report | None:
        """The `keysift.Report` on held-out training rows, or None if too few rows were labelled."""
        return copy.deepcopy(self.facts.validation)

    @property
    def test(self) -> Report | None:
        """The `keysift.Report` on the `test` data that `keysift.train` was given, or None."""
        return copy.deepcopy(self.facts.test)

    def info(self, keywords: int = 20) -> dict[str, Any]:
        """Describe the model and how it was made.

        Args:
            keywords: How many keywords to list for each label.

        Returns:
            What `keysift info --json` prints, ready for `json.dumps`. `rows` counts the labelled rows that
            taught, `rows_guessed` the unlabelled ones, and `rows_marked` those with marked evidence.
            `teacher` names the encoder that guessed labels. `unsure_is_checked` says whether enough rows were
            labelled for `unsure` to keep its promise. `recall` has the promise for each wanted recall.
            `efforts` lists those of an embed or deep model, each with its scores and speed.

        Example:
            >>> model.info()["rows"]
            360
        """
        facts = self.facts
        return {
            "method": self.method,
            **facts.saved().values,
            "rows_marked": facts.rows_marked,  # a file leaves out a 0
            "settings": self.settings,
            "balance": self._calibration.balance,
            "threshold": self.threshold,
            "recall": [
                one._asdict() | {"label": self._labels[one.label]} for one in self._calibration.promises
            ],
            "validation": facts.validation and facts.validation.to_dict(),
            "test": facts.test and facts.test.to_dict(),
            "keywords": self.keywords(keywords),
            **({"efforts": efforts} if (efforts := curve(self._sections)) else {}),
        }

    def with_options(
        self,
        *,
        precision: float | None = None,
        recall: Mapping[Any, float] | None = None,
        balance: float | None = None,
        effort: float | None = None,
    ) -> "Model":
        """Make the model that training with other options would have given, with no new training.

        An option that is not given stays as it is. `Model.validation` is brought up to date, and `Model.test`
        is not carried over.

        Args:
            precision, balance: As for `keysift.train`.
            recall: As for `keysift.train`. It replaces all earlier recalls, so `{}` drops them.
            effort: As for `Model.with_effort`.

        Returns:
            A new model.

        Example:
            >>> stricter = model.with_options(precision=0.97, recall={"defect": 0.9})
            >>> stricter.options["precision"]
            0.97
        """
        model = (
            self if effort is None else Model(at_effort(self._sections, checked("effort", effort, fraction)))
        )
        values = {"precision": precision, "recall": recall, "balance": balance}
        if given := {name: value for name, value in values.items() if value is not None}:
            return Model(adjusted(model._sections, model.facts, given))
        if effort is not None:
            warn_of_shortfalls(model._calibration, model._labels)
        return model

    def with_effort(self, effort: float) -> "Model":
        """Trade an embed or deep model's speed against its accuracy, with no new training.

        Args:
            effort: About this share of the texts goes to the encoder: those that sift is least sure of. It
                must be one of those in `info()["efforts"]`.

        Returns:
            A new model.

        Example:
            >>> deep = keysift.load("deep.keysift")  # trained with method="deep"
            >>> deep.with_effort(0).explain("My parcel is late.").tier
            'sift'
        """
        return Model(at_effort(self._sections, checked("effort", effort, fraction)))

    def keywords(self, n: int = 20) -> dict[Label, list[tuple[str, float]]]:
        """List the phrases that speak most for each label.

        Args:
            n: How many for each label. sift keeps up to 1,000 for a label and about 10,000 in all, but at
                least 20 for each. Some methods list none.

        Returns:
            `{label: [(phrase, weight), ...]}`, the strongest first.

        Example:
            >>> model.keywords(2)["delivery"]
            [('delivery', ...), ('parcel', ...)]
        """
        return dict(zip(self._labels, self._method.keywords(checked("n", n, whole_number)), strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, whole or not at all. `keysift.load` reads it.

        Args:
            path: The file. One that exists is replaced.

        Example:
            >>> model.save("reviews.keysift")
        """
        with written_whole(Path(path)) as temporary:
            temporary.write_bytes(to_bytes(self._sections))

    def _read(self, texts: Texts, finish: Callable[[Scan, Reading], T], threads: int | None) -> list[T]:
        """Each chunk goes all the way on one thread, while its words are still in the cache."""
        cut = []

        def read_chunk(run: tuple[int, int]) -> T:
            scan = self._method.respell(self.ignore_rules.scan(texts.chunk(*run)))
            reading = self._method.read(scan)
            cut.append(reading.cut)
            return finish(scan, reading)

        results = self._method.run_all(read_chunk, texts.runs(len(self._labels)) or [(0, 0)], threads)
        if any(cut):
            warn(cut_notice(self.method, sum(cut), len(texts)))
        return results

    def _from_logits(self, texts: Texts, finish: Callable[[Array], T], threads: int | None) -> list[T]:
        logits_of, hide = self._fast_logits, self.ignore_rules.apply
        if logits_of is None:
            return self._read(texts, lambda _, reading: finish(reading.logits), threads)
        runs = texts.runs(LOGIT_BYTES * len(self._labels)) or [(0, 0)]
        return self._method.run_all(lambda run: finish(logits_of(hide(texts.chunk(*run)))), runs, threads)

    @cached_property
    def _labeller(self) -> OneTextLabeller | None:
        """The short way for a bare string, if this model has one."""
        if self.multilabel or not isinstance(self._method, Sift):
            return None
        return OneTextLabeller(self._method, self._calibration, self.ignore_rules)

    @cached_property
    def _explainer(self) -> OneTextExplainer | None:
        """Likewise."""
        if self.multilabel or not isinstance(self._method, Sift):
            return None
        given = self._decider, self.ignore_rules, self._labels, self._blank, self._bases
        return OneTextExplainer(self._method, *given)

    def _batch_explainer(self) -> BatchExplainer:
        """Not cached: it refers to the model, which would then be freed only by the garbage collector."""
        task = self._labels, self.multilabel, self._method.kind
        return BatchExplainer(self._read, self._decider, self._blank, self._bases, *task)

    def _names(self, logits: Array) -> list[Any]:
        labels = self._labels
        if not self._calibration.multilabel:
            return list(map(labels.__getitem__, self._calibration.single_labels(logits).tolist()))
        probabilities = self._calibration.probabilities(logits)
        predicted = self._calibration.decide(probabilities).likeliest_first(probabilities)
        names, offsets = [labels[number] for number in predicted.numbers.tolist()], predicted.offsets.tolist()
        return [names[offsets[row] : offsets[row + 1]] for row in range(len(predicted))]

    @overload
    def predict(self, texts: str, *, threads: int | None = None) -> Prediction: ...  # type: ignore[overload-overlap]

    @overload
    def predict(self, texts: Iterable[str | None], *, threads: int | None = None) -> list[Prediction]: ...

    def predict(self, texts: Any, *, threads: int | None = None) -> Any:
        """Give each text its likeliest label, unless a wanted `recall` leans to another.

        Args:
            texts: One string, or many as for `keysift.train`. A column that is backed by Arrow is read
                without making Python strings.
            threads: As for `keysift.train`.

        Returns:
            A list with a label for each text, or the label alone for one string. In place of each label, a
            multi-label model gives a list of them, the likeliest first.

        Example:
            >>> model.predict(["My parcel is late.", "I was charged twice."])
            ['delivery', 'billing']
        """
        if _is_bare(texts, threads) and (labeller := self._labeller):
            return self._labels[labeller.label(texts)]
        first, *others = self._from_logits(as_texts(texts), self._names, threads)
        for names in others:
            first += names
        return first[0] if is_one_text(texts) else first

    def predict_proba(self, texts: str | Iterable[str | None], *, threads: int | None = None) -> Array:
        """Give each text's calibrated probability of each label.

        Args:
            texts, threads: As for `Model.predict`.

        Returns:
            A float64 array with a row for each text, and columns in the order of `Model.labels`. For one
            string, its row alone.

        Example:
            >>> model.predict_proba(texts).shape
            (360, 4)
        """
        if _is_bare(texts, threads) and (labeller := self._labeller):
            return labeller.probabilities(texts)
        parts = self._from_logits(as_texts(texts), self._calibration.probabilities, threads)
        return parts[0][0] if is_one_text(texts) else np.concatenate(parts)

    @cached_property
    def _blank(self) -> Array:
        """The logits of an empty text."""
        (logits,) = self._read(as_texts(""), lambda _, reading: reading.logits, 1)
        return np.asarray(logits[0])

    @cached_property
    def _bases(self) -> Array:
        """The scores of an empty text."""
        return np.asarray(self._calibration.scores(self._blank[None])[0])

    @overload
    def explain(  # type: ignore[overload-overlap]
        self,
        texts: str,
        *,
        sentences: Count | None = ...,
        keywords: Count | None = ...,
        label: Label | None = ...,
        why_not: Label | None = ...,
        top: int | None = ...,
        against: bool = ...,
        threads: int | None = ...,
    ) -> Explanation: ...

    @overload
    def explain(
        self,
        texts: Iterable[str | None],
        *,
        sentences: Count | None = ...,
        keywords: Count | None = ...,
        label: Label | None = ...,
        why_not: Label | None = ...,
        top: int | None = ...,
        against: bool = ...,
        threads: int | None = ...,
    ) -> Explanations: ...

    def explain(
        self,
        texts: Any,
        *,
        sentences: Count | None = None,
        keywords: Count | None = None,
        label: Label | None = None,
        why_not: Label | None = None,
        top: int | None = None,
        against: bool = False,
        threads: int | None = None,
    ) -> Explanation | Explanations:
        """Give each text its label, with the key sentences and keywords behind it.

        Keywords do not overlap, and a repeated one is listed once. Boilerplate, links and small words are
        passed over, except with "all".

        Args:
            texts, threads: As for `Model.predict`.
            sentences: How many key sentences, as far as they speak for the label. By default, the fewest that
                carry half of the weight for the label, and at most 5. "all" gives every sentence, those
                against the label too.
            keywords: How many keywords, likewise. By default, those with at least a sixth of the strongest
                word's weight, and at most 5. "all" gives every word and mark by itself.
            label: Explain this label, and not the predicted one. The result is `unsure` if the label was not
                predicted.
            why_not: Explain what made the predicted label win over this one, or over the runner-up if this
                one won. A weight above 0 is then for the winner, and one below 0 for its rival. The labels of
                a multi-label model do not compete, so there it is the same as `label` with `against`.
            top: Add this many of the likeliest labels, with their probabilities.
            against: Add the strongest spans that speak against the label. They come last, with weights below
                0.

        Returns:
            `keysift.Explanations`, or a `keysift.Explanation` for one string.

        Example:
            >>> found = model.explain("Good morning. The courier lost my parcel.")
            >>> found.label, found.sentences[0].text
            ('delivery', 'The courier lost my parcel.')
            >>> model.explain("The courier lost my parcel.", why_not="billing").rival
            'billing'
        """
        request = request_for(
            self._labels, self.facts.multilabel, sentences, keywords, label, top, against, why_not
        )
        if _is_bare(texts, threads) and covers(request) and (explainer := self._explainer):
            return explainer.explanation(texts, request)
        explanations = self._batch_explainer().explain(request, threads, as_texts(texts))
        return explanations[0] if is_one_text(texts) else explanations

    def rows_one_by_one(
        self,
        texts: list[str | None],
        sentences: Count | None,
        keywords: Count | None,
        label: Label | None,
        why_not: Label | None,
        top: int | None,
    ) -> list[dict[str, Any]] | None:
        """Internal. `explain(texts).to_rows()` with no fixed cost, or None if there is no such way."""
        request = request_for(
            self._labels, self.facts.multilabel, sentences, keywords, label, top, False, why_not
        )
        if covers(request) and (explainer := self._explainer):
            return [explainer.row(text or "", request) for text in texts]
        return None

    def explained_with_label(
        self,
        texts: Iterable[str | None],
        label: Label | None,
        threads: int | None,
        why_not: Label | None = None,
        **options: Any,
    ) -> tuple[Explanations, Explanations | None]:
        """Internal. From one reading, plain `explain` and that with `label` or `why_not`."""
        request = partial(request_for, self._labels, self.multilabel, **options)
        requests = [request()]
        if label is not None or why_not is not None:
            requests.append(request(label=label, why_not=why_not))
        found, *about = self._batch_explainer().explain_each(requests, threads, as_texts(texts))
        return found, about[0] if about else None

    def evaluate(
        self, texts: Iterable[str | None], labels: Iterable[Any], *, threads: int | None = None
    ) -> Report:
        """Score the model on labelled texts. `keysift.evaluate` also gives the rows behind the scores.

        Args:
            texts, threads: As for `keysift.train`.
            labels: As for `keysift.train`. Rows without a label are left out. A row whose label the model
                does not know counts as wrong.

        Returns:
            A `keysift.Report`.

        Example:
            >>> model.evaluate(["It came late.", "I was charged twice."], ["delivery", "praise"]).accuracy
            0.5
        """
        given = as_texts(texts)
        rows, truth, unknown = read_truth(labels, len(given), self._labels, self.multilabel)
        return self.scored(given.take(rows), truth, unknown, threads)[0]

    def scored(
        self, texts: Texts, truth: Targets, unknown: list[Label], threads: int | None
    ) -> tuple[Report, TextVerdicts]:
        """Internal. The report, and the verdicts behind it."""
        ranked, labels = labels_to_rank(truth, len(self._labels)), [*self._labels, *unknown]
        said = self._verdicts(texts, ranked, threads)
        report = Report.of(truth, said.predicted, said.label_confidences, said.reasons != 0, labels)
        return replace(report, rankings=rankings(truth, ranked, said.scores, labels)), said

    def verdicts(self, texts: Texts, threads: int | None) -> tuple[Targets, Array, Array]:
        """Internal. The predicted labels, their confidences, and which texts are unsure."""
        said = self._verdicts(texts, np.zeros(0, np.int64), threads)
        return said.predicted, said.label_confidences, said.reasons != 0

    def _verdicts(self, texts: Texts, labels: Array, threads: int | None) -> TextVerdicts:
        """`labels` are those to give scores for."""
        blank = self._blank

        def outcome(scan: Scan, reading: Reading) -> tuple[Array, ...]:
            verdict = self._decider(scan, reading.logits, blank)
            predicted, scores = verdict.predicted, verdict.probabilities[:, labels]
            of_labels = verdict.confidences
            of_texts = verdict.probabilities.max(1) if self.multilabel else of_labels
            return np.diff(predicted.offsets), predicted.numbers, of_labels, of_texts, verdict.reasons, scores

        parts = self._read(texts, outcome, threads)
        counts, numbers, *others = map(np.concatenate, zip(*parts, strict=True))
        predicted = Targets(offsets_of(counts), numbers, len(self._labels), self.multilabel)
        return TextVerdicts(predicted, *others)


def checked_model(model: object, name: str = "model") -> Model:
    if not isinstance(model, Model):
        raise KeysiftError(
            f"{name} is of type {type(model).__name__}. Give a model, as `keysift.load` returns it."
        )
    return model


def options_like(model: Model | None, given: Mapping[str, Any]) -> Options:
    """The options for a training: those `given`, and the rest as in `model`."""
    like = None if model is None else checked_model(model, "like").facts.options
    return Options.of(given, like).checked_for_method()
