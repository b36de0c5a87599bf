"""Take out of a text what nobody wrote as words: entities, tags, links and addresses."""

import html
import re

_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,31};)")  # exports often escape twice: "&amp;quot;"
_LINE_BREAK = re.compile(r"</?(?:br|p|div|li|tr|h\d)\b[^<>]{0,500}>", re.IGNORECASE)
_MARKUP = re.compile(
    r"<!--[^<>]*-->|</?[a-zA-Z][\w:-]*(?:\s[^<>=]{0,100}=[^<>]{0,500})?\s?/?>"
    r"|\[/?(?:url|img|quote|code|b|i|u)(?:=[^\[\]]{0,500})?\]"
    r"|(?:https?://|www\.)[!-~]+"
    r"|(?<![\w.+-])(?:[\w.+-]{0,64}@\w[\w.-]*\w|[\w.-]{1,64}\.(?:com|org|net)\b(?:/[!-~]*)?)",
    re.ASCII,
)
_SIGNS = re.compile(r"[<\[@]|://|www\.|\.(?:com|org|net)")


def _character(entity: re.Match[str]) -> str:
    """One that HTML does not know is the text's own: "R&amp;D;"."""
    return html.unescape("&" + entity[1])


def without_markup(text: str) -> str:
    """An entity becomes its character, and the rest a space or a break."""
    text = _ENTITY.sub(_character, text)
    return _MARKUP.sub(" ", _LINE_BREAK.sub("\n\n", text)) if _SIGNS.search(text) else text
