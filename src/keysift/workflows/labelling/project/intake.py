"""Match today's rows with the texts and labels that a project has stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from keysift.core.arrays import Array
from keysift.core.names import label_key
from keysift.core.phrasing import counted
from keysift.data.labels import Label, RowLabels
from keysift.files.project.history import ProjectHistory
from keysift.files.project.store import NewEvent, StoredText, encoded
from keysift.workflows.labelling.project.text_edits import mended_texts, without_layout


@dataclass(frozen=True)
class GivenRows:
    texts: list[str]
    labels: list[RowLabels | None] | None
    has_lists: bool  # of labels
    llm_rows: Sequence[int] = ()  # those whose labels are an LLM's


@dataclass(frozen=True)
class TakenTexts:
    texts: list[str]  # by number
    numbers: dict[str, int]  # by each spelling that the rows have
    rows: Array  # (rows,) each row's text, or -1 for an empty row
    copies: Array  # (texts,)
    random_order: Array
    to_store: list[StoredText]
    events: list[NewEvent]
    notices: list[str]
    is_unrelated: bool  # the project has texts, and the rows have none of them


def take_in_texts(
    stored: Sequence[StoredText], history: ProjectHistory, rows: Sequence[str], seed: int
) -> TakenTexts:
    latest = {text.number: text for text in stored}
    texts = [latest[number].content for number in range(len(latest))]
    keys = [latest[number].random_key for number in range(len(latest))]
    known, count = {text: number for number, text in enumerate(texts)}, len(texts)
    distinct = [text for text in dict.fromkeys(rows) if text and not text.isspace()]
    numbers = {text: known[text] for text in distinct if text in known}
    missing = set(range(count)) - set(numbers.values())
    respelt, mended = _recognised(texts, missing, history, [text for text in distinct if text not in known])
    to_store = []
    for text, number in (respelt | mended).items():
        numbers[text] = number
        if number in missing:  # otherwise only some of its copies were changed
            missing.remove(number)
            texts[number] = text
            to_store.append(StoredText(number, keys[number], text))
    salt = f"{seed}:".encode()
    for text in distinct:
        if text not in numbers:
            numbers[text] = len(texts)
            keys.append(int.from_bytes(blake2b(salt + encoded(text), digest_size=8).digest(), signed=True))
            to_store.append(StoredText(len(texts), keys[-1], text))
            texts.append(text)
    row_texts = np.array([numbers.get(text, -1) for text in rows], np.int64)
    copies = np.bincount(row_texts[row_texts >= 0], minlength=len(texts))
    gone, back = sorted(missing - history.gone), sorted(history.gone - missing)
    events: list[NewEvent] = []
    if gone or back or mended:
        events.append(("data", {"gone": gone, "back": back, "edited": sorted(mended.values())}))
    notices = []
    if count and (added := int(copies[count:].sum() + copies[back].sum())):
        notices.append(f"Took in {counted(added, 'new row')}.")
    if gone:
        notices.append(
            f"Left out {counted(len(gone), 'text')} that the data no longer has. Answers are kept."
        )
    if mended:
        notices.append(
            f"Kept the answers to {counted(len(mended), 'text')} with small edits. Please check them."
        )
    order = np.argsort(np.array(keys, np.int64), kind="stable")
    is_unrelated = 0 < count == len(missing)
    return TakenTexts(texts, numbers, row_texts, copies, order, to_store, events, notices, is_unrelated)


def _recognised(
    texts: list[str], missing: set[int], history: ProjectHistory, new: list[str]
) -> tuple[dict[str, int], dict[str, int]]:
    """The new texts that are old ones with other spaces, and answered ones with typos mended."""
    if not texts or not new:
        return {}, {}
    plain = {without_layout(texts[number]): number for number in (*history.answers, *sorted(missing))}
    respelt = {text: plain[key] for text in new if (key := without_layout(text)) in plain}
    # The data itself has the labels of those that only it answered.
    lost = {
        number: texts[number]
        for number in sorted(missing - set(respelt.values()) - history.gone)
        if any(answer.by != "file" for answer in history.answers.get(number, ()))
    }
    return respelt, mended_texts(lost, [text for text in new if text not in respelt])


def changed_labels(
    history: ProjectHistory, rows: Array, labels: Sequence[RowLabels | None]
) -> tuple[dict[int, list[Label] | None], int]:
    """The texts whose labels in the data are not as last read, and how many have copies that tie."""
    given = defaultdict(list)
    for text, row_labels in zip(rows.tolist(), labels, strict=True):
        if text >= 0 and row_labels is not None:
            given[text].append(row_labels)
    today = {text: _commonest(copies) for text, copies in given.items()}
    cleared = {text: None for text in history.file_labels if text not in history.gone}
    changed = {
        text: cell for text, cell in (cleared | today).items() if cell != history.file_labels.get(text)
    }
    return changed, sum(cell is None for cell in today.values())


def _commonest(copies: list[RowLabels]) -> list[Label] | None:
    if len(copies) == 1:
        return list(copies[0])
    keys = [frozenset(map(label_key, labels)) for labels in copies]
    (first, most), *rest = Counter(keys).most_common(2)
    return None if rest and rest[0][1] == most else list(copies[keys.index(first)])
