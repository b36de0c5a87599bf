"""The options that shape a model. Each field has the name of an argument of `keysift.train`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from typer import BadParameter

import keysift
from keysift.apps.cli import flags
from keysift.apps.cli.flag_groups import flag
from keysift.apps.cli.help_layout import DECIDING, FEW_LABELS, HIDING, TRAINING
from keysift.core.names import label_key

_EVERY_TRAINING = "label train audit compare keywords"
_HIDE_TEXT = f"{_EVERY_TRAINING} discover"
_STRIPPABLE = ("headers", "quotes", "signatures")


@dataclass(frozen=True)
class TrainingFlags:
    """A field reaches the commands that `only` names."""

    method: str | None = flag(
        "NAME",
        "How to learn. sift is the fastest. embed adds a pretrained sentence encoder, which helps "
        "most with few rows. deep fine-tunes an encoder. The published networks are leham, leam, "
        "han, hlstm, attention-rnn, bilstm, bigru, textcnn, cnn, deep-cnn and bert. These and deep "
        "need the extra keysift[nets].  [default: sift]",
        only="train",
        section=TRAINING,
    )
    settings: list[str] | None = flag(
        "KEY=VALUE",
        "A setting of the method, such as recipe=tone. The method's page in the manual lists them. "
        "Repeat the option for each.",
        "--set",
        only="train",
        section=TRAINING,
    )
    like: Path | None = flag(
        "MODEL",
        "Take the columns and options of this model. Options that you give beside it win.",
        readable=False,
        only="train",
        section=TRAINING,
    )
    class_weight: list[str] | None = flag(
        "LABEL=N",
        "Count this label's rows N times. Repeat the option for each label, or give 'balanced' to "
        "make all labels count alike.",
        only="train",
        section=TRAINING,
    )
    seed: int | None = flag(
        "N",
        "The same data and seed give the same result.  [default: 0]",
        min=0,
        only="label train audit compare discover",
        section=TRAINING,
        help_in={
            "discover": "The same texts and seed give the same categories. One that appears under "
            "several seeds is more likely to be real.  [default: 0]"
        },
    )
    keywords: Path | None = flag(
        "FILE",
        "The labels, each with any words that point to it, in lines like 'billing: refund, late "
        "fee' or in a table. With it, the data needs no labels.",
        readable=False,
        only="train compare label",
        section=FEW_LABELS,
        help_in={
            "label": "Start from these labels: lines like 'billing: refund, late fee', or a table. "
            "`keysift discover` proposes such a file.",
            "compare": "As for `train`. Only the methods that take keywords get them.",
        },
    )
    other: str | None = flag(
        "LABEL",
        "The label for texts that fit no other label. Its name is not used as a keyword.",
        only="train keywords label",
        section=FEW_LABELS,
        help_in={"keywords": "The label for texts that fit no other label. It gets no words."},
    )
    vectors: str | None = flag(
        "NAME|PATH",
        flags.vectors_help(
            "to learn with",
            "MiniLM with --keywords, with --method embed, or if few rows have labels; otherwise none",
        ),
        only=_EVERY_TRAINING,
        section=FEW_LABELS,
        help_in={
            "label": flags.vectors_help("to learn with"),
            "keywords": flags.vectors_help("to find related words with"),
            "audit": flags.vectors_help("to learn with", "none"),
            "compare": "As for `train`. Only the methods that take vectors get them.",
        },
    )
    precision: float | None = flag(
        "0..1",
        "How often the answers that are not marked unsure must be right. A higher value marks more "
        "texts unsure.  [default: 0.9]",
        min=0,
        max=1,
        only="train adjust",
        section=DECIDING,
        help_in={
            "adjust": "How often the answers that are not marked unsure must be right. A higher "
            "value marks more texts unsure."
        },
    )
    recall: list[str] | None = flag(
        "LABEL=0..1",
        "Give this label readily enough to find this share of its texts, as in include=0.95. "
        "Repeat the option for each label. 'none' drops the recalls taken from --like.",
        only="train adjust",
        section=DECIDING,
        help_in={
            "adjust": "Give this label readily enough to find this share of its texts, as in "
            "include=0.95. Repeat the option for each label. It replaces all earlier "
            "recalls, and 'none' drops them."
        },
    )
    balance: float | None = flag(
        "0..1",
        "Lean toward rare labels. 0 keeps the labels' shares in the training data, and 1 treats "
        "all labels as equally common.  [default: the best of 0 to 0.5 on held-out rows]",
        min=0,
        max=1,
        only="train adjust",
        section=DECIDING,
        help_in={
            "adjust": "Lean toward rare labels. 0 keeps the labels' shares in the training data, and "
            "1 treats all labels as equally common."
        },
    )
    ignore_words: Path | None = flag(
        "FILE",
        "Hide the words and phrases in this file, such as names, in any case. Write one a line, or "
        "separate them with commas.",
        only=_HIDE_TEXT,
        section=HIDING,
        help_in={
            "train": "Hide the words and phrases in this file, such as names, in any case. Write "
            "one a line, or separate them with commas. Whatever you hide stays hidden when the "
            "model predicts."
        },
    )
    ignore_patterns: list[str] | None = flag(
        "REGEX",
        "Hide what this Python regular expression matches. ^ and $ match at each line. Repeat the "
        "option for more.",
        "--ignore-pattern",
        only=_HIDE_TEXT,
        section=HIDING,
    )
    strip: list[str] | None = flag(
        "PARTS",
        "Hide parts of e-mails. Give any of headers (with the subject), quotes and signatures, "
        "separated by commas.",
        only=_HIDE_TEXT,
        section=HIDING,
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
