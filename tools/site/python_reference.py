"""In docs/reference/python.md, replace each list of public names with their docstrings."""

import re
from typing import Any

from sphinx.application import Sphinx

LISTED_NAME = re.compile(r"^- `(keysift\.[\w.]+)`$", re.MULTILINE)
# `keysift.train` or `Model.explain`. Anything else in backticks, such as an argument, is plain code.
MENTIONED_NAME = re.compile(r"`(keysift(?:\.\w+)+|[A-Z][a-z]\w+\.\w+)`")
INTERNAL_FIELD = re.compile(r"\s+\w+: Internal\.")
HIDDEN_COLON = "\N{RATIO}"
BEFORE_NAPOLEON = 400  # Sphinx calls the listeners of an event from the lowest priority; the default is 500


def directive(found: re.Match[str]) -> str:
    name = found[1]
    if name.endswith(("Error", "Warning")):
        body = f".. autoexception:: {name}"
    elif name.rpartition(".")[2][0].isupper():
        body = f".. autoclass:: {name}\n   :members:\n   :inherited-members:"
    else:
        body = f".. autofunction:: {name}"
    return f"```{{eval-rst}}\n{body}\n```"


def expand_names(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "docs/reference/python":
        source[0] = LISTED_NAME.sub(directive, source[0])


def is_left_out(app: Sphinx, kind: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Internal members, and those inherited from another library."""
    function = member.fget if isinstance(member, property) else getattr(member, "func", member)
    is_ours = (getattr(function, "__module__", None) or "").startswith("keysift.")
    return skip or not is_ours or (member.__doc__ or "").startswith("Internal")


def prepare_docstring(app: Sphinx, kind: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """Napoleon reads what precedes a colon as a type, in the first line of a property and of `Returns:`."""
    lines[:] = [line for line in lines if not INTERNAL_FIELD.fullmatch(line)]
    for number, line in enumerate(lines):
        if number == 0 or lines[number - 1] == "Returns:":
            lines[number] = line.replace(":", HIDDEN_COLON)


def finish_docstring(app: Sphinx, kind: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    def link(found: re.Match[str]) -> str:
        return f":py:obj:`{found[1]} <keysift.{found[1].removeprefix('keysift.')}>`"

    for number, line in enumerate(lines):
        # The two hyphens are Napoleon's, after an argument's name.
        line = line.replace(HIDDEN_COLON, ":").replace("** -- ", "** – ")
        lines[number] = MENTIONED_NAME.sub(link, line)


def shown_signature(
    app: Sphinx, kind: str, name: str, member: Any, options: Any, signature: str | None, returns: Any
) -> tuple[str, None] | None:
    """Of the classes, only the estimator is made by its caller, so the others show no constructor."""
    if kind == "class" and not name.endswith("KeysiftClassifier"):
        return "", None
    return (re.sub(r"<function \w+>", "...", signature), None) if signature else None


def setup(app: Sphinx) -> None:
    app.connect("source-read", expand_names)
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("autodoc-process-docstring", prepare_docstring, priority=BEFORE_NAPOLEON)
    app.connect("autodoc-process-docstring", finish_docstring)
    app.connect("autodoc-process-signature", shown_signature)
