"""Labels that come as indicators: a 0/1 matrix, lists of 0 and 1, or {label: 0 or 1}.

Files, Python and Spark all decide here what these mean.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, compress, pairwise
from typing import Any, Literal

import numpy as np

from keysift.core.arrays import offsets_of
from keysift.core.names import label_key
from keysift.core.phrasing import quoted
from keysift.data.text.containers import is_missing
from keysift.errors import KeysiftError, warn

COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
Shape = Literal["names", "matrix", "lists", "dicts"]
Where = Callable[[int], str]  # a row's place, for a message

# With the words that spreadsheets in other languages, and survey tools, write for a checkbox.
_YES = (
    "1,true,t,yes,y,x,✓,✔,checked,selected,ja,wahr,waar,oui,vrai,sí,si,sì,sim,verdadero,verdadeiro,vero,"
    "sant,sann,sand,tosi,tak,prawda,pravda,igaz,да,истина,是,はい"
)
_NO = (
    "0,false,f,no,n,unchecked,not selected,nein,nee,nej,falsch,onwaar,non,faux,não,falso,"
    "falskt,usann,falsk,epätosi,nie,fałsz,nepravda,hamis,нет,ложь,否,いいえ"
)
_INDICATORS: dict[str, bool | None] = {
    **dict.fromkeys(_YES.split(","), True),
    **dict.fromkeys(_NO.split(","), False),
    **dict.fromkeys("-\N{EN DASH}\N{EM DASH}"),  # a dash stands for an empty cell
}
_BITS = {"0", "1", "false", "true"}
_ADVICE = "Give 0 or 1 for each label, or give each row's labels by name."


class PlainLabels(list[Any]):
    """For each row a label, a list of labels, or None. Their shape is settled, and is not guessed again."""

    shape: Shape = "names"  # in which they came
    names: Sequence[Any] = ()  # the label that each indicator stood for
    has_zeros = False  # then a row with no label says so itself, and was not just left blank


def label_number(row: int) -> str:
    return f"Label {row + 1:,}"


def _is_blank(value: object) -> bool:
    return is_missing(value) or (isinstance(value, str) and not value.strip())


def indicator(value: object) -> bool | None:
    """Whether a cell says yes or no; None if it is blank. A KeyError for anything else."""
    if _is_blank(value):
        return None
    key = label_key(value)
    return _INDICATORS[key[0] if key[1:].rstrip("0") in (".", ",") else key]  # 1.00, 1,0


def from_indicators(
    cells: Iterable[Any],
    names: Sequence[Any] = (),
    where: Where = label_number,
    advice: str = _ADVICE,
    blank_is_unlabelled: bool | None = None,
) -> PlainLabels:
    """Each row's list of labels, from its dict, or from its list with an indicator for each of `names`.

    Without `names`, a label is the number of its place. By default a row of blanks is unlabelled if other
    rows spell out their zeros, or if none has a label.
    """
    labels, blank_rows = PlainLabels(), []
    labels.shape = "matrix"
    columns = dict.fromkeys(names)
    seen: dict[Any, bool | None] = {}

    def read(row: int, name: Any, value: Any) -> bool | None:
        try:
            seen[value] = indicator(value)
        except (KeyError, TypeError):
            raise KeysiftError(
                f"{where(row)}: {quoted(name)} has {quoted(value)}, which is neither 0 nor 1. {advice}"
            ) from None
        return seen[value]

    for row, cell in enumerate(cells):
        if isinstance(cell, Mapping):
            keys, values = cell.keys(), cell.values()
        elif isinstance(cell, COLLECTIONS):
            keys, values = names or range(len(cell)), cell  # type: ignore[assignment]
        elif _is_blank(cell):
            labels.append(None)
            continue
        else:
            raise KeysiftError(f"{where(row)}: found {quoted(cell)} among rows of 0 and 1. Use one form.")
        try:
            found = [seen[value] for value in values]
        except (KeyError, TypeError):
            found = [read(row, *pair) for pair in zip(keys, values, strict=False)]
        if not names:
            columns.update(dict.fromkeys(keys))
        if found and found.count(None) == len(found):
            blank_rows.append(row)
        labels.append(list(compress(keys, found)))
    labels.names, labels.has_zeros = list(columns), False in seen.values()
    if blank_is_unlabelled is None:
        blank_is_unlabelled = labels.has_zeros or True not in seen.values()
    if blank_is_unlabelled:
        for row in blank_rows:
            labels[row] = None
    return labels


def single_if_one_hot(labels: PlainLabels) -> PlainLabels:
    """Indicators with exactly one 1 in each row are a single-label task."""
    if all(row is None or len(row) == 1 for row in labels):
        labels[:] = [row and row[0] for row in labels]
    return labels


def is_multi_hot(cells: Sequence[Any], known: Collection[Any] = (), where: Where = label_number) -> bool:
    """Whether lists hold a 0 or 1 for each label. Lists of ids, such as [0, 1] beside [1], do not.

    `known` are the labels of the model that these rows are for, if there is one.
    """
    lists: dict[tuple[Any, ...], int] = {}  # each different list, with its first row
    for row, cell in enumerate(cells):
        if isinstance(cell, list | tuple | np.ndarray):
            if len(cell) and label_key(cell[0]) not in _BITS:
                return False
            try:
                lists.setdefault(tuple(cell), row)
            except TypeError:  # lists within lists, which are refused later
                return False
        elif not _is_blank(cell):
            return False
    lists.pop((), None)
    if not lists or not all(label_key(value) in _BITS for value in set(chain.from_iterable(lists))):
        return False
    first = next(iter(lists))
    odd = next((cell for cell in lists if len(cell) != len(first)), None)
    if odd is None:
        if any(len(set(cell)) < len(cell) for cell in lists):  # no list of ids names one twice
            return True
        # Only [0, 1] and [1, 0] are left. As ids, they would give every row the same two labels.
        return len(first) == 2 and len(lists) == 2 and len(known) <= 2
    if min(map(len, lists)) > 1:
        raise KeysiftError(
            f"{where(lists[odd])}: found a list of {len(odd)} zeros and ones, where the first has "
            f"{len(first)}. Give every multi-hot list one place for each label."
        )
    return False


def from_cells(
    cells: Sequence[Any], known: Collection[Any] = (), where: Where = label_number, advice: str = _ADVICE
) -> PlainLabels:
    """One cell a row, in any shape. Names and lists of names come back as they are."""
    kinds = set(map(type, cells))
    shape: Shape
    if any(issubclass(kind, Mapping) for kind in kinds):
        shape = "dicts"
        cells = [_as_dict(cell) for cell in cells]
    elif any(issubclass(kind, COLLECTIONS) for kind in kinds) and is_multi_hot(cells, known, where):
        shape = "lists"
    else:
        return PlainLabels(cells)
    labels = from_indicators(cells, (), where, advice)
    labels.shape = shape
    return single_if_one_hot(labels)


def _as_dict(cell: Any) -> Any:
    """Among dicts, a row may still name its labels."""
    if isinstance(cell, str) and not _is_blank(cell):
        return {cell: True}
    is_names = isinstance(cell, COLLECTIONS) and all(isinstance(item, str) for item in cell)
    return dict.fromkeys(cell, True) if is_names else cell


def is_table(values: object) -> bool:
    return getattr(values, "ndim", 1) == 2 or hasattr(values, "columns")


def from_matrix(table: Any) -> PlainLabels:
    """A NumPy or SciPy matrix, or a pandas, Polars or Arrow table, with a 0/1 column for each label."""
    headings = getattr(table, "column_names" if hasattr(type(table), "column_names") else "columns", None)
    matrix = table.tocsr() if hasattr(type(table), "tocsr") else np.asarray(table)
    if matrix.ndim != 2:
        raise KeysiftError(f"labels is of type {type(table).__name__}. Give a table that is in memory.")
    names = list(range(matrix.shape[1]) if headings is None else headings)
    is_dense = isinstance(matrix, np.ndarray)
    if is_dense and len(names) == 1:
        return from_cells(matrix[:, 0].tolist())
    values = np.asarray(matrix if is_dense else matrix.data)
    if values.dtype.kind in "biuf" and ((values == 0) | (values == 1)).all():
        rows, places = matrix.nonzero()
        found = [names[place] for place in places.tolist()]
        offsets = offsets_of(np.bincount(rows, minlength=matrix.shape[0])).tolist()
        labels = PlainLabels(found[start:end] for start, end in pairwise(offsets))
        labels.shape, labels.names, labels.has_zeros = "matrix", names, True
    else:
        cells = (row.tolist() if is_dense else row.toarray().ravel().tolist() for row in matrix)
        advice = "A table of labels has only 0 and 1. Give one column of labels, or a list for each row."
        labels = from_indicators(cells, names, advice=advice)
    return single_if_one_hot(labels)


def is_mostly_empty(empty_lists: int, rows: int) -> bool:
    """Then the empty lists may well stand for rows that nobody has labelled yet."""
    return 2 * empty_lists > rows


def warn_if_mostly_empty(empty_lists: int, rows: int) -> None:
    if is_mostly_empty(empty_lists, rows):
        warn(
            f"{empty_lists:,} of {rows:,} rows have an empty list, which means that no label applies. "
            "If they are not labelled yet, give None for them."
        )
