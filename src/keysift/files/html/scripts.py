"""Joins ES modules into one script. A saved page is one file, so it cannot import any.

It knows the two forms that our modules use: `import { a, b } from "./file.js"`, and `export` before a
declaration.
"""

import posixpath
import re
from collections.abc import Callable

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)


def joined_modules(entry: str, read: Callable[[str], str]) -> str:
    """`entry` after all that it imports. Each module runs once, in a scope of its own."""
    scopes: dict[str, str] = {}

    def add(name: str) -> None:
        def imported(found: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            if other not in scopes:
                add(other)
            return f'const {found[1]} = modules["{other}"];'

        source = _IMPORT.sub(imported, read(name))
        body, exports = _EXPORT.sub("", source), ", ".join(_EXPORT.findall(source))
        scopes[name] = f'modules["{name}"] = await (async () => {{\n{body}return {{ {exports} }};\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(scopes.values())
