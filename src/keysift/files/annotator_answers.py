"""From nested label cells, such as the answers that Label Studio and Argilla keep, to each row's labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from keysift.core.phrasing import counted, listed, quoted
from keysift.data.text.chat_turns import chat_text, is_turn
from keysift.errors import KeysiftError, warn
from keysift.files.cells import cell_text, values_of
from keysift.files.dotted_paths import descend, flattened, parsed, paths_in, splits
from keysift.files.table import TableBatch

ANSWER_COLUMNS = ("annotations", "completions", "responses")
FLAT_ANSWERS = ".responses"  # Argilla's `topic.responses`, with `topic.responses.status` beside it
_KINDS_OF_LABEL = (
    "choices",
    "taxonomy",
    "rating",
)  # of Label Studio's results; spans and notes are no labels


class _Gathered(list[Any]):
    """Labels that are in a list only because the export has one. One alone is a single label."""


class AnnotatorAnswers:
    """Reads one file's batches. Answers that were not handed in are left out, and the others vote."""

    def __init__(self) -> None:
        self._questions: dict[str, None] = {}  # the path to each that has given a label
        self._has_answers = False
        self._undecided = 0

    def settled(self, batch: TableBatch, name: str) -> TableBatch:
        """The batch with a label or a list of them in each cell of `name`. Other cells stay as they are."""
        column, path = next((split for split in splits(name) if split[0] in batch.columns), (name, ""))
        cells = values_of(batch.column(column))
        if f"{column}.users" in batch.columns and column.endswith(FLAT_ANSWERS):
            cells = list(map(_unflattened, cells, values_of(batch.column(f"{column}.status"))))
        if column in ANSWER_COLUMNS and not any(_is_plain_list(parsed(cell)) for cell in cells):
            self._has_answers = True
        if column == "accept" and "single" in values_of(batch.column("config.choice_style")):  # Prodigy
            self._has_answers = True
        if not (path or self._has_answers or _any_nested(cells)):
            return batch
        labels = []
        for row, cell in enumerate(cells):
            labels.append(found := self._labels(cell, path, column))
            self._check(found, name, batch, row)
        return replace(batch, columns={**batch.columns, name: list(map(self._plain, labels))})

    def note(self, file_name: str) -> None:
        if self._undecided:
            warn(
                f"{file_name}: in {counted(self._undecided, 'row')} no label has more than half of the "
                "annotators' votes. Such a row is unlabelled."
            )

    def _labels(self, cell: Any, path: str, column: str) -> Any:
        value, rest = descend(cell, path)
        nested = _as_items(parsed(value))
        if _is_answers(nested):
            self._has_answers = True
            answers = [self._answer(answer, rest, column) for answer in _that_count(nested)]
            found = self._vote([answer for answer in answers if answer not in (None, "", [])])
        elif not rest and _is_scored_labels(nested):
            found = {item["label"]: item["value"] for item in nested}
        elif isinstance(nested, list) and (rest or any(isinstance(item, dict) for item in nested)):
            found = _Gathered(flattened(self._labels(item, rest, column) for item in nested))
            if len(found) == 1 and rest and isinstance(found[0], dict):  # {label: 0 or 1}
                found = found[0]
        elif isinstance(nested, dict):
            found = self._in_object(nested, column, otherwise=value)
        else:
            found = _Gathered(nested) if self._has_answers and isinstance(nested, list) else value
        if found not in (None, []) and isinstance(cell, dict) and cell.get("from_name"):
            self._questions[f"{column}.result.{cell['from_name']}"] = None
        return found

    def _answer(self, answer: dict[str, Any], path: str, column: str) -> Any:
        return self._labels(answer, path or ("result" if "result" in answer else "value"), column)

    def _in_object(self, value: dict[str, Any], column: str, otherwise: Any) -> Any:
        filled = {key: item for key, item in value.items() if item is not None}  # a struct has every key
        if "from_name" in filled:
            is_whole_text = isinstance(inner := filled.get("value"), dict) and inner.get("start") is None
            return _chosen(filled["value"]) if is_whole_text else None
        if is_turn(filled):  # the reply, in a file for tuning a chat model
            return chat_text([filled])
        if "result" in filled and _is_answers([value]):
            return self._labels([value], "", column)
        if len(filled) == 1 and not filled.keys().isdisjoint(_KINDS_OF_LABEL):
            return _chosen(filled) or None
        if self._has_answers and all(isinstance(parsed(item), list) for item in filled.values()):
            self._questions |= dict.fromkeys(f"{column}.{question}" for question in filled)
            return _Gathered(flattened(self._labels(item, "", column) for item in filled.values()))
        return otherwise

    def _vote(self, answers: list[Any]) -> Any:
        """The labels that more than half of the annotators chose."""
        if len(answers) < 2:
            return next(iter(answers), None)
        ballots = [{cell_text(label): label for label in flattened([answer])} for answer in answers]
        votes = Counter(key for ballot in ballots for key in ballot)
        labels = {key: label for ballot in ballots for key, label in ballot.items()}
        chosen = _Gathered(labels[key] for key, count in votes.items() if 2 * count > len(answers))
        self._undecided += not chosen
        return chosen

    def _check(self, found: Any, name: str, batch: TableBatch, row: int) -> None:
        if len(self._questions) > 1:
            problem, paths = "the answers to several questions", list(self._questions)
        elif isinstance(found, list | dict) and any(
            isinstance(item, list | dict) for item in (found.values() if isinstance(found, dict) else found)
        ):
            problem = f"{quoted(found)}, which is neither a label nor a list of labels"
            paths = list(dict(paths_in(found, name))) or [name]
        else:
            return
        raise KeysiftError(
            f"{batch.where(row)}: {quoted(name)} holds {problem}. "
            f"Pick a path with --label: {listed(paths, width=200)}."
        )

    def _plain(self, labels: Any) -> Any:
        if self._has_answers and labels == []:
            return None
        if isinstance(labels, _Gathered):
            return labels[0] if len(labels) == 1 else list(labels)
        return labels


