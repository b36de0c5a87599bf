"""What `load` checks of a model's JSON values. A checksum shows that a file is whole, not that it is right.

`Section.array` checks the arrays. Nothing here runs a kernel, so loading stays quick.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from keysift.core.sections import DamagedError, Section, check_sound
from keysift.data.labels import Label
from keysift.model.decision import Decider
from keysift.model.efforts import at_effort
from keysift.model.options import Options
from keysift.model.report import Report

MOST_COUNTED = 1 << 53
_COUNTS = ("rows", "rows_guessed", "rows_without_text", "rows_without_label", "near_copies")
_SCORES: dict[str, Any] = {"validation": Report | None, "unsure_share": float | None}
_FACTS = {
    **dict.fromkeys((*_COUNTS, "format_version"), int),
    **dict.fromkeys(("label_counts", "guessed_counts"), list[int]),
    **dict.fromkeys(("multilabel", "unsure_is_checked"), bool),
    **dict.fromkeys(("keysift_version", "data_hash"), str),
    **_SCORES,
    "labels": list[Label],
    "unknown_word_share": float,
    "split": Literal["folds", "groups", "time"],
    "test": Report | None,
}
_fields: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _fits(value: Any, kind: Any) -> bool:
    """Whether a JSON value is of this type, where an int is a count, and a float a share from 0 to 1."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is int:
        return type(value) is int and 0 <= value <= MOST_COUNTED
    if kind is float:
        return type(value) in (int, float) and 0 <= round(value, 6) <= 1
    if kind == Label:
        return isinstance(value, Label)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin is list:
        return isinstance(value, list) and all(_fits(item, parts[0]) for item in value)
    if origin is tuple:
        return isinstance(value, list) and len(value) == len(parts) and all(map(_fits, value, parts))
    if origin is dict:  # saved as pairs
        return isinstance(value, list) and all(_fits(pair, tuple[*parts]) for pair in value)  # type: ignore[valid-type]
    if is_dataclass(kind):
        fields = _fields(kind)
        return isinstance(value, dict) and all(_fits(item, fields[name]) for name, item in value.items())
    return kind is Any or isinstance(value, kind)


def _require_types(values: dict[str, Any], kinds: dict[str, Any]) -> None:
    for name, kind in kinds.items():
        check_sound(_fits(values[name], kind), f"its value {name} is unsound")


def _check_facts(facts: dict[str, Any]) -> None:
    _require_types(facts, _FACTS | {name: int for name in facts if name.startswith("rows_")})
    labels = facts["labels"]
    check_sound(len({(type(label), label) for label in labels}) == len(labels), "it has a label twice")
    check_sound(facts["rows"] + facts["rows_guessed"], "it counts no rows")
    for report in filter(None, (facts["validation"], facts["test"])):
        check_sound(report["rows"], "it has a score of no rows")


def _check_options(stored: dict[str, Any]) -> None:
    """They must be what `train` would make of them."""
    try:
        options = Options.of({}, stored)
    except ValueError:
        raise DamagedError("its options are unsound") from None
    named = [label for label, _ in options.keywords]
    check_sound(
        stored.items() <= json.loads(json.dumps(asdict(options))).items()
        and _fits(named, list[Label])
        and isinstance(options.other, Label | None),
        "its options are unsound",
    )


def check_values(sections: dict[str, Section], facts: dict[str, Any]) -> None:
    """`facts` are those of the sections, in today's format."""
    _check_facts(facts)
    _check_options(facts["options"])
    check_sound(("efforts" in sections) == (facts["options"]["method"] == "deep"), "its efforts do not fit")
    if "efforts" not in sections:
        return
    points = sections["efforts"].values["points"]
    known = sections["method"].arrays["curve"][0].tolist()
    check_sound([point["effort"] for point in points] == known, "its efforts do not fit")
    for point in points:
        check_sound(
            point["scores"].keys() <= facts.keys() and point["texts_per_second"] > 0, "an effort is unsound"
        )
        _require_types(point["scores"], _SCORES)
        own = at_effort(sections, point["effort"])
        _check_facts(own["model"].values)
        Decider.restore(own, len(facts["labels"]), facts["multilabel"])
