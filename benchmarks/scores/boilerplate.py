"""GitHub issues: what a title is worth, and how often a line of the issue form is the top sentence."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

import keysift
from benchmarks.bench import Bench
from benchmarks.markdown import Row, percent

ISSUES = "nlbse24_issues"
FORM_TEXTS = 15  # a sentence of so many training texts is taken for a line of a form


def _sentences(text: str) -> set[str]:
    return {text[start:end] for start, end in keysift.sentences(text)}


def issue_rows(bench: Bench) -> Iterator[Row]:
    for name in bench.among([ISSUES]):
        train, test = bench.data.train_and_test(name)
        holders = Counter(sentence for text in train.texts for sentence in _sentences(text))
        for recipe, settings in (("topic", {"recipe": "topic"}), ("the default", {})):
            model = keysift.train(*train, settings=settings)
            tops = [one.sentences[0].text if one.sentences else "" for one in model.explain(test.texts)]
            yield {
                "recipe": recipe,
                "macro-F1": percent(model.evaluate(*test).macro_f1),
                "macro-F1, a model for each project": percent(fmean(_by_project(bench, settings))),
                "top sentence is of the form": percent(fmean(holders[top] >= FORM_TEXTS for top in tops)),
            }


def _by_project(bench: Bench, settings: dict[str, str]) -> Iterator[float]:
    train, test = bench.data.train_and_test(ISSUES)
    of_train, of_test = ([row["repo"] for row in bench.data.rows(ISSUES, part)] for part in ("train", "test"))
    for project in sorted(set(of_train)):
        own_train = train.take(row for row, name in enumerate(of_train) if name == project)
        own_test = test.take(row for row, name in enumerate(of_test) if name == project)
        yield keysift.train(*own_train, settings=settings).evaluate(*own_test).macro_f1
