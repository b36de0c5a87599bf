"""A checksum of the source that is compiled into a module's kernels."""

import hashlib
import re
import sys
from functools import cache
from importlib.util import resolve_name
from typing import Any

# Parsing the modules would slow every start.
_FROM_IMPORT = re.compile(r"\nfrom ([\w.]+) import (\([^)]*\)|.*)")
_IMPORT = re.compile(r"\nimport ([\w.]+)")


@cache
def _source(name: str) -> bytes:
    module: Any = sys.modules[name]
    return bytes(module.__loader__.get_data(module.__file__))  # the loader can read from a zip too


@cache
def _imports(name: str) -> frozenset[str]:
    """The modules of its own package, or of keysift, that a module imports at its top."""
    source = f"\n{_source(name).decode()}"
    packages = {name.partition(".")[0], __name__.partition(".")[0]}
    found = set(_IMPORT.findall(source))
    for written, members in _FROM_IMPORT.findall(source):
        parent = resolve_name(written, sys.modules[name].__package__)
        if parent.partition(".")[0] in packages:
            found |= {parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members))}
    return frozenset(
        other
        for other in found
        if other.partition(".")[0] in packages and getattr(sys.modules.get(other), "__file__", None)
    )


@cache
def source_stamp(name: str) -> str:
    """Covers the module and all that it imports, since their constants and functions are compiled in."""
    reached, pending = {name}, [name]
    while pending:
        new = _imports(pending.pop()) - reached
        reached |= new
        pending += new
    return hashlib.sha256(b"".join(map(_digest, sorted(reached)))).hexdigest()


@cache
def _digest(name: str) -> bytes:
    return hashlib.sha256(_source(name)).digest()
