"""The hardware and the libraries that the figures come from."""

import os
import platform
from importlib.metadata import distributions, version

from llvmlite.binding import get_host_cpu_name

import keysift

LIBRARIES = [
    "numba",
    "numpy",
    "polars",
    "onnxruntime",
    "scikit-learn",
    "fasttext-community",
    "sentencex",
    "torch",
    "sentence-transformers",
    "setfit",
    "cleanlab",
    "pyspark",
]


def describe_machine() -> str:
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    installed = [library for library in LIBRARIES if any(distributions(name=library))]
    return (
        f"{platform.system()} on {platform.machine()} ({get_host_cpu_name()}), "
        f"{len(os.sched_getaffinity(0))} cores, {gibibytes:.0f} GiB. Python {platform.python_version()}, "
        f"keysift {keysift.__version__}, {', '.join(f'{name} {version(name)}' for name in installed)}."
    )
