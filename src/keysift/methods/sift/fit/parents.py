"""The parents that labels' names imply: `pets / dogs / collars` has `pets`, `dogs` and `collars`."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label

SEPARATOR = re.compile(r"[/\\>|:.]|__| - ")


def _parts(name: str) -> list[tuple[str, ...]]:
    """A part with no letter, as in the code `4.2.1`, means something only after the parts before it."""
    parts = [part for piece in SEPARATOR.split(name.casefold()) if (part := piece.strip())]
    return [
        (part,) if any(map(str.isalpha, part)) else tuple(parts[: place + 1])
        for place, part in enumerate(parts)
    ]


def parents_of(labels: Sequence[Label]) -> list[Array]:
    """The numbers of each parent's labels. A parent has two labels or more, but not all."""
    children: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, label in enumerate(labels):
        for part in dict.fromkeys(_parts(str(label))):
            children[part].append(number)
    distinct = dict.fromkeys(map(tuple, children.values()))
    return [np.array(numbers) for numbers in distinct if 1 < len(numbers) < len(labels)]
