"""Self-contained HTML pages. Every value is escaped, and a page can fetch nothing."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from keysift.core.names import whole_characters
from keysift.core.phrasing import counted, percent, unsure_sentence
from keysift.files.html.scripts import joined_modules

if TYPE_CHECKING:
    import jinja2

BREAK_TAG = re.compile(r"<br\s*/?>", re.IGNORECASE)


@cache
def _asset(name: str) -> Markup:
    """One of our own style sheets or scripts, to be set in a page as it is."""
    return Markup(files("keysift.files.html").joinpath("assets", name).read_text("utf-8"))


def assets_in(*names: str) -> dict[str, str]:
    """These assets, and for a folder all in it, by their paths."""
    found = {}
    for name in names:
        entry = files("keysift.files.html").joinpath("assets", name)
        for path in [f"{name}/{one.name}" for one in entry.iterdir()] if entry.is_dir() else [name]:
            found[path] = str(_asset(path))
    return found


@cache
def _script(name: str) -> Markup:
    """A module with all that it imports."""
    return Markup(joined_modules(name, lambda path: str(_asset(path))))


def _script_hash(name: str) -> str:
    return base64.b64encode(hashlib.sha256(_script(name).encode()).digest()).decode()


def _line_breaks(text: str) -> str:
    """Texts from the web often have <br /> for a line break. Any other tag stays text."""
    return BREAK_TAG.sub("\n", text)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2  # a command that writes no page should not wait for it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("keysift.files.html"),
        autoescape=True,
        auto_reload=False,  # or it would look at a template's file for every text
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {"asset": _asset, "script": _script, "script_hash": _script_hash}
    environment.filters |= {
        "percent": percent,
        "count": "{:,}".format,
        "counted": counted,
        "line_breaks": _line_breaks,
        "unsure_sentence": unsure_sentence,
    }
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render_page(template: str, **values: Any) -> str:
    return writable(_templates().get_template(template).render(values))


def writable(html: str) -> str:
    """Without the characters that UTF-8 or HTML cannot hold."""
    return whole_characters(html).replace("\0", "\ufffd")


def macro(template: str, name: str) -> Callable[..., Markup]:
    """A template's macro, to call from Python."""
    found: Callable[..., Markup] = getattr(_templates().get_template(template).module, name)
    return found


def is_page_name(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")
