"""Single arguments and options that several commands share, and how their values are read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from keysift.apps.cli.flag_groups import flag


def input_path(metavar: str, help: str, *names: str) -> Any:
    """Typer is told to check no path: a missing file is bad data, with a message of our own."""
    return Option(*names, metavar=metavar, readable=False, help=help)


def data_argument(help: str) -> Any:
    return Argument(metavar="DATA", readable=False, help=help)


def output(metavar: str, help: str) -> Any:
    return Option("--output", "-o", metavar=metavar, help=help)


ModelPath = Annotated[
    Path, Argument(metavar="MODEL", readable=False, help="A model file from `keysift train`.")
]
LabelledData = Annotated[
    list[Path],
    data_argument("CSV, TSV, XLSX, JSONL, JSON, Parquet, fastText lines, or a folder of a folder per label."),
]
AnyData = Annotated[list[Path], data_argument("Any file that `train` reads, plain lines, or - for stdin.")]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", min=1, help="Threads to use.  [default: every core]")
]
Json = Annotated[bool, Option("--json", help="Print JSON; its keys are the names in Python.")]
JsonRows = Annotated[bool, Option("--json", help="Print JSONL on a terminal too.")]
WhyNot = Annotated[
    str | None,
    Option("--why-not", metavar="LABEL", help="Show what made the predicted label win over this one."),
]


def check_one_question(label: str | None, why_not: str | None) -> None:
    if label is not None and why_not is not None:
        raise BadParameter("--label is given too. Ask one of the two at a time.", param_hint="--why-not")


@dataclass(frozen=True)
class EvidenceFlags:
    """How much `predict` and `explain` show for each text."""

    top: int | None = flag("K", "Add the K likeliest labels.", min=1)
    sentences: str | None = flag("N|all", "Key sentences for each text.  [default: as many as it needs]")
    keywords: str | None = flag("N|all", "Keywords for each text.  [default: those that stand out]")

    def arguments(self) -> dict[str, Any]:
        """For `Model.explain`."""
        sentences, keywords = _count(self.sentences, "--sentences"), _count(self.keywords, "--keywords")
        return {"top": self.top, "sentences": sentences, "keywords": keywords}


def checkpoint_of(model_path: Path) -> Path:
    return Path(f"{model_path}.checkpoint")


def check_model_output(output: Path) -> None:
    """`-o *.csv` or a slip of the hand must not put a model in place of data."""
    from keysift.files.edit_guard import check_no_other_file
    from keysift.files.readers import is_table_name

    if is_table_name(output):
        raise BadParameter(
            f"{str(output)!r} is the name of a table. Give the model one like reviews.keysift.",
            param_hint="-o",
        )
    check_no_other_file(output)


def _count(value: str | None, option: str) -> int | Literal["all"] | None:
    if value is None:
        return None
    if value.lower() == "all":
        return "all"
    if not value.isdecimal():
        raise BadParameter(f"{value!r} is not a count. Give a whole number, or 'all'.", param_hint=option)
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
            raise BadParameter(f"write {value!r} as {form}.", param_hint=option)
        key, _, rest = map(str.strip, value.rpartition("="))
        _, first = found.setdefault(same(key), (key, rest))
        if first != rest:
            raise BadParameter(f"{key!r} is given both {first!r} and {rest!r}. Keep one.", param_hint=option)
    return dict(found.values())


def share(value: str, option: str) -> float:
    """Written as 0.9 or as 90%."""
    return number(value.removesuffix("%"), option) / (100 if value.endswith("%") else 1)


def number(value: str, option: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise BadParameter(f"{value!r} is not a number. Write it like 0.9.", param_hint=option) from None
