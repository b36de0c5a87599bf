"""The options that shape a model. Each field has the name of an argument of `keysift.train`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from typer import BadParameter

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.flag_groups import flag
from keysift.core.names import label_key

_EVERY_TRAINING = "label train audit compare keywords"
_HIDE_TEXT = f"{_EVERY_TRAINING} discover"
_STRIPPABLE = ("headers", "quotes", "signatures")


@dataclass(frozen=True)
class TrainingFlags:
    """A field reaches the commands that `only` names."""

    class_weight: list[str] | None = flag(
        "balanced|LABEL=N", "How much each label's rows count; repeat for each label.", only="train"
    )
    balance: float | None = flag(
        "0..1",
        "Lean toward rare labels.  [default: up to 0.5, by the score]",
        min=0,
        max=1,
        only="train adjust",
    )
    precision: float | None = flag(
        "0..1",
        "How often answers not marked unsure must be right.  [default: 0.9]",
        min=0,
        max=1,
        only="train adjust",
    )
    recall: list[str] | None = flag(
        "LABEL=0..1",
        "Find this share of a label's texts; repeat for each label, or give none to drop them all.",
        only="train adjust",
    )
    ignore_words: Path | None = flag("FILE", "Hide these words from the model, one a line.", only=_HIDE_TEXT)
    ignore_patterns: list[str] | None = flag(
        "REGEX",
        "Hide what matches from the model; may be repeated.",
        "--ignore-pattern",
        only=_HIDE_TEXT,
    )
    strip: list[str] | None = flag(
        "PARTS", f"Hide parts of mails: any of {','.join(_STRIPPABLE)}.", only=_HIDE_TEXT
    )
    like: Path | None = flag(
        "MODEL", "Take columns and settings from this model.", readable=False, only="train"
    )
    method: str | None = flag("NAME", "The method.  [default: sift]", only="train")
    keywords: Path | None = flag(
        "FILE",
        "The labels and their words: a table, or lines of 'label: word, two words'.",
        readable=False,
        only="train compare label",
    )
    other: str | None = flag("LABEL", "The label for texts that fit no other.", only="train keywords label")
    vectors: str | None = flag(
        "NAME|PATH",
        "Word vectors: a Hugging Face name or folder, a GloVe or word2vec text file, or none.  "
        "[default: MiniLM with --keywords, or with few labelled rows among unlabelled ones; else none]",
        only=_EVERY_TRAINING,
    )
    settings: list[str] | None = flag(
        "KEY=VALUE", "A setting of the method; may be repeated.", "--set", only="train"
    )
    seed: int | None = flag(
        "N",
        "The same seed gives the same model.  [default: 0]",
        min=0,
        only="label train audit compare discover",
    )

    def arguments(self) -> dict[str, Any]:
        """The options that were given, as the library takes them. This reads the files that they name."""
        from keysift.core.text_file import read_words
        from keysift.files.keyword_file import read_keywords

        readers: dict[str, Callable[[Any], Any]] = {  # any other value is passed as it is
            "class_weight": _class_weight,
            "recall": _recall,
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


def _recall(values: list[str]) -> dict[str, float]:
    if values == ["none"]:
        return {}
    given = flags.pairs(values, "--recall", "LABEL=SHARE, such as include=0.95", label_key)
    shares = {label: flags.share(value, "--recall") for label, value in given.items()}
    for label, share in shares.items():
        if not 0 < share < 1:
            raise BadParameter(
                f"{given[label]!r} cannot be promised. Give a share above 0 and below 1, such as 0.95.",
                param_hint="--recall",
            )
    return shares


def _parts_to_strip(values: list[str]) -> list[str]:
    parts = [part.strip().lower() for value in values for part in value.split(",") if part.strip()]
    for part in parts:
        if part not in _STRIPPABLE:
            raise BadParameter(f"{part!r} is not one of {', '.join(_STRIPPABLE)}.", param_hint="--strip")
    return parts
