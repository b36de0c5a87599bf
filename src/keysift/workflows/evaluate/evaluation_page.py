"""The evaluation report: scores, plots, and a confusion matrix whose cells open their texts."""

from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.phrasing import counted
from keysift.data.labels import Label
from keysift.files.html.highlight import labels_of, named
from keysift.files.html.page import render_page
from keysift.model.explain.to_html import EXPLAINED_AT_ONCE, Cards
from keysift.model.model import Prediction
from keysift.model.unsure import REASONS
from keysift.workflows.evaluate.changes import verdict
from keysift.workflows.evaluate.coverage import coverage
from keysift.workflows.evaluate.evaluation import Cell, Evaluation, ScoredRows
from keysift.workflows.evaluate.evaluation_plots import plots, reading_plot

MOST_IN_MATRIX, MOST_MISTAKES, MOST_SCORED = 20, 30, 500
MOST_READING_CURVES = 4
MOST_CUTS = 10_000  # up to this many texts, the page can cut between any two
_MISTAKES_PER_RIGHT = 3  # texts shown, where the page cannot hold all


class Group(NamedTuple):
    """Texts that the page can filter by."""

    key: str
    name: str
    places: list[int]  # among the labelled rows


def _cell_group(cell: Cell, places: list[int], names: list[str]) -> Group:
    actual, predicted = ("" if number is None else names[number] for number in cell)
    if cell[0] is None:
        name = f"{predicted}, given as an extra label"
    elif cell[1] is None:
        name = f"{actual}, missed"
    else:
        name = f"{actual}, rightly" if cell[0] == cell[1] else f"{actual}, taken for {predicted}"
    return Group("cell{}-{}".format(*cell), name, places)


def _label_groups(cells: dict[Cell, list[int]], numbers: list[int], names: list[str]) -> dict[int, Group]:
    """For those of these labels that have mistakes: the texts that missed each, or got it wrongly."""
    places: dict[int | None, set[int]] = defaultdict(set)
    for (actual, predicted), inside in cells.items():
        if actual != predicted:
            places[actual].update(inside)
            places[predicted].update(inside)
    return {
        number: Group(f"label{number}", f"{names[number]}: all mistakes", sorted(places[number]))
        for number in sorted(numbers)
        if number in places
    }


def _label_facts(actual: Prediction, predicted: Prediction) -> list[tuple[str, str]]:
    """The right answer, and of several labels those that differ."""
    wanted, given = labels_of(actual), labels_of(predicted)
    differences = {
        "missed": [label for label in wanted if label not in given],
        "extra": [label for label in given if label not in wanted],
    }
    facts = [("✗ actual" if any(differences.values()) else "✓ actual", named(actual))]
    if isinstance(actual, list):
        facts += [(name, named(labels)) for name, labels in differences.items() if labels]
    return facts


def _steps(scored: ScoredRows) -> list[tuple[float, int, int]]:
    """For the page's script: each cut, the texts that it keeps, and how many of them are right."""
    steps = []
    for point in coverage(scored.confidences, scored.is_right, MOST_CUTS):
        kept = round(point.share * len(scored.rows))
        steps.append((point.confidence, kept, round(point.accuracy * kept)))
    return steps


def _outcome_groups(evaluation: Evaluation) -> dict[str, Group]:
    scored, changes = evaluation.scored, evaluation.changes
    groups = {"wrong": Group("wrong", "Mistakes", np.flatnonzero(~scored.is_right).tolist())}
    for outcome in ("fixed", "broken", "still wrong"):
        if rows := [one.row for one in changes.changed if one.outcome == outcome] if changes else []:
            places = np.searchsorted(scored.rows, rows).tolist()
            groups[outcome] = Group(outcome.replace(" ", "-"), f"Changed: {outcome}", places)
    return groups


def _in_matrix(cells: dict[Cell, Group], labels: int) -> list[int | None]:
    """All labels, or those in the most mistakes; then None, if some cell has no label on one side."""
    mistakes: Counter[int | None] = Counter()
    for (actual, predicted), group in cells.items():
        if actual != predicted:
            mistakes.update(dict.fromkeys((actual, predicted), len(group.places)))
    kept = sorted(range(labels), key=lambda number: -mistakes[number])[:MOST_IN_MATRIX]
    return [*sorted(kept), None] if None in mistakes else [*sorted(kept)]