def _any_nested(cells: Sequence[Any]) -> bool:
    """Whether any cell is an object or a list of them, or spells one. Quick for plain labels."""
    if set(map(type, cells)).isdisjoint((list, dict)):
        cells = list(set(cells))
    return any(
        cell.startswith(("{", "[{")) if type(cell) is str else type(cell) is dict or _starts_with_object(cell)
        for cell in cells
    )


def _starts_with_object(cell: Any) -> bool:
    return type(cell) is list and bool(cell) and type(cell[0]) is dict


def _is_plain_list(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and not _starts_with_object(cell)


def _is_answers(value: Any) -> bool:
    return _starts_with_object(value) and all(
        isinstance(item, dict)
        and (isinstance(item.get("result"), list) or {"value", "user_id"} <= item.keys())
        for item in value
    )


def _is_scored_labels(value: Any) -> bool:
    """As spaCy's JSON has them: [{"label": "billing", "value": 1.0}, ...]."""
    return _starts_with_object(value) and all(
        isinstance(item, dict) and item.keys() == {"label", "value"} and isinstance(item["label"], str)
        for item in value
    )


def _that_count(answers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    handed_in = [
        answer
        for answer in answers
        if not (answer.get("was_cancelled") or answer.get("skipped"))
        and answer.get("status") not in ("draft", "discarded")
    ]
    return [answer for answer in handed_in if answer.get("ground_truth")] or handed_in


def _chosen(value: dict[str, Any]) -> _Gathered:
    """The labels in the `value` of a Label Studio result. One of a taxonomy is named by its whole branch."""
    labels = flattened(value.get(kind) for kind in _KINDS_OF_LABEL)
    return _Gathered(" > ".join(map(str, one)) if isinstance(one, list) else one for one in labels)


def _as_items(value: Any) -> Any:
    """Hugging Face stores a list of answers as an object of lists."""
    if isinstance(value, dict) and all(isinstance(value.get(key), list) for key in ("value", "user_id")):
        return _unflattened(value["value"], value.get("status")) or None
    return value


def _unflattened(values: Any, statuses: Any) -> Any:
    if not isinstance(answers := parsed(values), list):
        return values
    pairs = zip_longest(answers, flattened([parsed(statuses)]))
    return [{"value": value, "user_id": None, "status": status} for value, status in pairs] or None
