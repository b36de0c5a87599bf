"""Single arguments and options that several commands share, and how their values are read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from keysift.apps.cli.flag_groups import flag
from keysift.apps.cli.help_layout import EVIDENCE


def input_path(metavar: str, help: str, *names: str, section: str | None = None) -> Any:
    """Typer is told to check no path: a missing file is bad data, with a message of our own."""
    return Option(*names, metavar=metavar, readable=False, help=help, rich_help_panel=section)


def data_argument(help: str) -> Any:
    return Argument(metavar="DATA", readable=False, help=help)


def output(metavar: str, help: str) -> Any:
    return Option("--output", "-o", metavar=metavar, help=help)


def vectors_help(purpose: str, default: str = "MiniLM, downloaded once") -> str:
    return (
        f"The pretrained word vectors or sentence encoder {purpose}: a Hugging Face name or folder, "
        "or a GloVe or word2vec text file. With 'none', nothing is downloaded.  "
        f"[default: {default}]"
    )


ModelPath = Annotated[
    Path, Argument(metavar="MODEL", readable=False, help="A model file from `keysift train`.")
]
LabelledData = Annotated[
    list[Path],
    data_argument(
        "One or more files of labelled texts: CSV, TSV, a workbook, JSONL, JSON, Parquet, e-mail, "
        "RIS or fastText lines. A folder with a sub-folder or a file for each label works too."
    ),
]
AnyData = Annotated[
    list[Path],
    data_argument(
        "One or more files of texts, in any format that `train` reads or with one text a line. "
        "Give - to read lines from standard input."
    ),
]
Threads = Annotated[
    int | None,
    Option("--threads", metavar="N", min=1, help="How many threads to use.  [default: every core]"),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
JsonRows = Annotated[bool, Option("--json", help="Print JSONL, even on a terminal.")]


def check_one_question(label: str | None, why_not: str | None) -> None:
    if label is not None and why_not is not None:
        raise BadParameter("--label is given too. Ask one of the two at a time.", param_hint="--why-not")


@dataclass(frozen=True)
class EvidenceFlags:
    """How much `predict` and `explain` show for each text."""

    top: int | None = flag(
        "K", "Also give the K likeliest labels, with their probabilities.", min=1, section=EVIDENCE
    )
    sentences: str | None = flag(
        "N|all",
        "How many key sentences to give for each text.  [default: as many as it needs, at most 5]",
        section=EVIDENCE,
    )
    keywords: str | None = flag(
        "N|all",
        "How many keywords to give for each text. With 'all', words that speak against the label "
        "come too.  [default: those that stand out, at most 5]",
        section=EVIDENCE,
    )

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
