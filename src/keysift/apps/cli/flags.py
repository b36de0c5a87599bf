"""Arguments and options that several commands share, and how their values are read."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.table import ReadOptions

_STRIPPABLE = ("headers", "quotes", "signatures")

# Typer is told to check no path: a missing file is bad data, with a message of our own.
ModelPath = Annotated[
    Path, Argument(metavar="MODEL", readable=False, help="A model file from `keysift train`.")
]
LabelledData = Annotated[
    list[Path],
    Argument(
        metavar="DATA",
        readable=False,
        help="CSV, TSV, XLSX, JSONL, JSON, Parquet, fastText lines, or a folder of a folder per label.",
    ),
]
TextColumns = Annotated[
    list[str] | None,
    Option("--text", metavar="COL", help="The column with the text. Repeat to join several."),
]
LabelColumn = Annotated[str | None, Option("--label", metavar="COL", help="The column with the label.")]
NoHeader = Annotated[
    bool, Option("--no-header", help="The first row is data; give columns by number, from 1.")
]
Encoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="Of the data's text files, such as cp1252 or utf-16.")
]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")
]
LabelSeparator = Annotated[
    str | None,
    Option("--label-separator", metavar="TEXT", help="Split each label cell here into several labels."),
]
LabelMap = Annotated[
    Path | None,
    Option(
        "--label-map", metavar="FILE", help="A table (from, to) that renames or merges; an empty 'to' drops."
    ),
]
GroupColumn = Annotated[
    str | None,
    Option("--group", metavar="COL", help="Keep rows with one value here (a product, a thread) in one fold."),
]
TimeColumn = Annotated[
    str | None, Option("--time", metavar="COL", help="Score on the latest rows, by this date or number.")
]
IgnoreWords = Annotated[
    Path | None, Option("--ignore-words", metavar="FILE", help="Hide these words from the model, one a line.")
]
IgnorePatterns = Annotated[
    list[str] | None,
    Option("--ignore-pattern", metavar="REGEX", help="Hide what matches from the model; may be repeated."),
]
Strip = Annotated[
    list[str] | None,
    Option("--strip", metavar="PARTS", help=f"Hide parts of mails: any of {','.join(_STRIPPABLE)}."),
]
KeywordsFile = Annotated[
    Path | None,
    Option(
        "--keywords",
        metavar="FILE",
        readable=False,
        help="The labels and their words: a table, or lines of 'label: word, two words'.",
    ),
]
Other = Annotated[
    str | None, Option("--other", metavar="LABEL", help="The label for texts that fit no other.")
]
NoLabels = Annotated[bool, Option("--no-labels", help="Read no labels, whatever columns the data has.")]
Vectors = Annotated[
    str | None,
    Option(
        "--vectors",
        metavar="NAME|PATH",
        help="Word vectors: a Hugging Face name or folder, a GloVe or word2vec text file, or none.  "
        "[default: MiniLM for sift with --keywords, else none]",
    ),
]
Seed = Annotated[
    int | None, Option("--seed", metavar="N", min=0, help="The same seed gives the same model.  [default: 0]")
]
Sentences = Annotated[
    str | None,
    Option(
        "--sentences", metavar="N|all", help="Key sentences for each text.  [default: as many as it needs]"
    ),
]
Keywords = Annotated[
    str | None,
    Option("--keywords", metavar="N|all", help="Keywords for each text.  [default: those that stand out]"),
]
Top = Annotated[int | None, Option("--top", metavar="K", min=1, help="Add the K likeliest labels.")]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", min=1, help="Threads to use.  [default: every core]")
]
Json = Annotated[bool, Option("--json", help="Print JSON; its keys are the names in Python.")]


def read_options(no_header: bool, encoding: str, sheet: str | None) -> "ReadOptions":
    from keysift.files.table import ReadOptions

    return ReadOptions(header=not no_header, encoding=encoding, sheet=sheet)


def label_source(
    text: list[str] | None, label: str | None, separator: str | None, label_map: Path | None
) -> "ColumnRoles":
    from keysift.files.column_roles import ColumnRoles
    from keysift.files.label_cells import read_label_map

    return ColumnRoles(
        text=text or [],
        label=label,
        label_separator=separator or None,
        label_map=read_label_map(label_map) if label_map else {},
    )


def checkpoint_of(model_path: Path) -> Path:
    return Path(f"{model_path}.checkpoint")


def check_model_output(output: Path) -> None:
    """`-o *.csv` or a slip of the hand must not put a model in place of data."""
    from keysift.files.edit_guard import check_no_other_file
    from keysift.files.readers import is_table_name

    if is_table_name(output):
        raise typer.BadParameter(
            f"{str(output)!r} is the name of a table. Give the model one like reviews.keysift.",
            param_hint="-o",
        )
    check_no_other_file(output)


def parts_to_strip(values: list[str]) -> list[str]:
    parts = [part.strip().lower() for value in values for part in value.split(",") if part.strip()]
    for part in parts:
        if part not in _STRIPPABLE:
            raise typer.BadParameter(
                f"{part!r} is not one of {', '.join(_STRIPPABLE)}.", param_hint="--strip"
            )
    return parts


def count(value: str, option: str) -> int | Literal["all"]:
    if value.lower() == "all":
        return "all"
    if not value.isdecimal():
        raise typer.BadParameter(
            f"{value!r} is not a count. Give a whole number, or 'all'.", param_hint=option
        )
    return int(value)


def underscored(name: str) -> str:
    return name.replace("-", "_")


def pairs(
    values: list[str], option: str, form: str, same: Callable[[str], str] = underscored
) -> dict[str, str]:
    """Values like KEY=VALUE, by key. Keys that `same` spells alike may not have different values."""
    found: dict[str, tuple[str, str]] = {}
    for value in values:
        if not all(value.rpartition("=")):
            raise typer.BadParameter(f"write {value!r} as {form}.", param_hint=option)
        key, _, rest = map(str.strip, value.rpartition("="))
        _, first = found.setdefault(same(key), (key, rest))
        if first != rest:
            raise typer.BadParameter(
                f"{key!r} is given both {first!r} and {rest!r}. Keep one.", param_hint=option
            )
    return dict(found.values())


def number(value: str, option: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise typer.BadParameter(
            f"{value!r} is not a number. Write it like 0.9.", param_hint=option
        ) from None