def _fair_order(groups: list[Group], is_right: Array) -> Array:
    """The groups take turns, so that a page with room for only some texts has some of every group."""
    turns = np.full(len(is_right), len(is_right))
    for group in groups:
        turns[group.places] = np.minimum(turns[group.places], np.arange(len(group.places)))
    return np.argsort(turns * np.where(is_right, _MISTAKES_PER_RIGHT, 1), kind="stable")


def _cards(evaluation: Evaluation, groups: list[Group]) -> Cards:
    scored, labels, cards = evaluation.scored, list(evaluation.report.per_label), Cards()
    changes = {one.row: one for one in evaluation.changes.changed} if evaluation.changes else {}
    keys = defaultdict(list)
    for group in groups:
        for place in group.places:
            keys[place].append(group.key)
    order = _fair_order(groups, scored.is_right).tolist()
    for start in range(0, len(order), EXPLAINED_AT_ONCE):
        places = order[start : start + EXPLAINED_AT_ONCE]
        rows = scored.rows[places].tolist()
        found = scored.model.explain(scored.texts.take(np.array(rows)), against=True, threads=scored.threads)
        actuals, predictions = (
            targets.take(np.array(places)).named(labels) for targets in (scored.truth, scored.predicted)
        )
        all_facts = map(_label_facts, actuals, predictions)
        for place, row, facts, explanation in zip(places, rows, all_facts, found, strict=True):
            if row in changes:
                facts += [("old model", named(changes[row].old)), ("change", changes[row].outcome)]
            cards.add(row, explanation, keys[place], facts)
            if cards.is_full:
                return cards
    return cards


def _to_plot(evaluation: Evaluation) -> list[Label]:
    """The labels that have a wanted recall, then the rarest. A label of most texts is no one's to find."""
    report, model = evaluation.report, evaluation.scored.model
    sizes = {label: report.per_label[label].support for label in report.rankings}
    wanted = [one["label"] for one in model.info(0)["recall"] if one["label"] in sizes]
    rare = sorted((label for label in sizes if sizes[label] <= report.rows / 2), key=sizes.__getitem__)
    return list(dict.fromkeys(wanted + rare))[:MOST_READING_CURVES]


def render_evaluation(evaluation: Evaluation, model_name: str, data_name: str, old_name: str) -> str:
    report, changes, scored = evaluation.report, evaluation.changes, evaluation.scored
    labels, scores = list(report.per_label), list(report.per_label.values())
    names = list(map(str, labels))
    commonest = sorted(range(len(names)), key=lambda number: -scores[number].support)[:MOST_SCORED]
    by_label = _label_groups(evaluation.cells, commonest, names)
    by_size = sorted(evaluation.cells.items(), key=lambda item: -len(item[1]))
    cells = {cell: _cell_group(cell, places, names) for cell, places in by_size}
    in_matrix, outcomes = _in_matrix(cells, len(report.per_label)), _outcome_groups(evaluation)
    is_whole = len(report.per_label) <= MOST_IN_MATRIX
    mistakes = [] if is_whole else [cell for cell in cells if cell[0] != cell[1]][:MOST_MISTAKES]
    cells = {cell: group for cell, group in cells.items() if cell in mistakes or set(cell) <= set(in_matrix)}
    filters = {"Outcome": outcomes.values(), "By label": by_label.values(), "By confusion": cells.values()}
    return render_page(
        "evaluation.html",
        report=report,
        model_name=model_name,
        model_facts=f"{scored.model.method}, trained on {counted(scored.model.facts.rows, 'labelled text')}",
        data_name=data_name,
        old_name=old_name,
        multilabel=scored.model.multilabel,
        reasons=Counter(REASONS[reason] for reason in scored.reasons[scored.reasons != 0].tolist()),
        steps=_steps(scored),
        changes=changes,
        verdict=changes and verdict(changes),
        plots=plots(report, evaluation.coverage),
        curves=[(label, reading_plot(report.rankings[label])) for label in _to_plot(evaluation)],
        coverage=evaluation.coverage,
        scores=[(labels[number], scores[number], by_label.get(number)) for number in commonest],
        names=names,
        in_matrix=in_matrix,
        cells=cells,
        mistakes=mistakes,
        outcomes=outcomes,
        filters=filters,
        cards=_cards(evaluation, list(chain.from_iterable(filters.values()))),
    )
