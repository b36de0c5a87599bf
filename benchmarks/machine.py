"""The hardware and the libraries that the figures come from."""

import os
import platform
from importlib.metadata import version

from llvmlite.binding import get_host_cpu_name

LIBRARIES = ["keysift", "numba", "numpy", "polars", "scikit-learn", "fasttext-community", "sentencex"]


def describe_machine() -> str:
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{platform.system()} on {platform.machine()} ({get_host_cpu_name()}), "
        f"{len(os.sched_getaffinity(0))} cores, {gibibytes:.0f} GiB. Python {platform.python_version()}, "
        f"{', '.join(f'{library} {version(library)}' for library in LIBRARIES)}."
    )
