"""The public names, and a way to run the examples in their docstrings."""

import doctest
import inspect
import re
from functools import cached_property

from support import PROJECT

import keysift

REFERENCE = (PROJECT / "docs/reference/python.md").read_text("utf-8")
# The page's own code, which makes the objects that the examples take for granted.
SAMPLE_CODE, PROJECT_CODE = re.findall(r"^```python\n(.*?)^```", REFERENCE, re.DOTALL | re.MULTILINE)


def public_names():
    """{name: object} for keysift.__all__ and the members of its classes, less the internal ones."""
    found = {name: getattr(keysift, name) for name in keysift.__all__ if name != "__version__"}
    for owner, kind in [(name, kind) for name, kind in found.items() if inspect.isclass(kind)]:
        for base in (base for base in kind.__mro__ if base.__module__.startswith("keysift.")):
            for name, member in vars(base).items():
                is_member = inspect.isroutine(member) or isinstance(member, property | cached_property)
                if is_member and name[0] != "_" and not (member.__doc__ or "").startswith("Internal"):
                    found.setdefault(f"{owner}.{name}", getattr(kind, name))
    # scikit-learn adds methods of its own to an estimator.
    return {name: member for name, member in found.items() if not re.search(r"\.set_\w+_request$", name)}


def run_example(docstring, names):
    example = doctest.DocTestParser().get_doctest(
        docstring, {"keysift": keysift, **names}, "example", None, 0
    )
    runner, faults = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False), []
    result = runner.run(example, out=faults.append)
    assert result.attempted
    assert not result.failed, "".join(faults)
