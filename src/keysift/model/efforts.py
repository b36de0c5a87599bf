"""The curve of a model that trades speed for accuracy. Each point has its own calibration and thresholds."""

from dataclasses import replace
from typing import Any

from keysift.core.sections import Section
from keysift.errors import KeysiftError
from keysift.methods.contract import Effort
from keysift.model.decision import Decider
from keysift.model.report import Report

_OWN_SECTIONS = ("calibration", "thresholds")
_SCORES = ("accuracy", "micro_f1", "macro_f1")


def _points(sections: dict[str, Section]) -> list[dict[str, Any]]:
    return list(sections["efforts"].values["points"]) if "efforts" in sections else []


def with_point(
    sections: dict[str, Section], effort: Effort, judge: Decider, scores: dict[str, Any]
) -> dict[str, Section]:
    points, saved = _points(sections), judge.saved()
    point = {"effort": effort.share, "texts_per_second": effort.texts_per_second, "scores": scores}
    own = {f"{name} {len(points)}": saved[name] for name in _OWN_SECTIONS}
    return sections | own | {"efforts": Section({"points": [*points, point]})}


def curve(sections: dict[str, Section]) -> list[dict[str, Any]]:
    """For each point its effort, speed and held-out scores, which are None if there were too few rows."""

    def shown(effort: float, texts_per_second: float, scores: dict[str, Any]) -> dict[str, Any]:
        report = scores["validation"] and Report.restore(scores["validation"])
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
            "This model has one tier, so it has no effort to set. Train one with the method deep."
        )
    efforts = [point["effort"] for point in points]
    if effort not in efforts:
        known = ", ".join(f"{own:g}" for own in efforts)
        raise KeysiftError(f"This model was not measured at the effort {effort:g}. Choose from: {known}.")
    number, facts, method = efforts.index(effort), sections["model"].values, sections["method"]
    options = facts["options"] | {"settings": facts["options"]["settings"] | {"effort": effort}}
    return (
        sections
        | {name: sections[f"{name} {number}"] for name in _OWN_SECTIONS}
        | {
            "model": Section(facts | points[number]["scores"] | {"options": options, "test": None}),
            "method": replace(method, values=method.values | {"effort": effort}),
        }
    )
