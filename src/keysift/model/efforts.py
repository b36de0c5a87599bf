"""The curve of a model that trades speed for accuracy. Each point has its own calibration and thresholds."""

from dataclasses import replace
from typing import Any

from keysift.core.sections import Section, check_sound
from keysift.errors import KeysiftError
from keysift.methods.contract import Effort
from keysift.model.decision import Decider, DecisionRules
from keysift.model.facts import Facts, HeldOutScores

_POINT_SECTIONS = ("calibration", "thresholds", "misses", "held_out_logits")  # older files lack the last two
_SCORES = ("accuracy", "micro_f1", "macro_f1")


def _points(sections: dict[str, Section]) -> list[dict[str, Any]]:
    return list(sections["efforts"].values["points"]) if "efforts" in sections else []


def point_sections(sections: dict[str, Section], name: str) -> list[Section]:
    return [sections[f"{name} {number}"] for number in range(len(_points(sections)))]


def with_point(sections: dict[str, Section], effort: Effort, logits: Section) -> dict[str, Section]:
    """One more point, which `with_point_refitted` completes."""
    points = _points(sections)
    point = {"effort": effort.share, "texts_per_second": effort.texts_per_second}
    return sections | {
        f"held_out_logits {len(points)}": logits,
        "efforts": Section({"points": [*points, point]}),
    }


def with_point_refitted(
    sections: dict[str, Section], number: int, rules: DecisionRules, scores: HeldOutScores
) -> dict[str, Section]:
    points = _points(sections)
    points[number] = points[number] | {"scores": scores.values()}
    numbered = {f"{name} {number}": section for name, section in rules.saved().items()}
    return sections | numbered | {"efforts": Section({"points": points})}


def curve(sections: dict[str, Section]) -> list[dict[str, Any]]:
    """For each point its effort, speed and held-out scores, which are None if there were too few rows."""

    def shown(effort: float, texts_per_second: float, scores: dict[str, Any]) -> dict[str, Any]:
        report = HeldOutScores.of(scores).validation
        return {
            "effort": float(effort),
            "texts_per_second": float(texts_per_second),
            **{name: report and getattr(report, name) for name in _SCORES},
            "unsure_share": scores["unsure_share"],
        }

    return [shown(**point) for point in _points(sections)]


def at_effort(sections: dict[str, Section], effort: float) -> dict[str, Section]:
    points = _points(sections)
    if not points:
        raise KeysiftError(
            "This model has one tier, so it has no effort to set. Train one with the method embed or deep."
        )
    efforts = [point["effort"] for point in points]
    if effort not in efforts:
        choices = ", ".join(f"{known:g}" for known in efforts)
        raise KeysiftError(f"This model was not measured at the effort {effort:g}. Choose from: {choices}.")
    number, facts, method = efforts.index(effort), sections["model"].values, sections["method"]
    options = facts["options"] | {"settings": facts["options"]["settings"] | {"effort": effort}}
    return (
        sections
        | {name: sections[f"{name} {number}"] for name in _POINT_SECTIONS if name in sections}
        | {
            "model": Section(facts | points[number]["scores"] | {"options": options, "test": None}),
            "method": replace(method, values=method.values | {"effort": effort}),
        }
    )


def check_efforts(sections: dict[str, Section], facts: Facts) -> None:
    """For a file that is loaded: a model can be made at every point."""
    points, arrays = _points(sections), sections["method"].arrays
    known = arrays["curve"][0].tolist() if "curve" in arrays else []
    check_sound([point["effort"] for point in points] == known, "its efforts do not fit")
    for point in points:
        check_sound(point["texts_per_second"] > 0, "an effort is unsound")
        Decider.restore(at_effort(sections, point["effort"]), len(facts.labels), facts.multilabel)
