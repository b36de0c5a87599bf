"""The options that shape a model. Each field has the name of an argument of `keysift.train`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.flag_groups import Only
from keysift.core.names import label_key

_STRIPPABLE = ("headers", "quotes", "signatures")
_TRAIN = Only("train")


@dataclass(frozen=True)
class TrainingFlags:
    """A field reaches train, audit, compare and keywords, unless it is marked `Only`."""

    class_weight: Annotated[
        list[str] | None,
        Option(metavar="balanced|LABEL=N", help="How much each label's rows count; repeat for each label."),
        _TRAIN,
    ] = None
    balance: Annotated[
        float | None,
        flags.fraction("Lean toward rare labels.  [default: 0 or 0.5, whichever is better]"),
        _TRAIN,
    ] = None
    precision: Annotated[
        float | None,
        flags.fraction("How often answers not marked unsure must be right.  [default: 0.9]"),
        _TRAIN,
    ] = None
    ignore_words: Annotated[
        Path | None, Option(metavar="FILE", help="Hide these words from the model, one a line.")
    ] = None
    ignore_patterns: Annotated[
        list[str] | None,
        Option(
            "--ignore-pattern", metavar="REGEX", help="Hide what matches from the model; may be repeated."
        ),
    ] = None
    strip: Annotated[
        list[str] | None,
        Option(metavar="PARTS", help=f"Hide parts of mails: any of {','.join(_STRIPPABLE)}."),
    ] = None
    like: Annotated[
        Path | None, flags.input_path("MODEL", "Take columns and settings from this model."), _TRAIN
    ] = None
    method: Annotated[str | None, Option(metavar="NAME", help="The method.  [default: sift]"), _TRAIN] = None
    keywords: Annotated[
        Path | None,
        flags.input_path(
            "FILE", "The labels and their words: a table, or lines of 'label: word, two words'."
        ),
        Only("train", "compare"),
    ] = None
    other: Annotated[
        str | None,
        Option(metavar="LABEL", help="The label for texts that fit no other."),
        Only("train", "keywords"),
    ] = None
    vectors: Annotated[
        str | None,
        Option(
            metavar="NAME|PATH",
            help="Word vectors: a Hugging Face name or folder, a GloVe or word2vec text file, or none.  "
            "[default: MiniLM for sift with --keywords, else none]",
        ),
    ] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting of the method; may be repeated."),
        _TRAIN,
    ] = None
    seed: Annotated[
        int | None,
        Option(metavar="N", min=0, help="The same seed gives the same model.  [default: 0]"),
        Only("train", "audit", "compare"),
    ] = None

    def arguments(self) -> dict[str, Any]:
        """The options that were given, as the library takes them. This reads the files that they name."""
        from keysift.core.text_file import read_words
        from keysift.files.keyword_file import read_keywords

        readers: dict[str, Callable[[Any], Any]] = {  # any other value is passed as it is
            "class_weight": _class_weight,
            "strip": _parts_to_strip,
            "settings": lambda values: flags.pairs(values, "--set", "KEY=VALUE"),
            "ignore_words": read_words,
            "keywords": read_keywords,
            "like": lambda path: keysift.load(path),
        }
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {name: read(given[name]) for name, read in readers.items() if name in given}


def _class_weight(values: list[str]) -> str | dict[str, float]:
    if values == ["balanced"]:
        return "balanced"
    weights = flags.pairs(values, "--class-weight", "LABEL=NUMBER, or give 'balanced' alone", label_key)
    return {label: flags.number(weight, "--class-weight") for label, weight in weights.items()}


def _parts_to_strip(values: list[str]) -> list[str]:
    parts = [part.strip().lower() for value in values for part in value.split(",") if part.strip()]
    for part in parts:
        if part not in _STRIPPABLE:
            raise BadParameter(f"{part!r} is not one of {', '.join(_STRIPPABLE)}.", param_hint="--strip")
    return parts
