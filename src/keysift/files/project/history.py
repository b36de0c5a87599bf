"""What a project's events add up to. Opening replays them, and each new one is applied in the same way."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from keysift.data.labels import Label
from keysift.files.project.categories import CATEGORY_EVENTS, CategoryTable
from keysift.files.project.store import StoredEvent

LABELLERS = ("person", "file", "llm")  # an earlier one's answer overrules a later one's


class StoredAnswer(NamedTuple):
    event: int
    place: int  # within the event
    time: str
    by: str
    model: str | None
    categories: tuple[int, ...] | None  # None for a skip, or for a label that has left the file
    quotes: tuple[tuple[int, int, str], ...]
    was_asked: bool  # the loop chose the text, and not a search


class FinalAnswer(NamedTuple):
    """The answer that counts for a text."""

    answer: StoredAnswer
    categories: tuple[int, ...] | None  # as they are today; None for a skip
    first: StoredAnswer  # its place among the answers is that of the text's first one


class ProjectHistory:
    def __init__(self, events: Iterable[StoredEvent]) -> None:
        self.settings: dict[str, Any] = {}
        self.requests: dict[str, StoredEvent] = {}
        self.tokens = [0, 0]  # in and out
        self.replies = 0  # an LLM's, usable or not
        self.failures: Counter[str] = Counter()
        self.gone: set[int] = set()  # the texts that the data lacked when it was last read
        self.edited: dict[int, int] = {}  # the event in which a text's words last changed
        self.exports: set[str] = set()  # the digests of the sheets that were written
        self.next_category = 0
        self._start()
        self._is_replaying = True
        for event in events:
            self.apply(event)
        self._is_replaying = False
        self._settle_all()

    def _start(self) -> None:
        self.categories = CategoryTable()
        self.answers: dict[int, list[StoredAnswer]] = {}
        self.verdicts: dict[int, FinalAnswer] = {}
        self.reopened: dict[int, StoredAnswer] = {}
        self.sizes: Counter[int] = Counter()  # by category, among the texts that the data has
        self.labellers: Counter[str] = Counter()  # likewise; "skipped" counts as one
        self.file_labels: dict[int, list[Label]] = {}  # as the data last spelt them
        self.curve: list[dict[str, Any]] = []
        self.undoable: list[StoredEvent] = []
        self._category_events: list[StoredEvent] = []

    def apply(self, event: StoredEvent) -> None:
        kind, body = event.kind, event.body
        if "request" in body:
            self.requests[body["request"]] = event
        if body.get("by") == "person":
            self.undoable.append(event)
        self.tokens = [sum(pair) for pair in zip(self.tokens, body.get("tokens", (0, 0)), strict=True)]
        self.replies += "tokens" in body
        if kind == "answers":
            self._add_answers(event)
        elif kind in CATEGORY_EVENTS:
            self._category_events.append(event)
            self.categories.apply(kind, body)
            self.next_category = max(self.next_category, max(self.categories.names) + 1)
            if kind not in ("add", "change"):
                self._settle_all()
        elif kind == "undo":
            self._undo(body["event"])
        elif kind == "settings":
            self.settings |= body
        elif kind == "data":
            self.gone = (self.gone - set(body["back"])) | set(body["gone"])
            self.edited |= dict.fromkeys(body["edited"], event.number)
            self._settle_all()
        elif kind == "accuracy":
            self.curve = [*(point for point in self.curve if point["answers"] < body["answers"]), body]
        elif kind == "failure":
            self.failures[body["kind"]] += 1
        elif kind == "export":
            self.exports.add(body["digest"])
        elif kind == "restart":
            self.settings.pop("keywords", None)
            self._start()
        else:
            raise ValueError(f"unknown kind of event: {kind}")

    def _add_answers(self, event: StoredEvent) -> None:
        by, model = event.body["by"], event.body.get("model")
        for place, entry in enumerate(event.body["answers"]):
            text, ids = entry["text"], entry["categories"]
            quotes = tuple(map(tuple, entry.get("quotes", ())))
            categories = None if ids is None else tuple(ids)
            self.answers.setdefault(text, []).append(
                StoredAnswer(event.number, place, event.time, by, model, categories, quotes, "asked" in entry)
            )
            if entry.get("cell") is not None:
                self.file_labels[text] = entry["cell"]
            elif "cell" in entry:
                self.file_labels.pop(text, None)
            self._settle(text)

    def _undo(self, number: int) -> None:
        event = self.undoable.pop()
        if event.number != number:
            raise ValueError("an undo that is out of order")
        if event.kind == "answers":
            for text in {entry["text"] for entry in event.body["answers"]}:
                self.answers[text] = [answer for answer in self.answers[text] if answer.event != number]
                self._settle(text)
            return
        self._category_events.remove(event)
        self.categories = CategoryTable()
        for earlier in self._category_events:
            self.categories.apply(earlier.kind, earlier.body)
        self._settle_all()

    def _settle_all(self) -> None:
        self.verdicts, self.reopened, self.sizes, self.labellers = {}, {}, Counter(), Counter()
        for text in () if self._is_replaying else self.answers:
            self._settle(text)

    def _settle(self, text: int) -> None:
        if self._is_replaying:
            return
        self._tally(text, -1)
        self.reopened.pop(text, None)
        found = self._verdict(self.answers[text])
        if isinstance(found, FinalAnswer):
            self.verdicts[text] = found
        else:
            self.verdicts.pop(text, None)
            if found is not None and text not in self.gone:
                self.reopened[text] = found
        self._tally(text, 1)

    def _tally(self, text: int, step: int) -> None:
        if text in self.verdicts and text not in self.gone:
            answer, categories, _ = self.verdicts[text]
            self.labellers["skipped" if categories is None else answer.by] += step
            for category in categories or ():
                self.sizes[category] += step

    def _verdict(self, answers: list[StoredAnswer]) -> FinalAnswer | StoredAnswer | None:
        """The verdict on a text, or else the answer that was reopened."""
        latest = {answer.by: answer for answer in answers}
        skip = reopened = None
        for answer in (latest[by] for by in LABELLERS if by in latest):
            if reopened and answer.event < reopened.event:  # it had been overruled, and stays so
                continue
            if answer.categories is None:
                skip = skip or (None if answer.by == "file" else answer)
            elif (categories := self.categories.resolved(answer.categories)) is not None:
                return FinalAnswer(answer, categories, answers[0])
            else:
                reopened = answer
        return FinalAnswer(skip, None, answers[0]) if skip else reopened
