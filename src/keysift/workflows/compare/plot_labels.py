"""Name the marks of a plot, each name clear of the marks and of the other names."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

# In points.
_GAP, _STEP = 7, 6
_MARK_RADIUS = 4
_ADJACENT = 12  # a name that is farther from its mark gets a line to it
# From a mark to the near end of its name: the nearest places first, and right before left.
_OFFSETS = sorted(
    (
        (side * (_GAP + 2 * _STEP * across), _STEP * up)
        for side in (1, -1)
        for across in range(8)
        for up in range(-16, 17)
    ),
    key=lambda offset: hypot(*offset),
)


class Mark(NamedTuple):
    """A point with an upright bar through it."""

    name: str
    x: float
    y: float
    low: float
    high: float
    colour: str


def name_marks(axes: Axes, marks: Sequence[Mark]) -> None:
    """The axes must have their final place and limits."""
    to_pixels, point = axes.transData.transform, axes.figure.dpi / 72
    bars = [
        Bbox(to_pixels([(mark.x, mark.low), (mark.x, mark.high)])).padded(_MARK_RADIUS * point)
        for mark in marks
    ]
    frame, names = axes.get_window_extent(), list[Bbox]()
    for mark in sorted(marks, key=lambda mark: -mark.y):
        x, y = to_pixels((mark.x, mark.y))
        unplaced = axes.text(mark.x, mark.y, mark.name)
        width, height = unplaced.get_window_extent().size
        unplaced.remove()
        boxes = {
            (right, up): Bbox.from_bounds(
                x + right * point - width * (right < 0), y + up * point - height / 2, width, height
            )
            for right, up in _OFFSETS
        }
        offset = min(boxes, key=lambda offset: _clashes(boxes[offset], frame, names, bars))
        names.append(boxes[offset].padded(point))
        # A name between two bars could be taken for either's.
        is_clear = hypot(*offset) <= _ADJACENT and boxes[offset].padded(_GAP * point).count_overlaps(bars) < 2
        line = {"arrowstyle": "-", "color": "#999999", "lw": 0.6, "shrinkA": 1, "shrinkB": 3, "patchA": None}
        axes.annotate(
            mark.name,
            (mark.x, mark.y),
            offset,
            textcoords="offset points",
            ha="left" if offset[0] > 0 else "right",
            va="center",
            color=mark.colour,
            arrowprops=None if is_clear else line | {"relpos": (float(offset[0] < 0), 0.5)},
        )


def _clashes(box: Bbox, frame: Bbox, names: list[Bbox], bars: list[Bbox]) -> tuple[int, int, int]:
    """The worst kind first."""
    return 4 - frame.count_contains(box.corners()), box.count_overlaps(names), box.count_overlaps(bars)
