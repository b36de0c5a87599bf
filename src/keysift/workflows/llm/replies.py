"""Read a server's reply, or say why it is no answer."""

import json
import re
from contextlib import suppress
from typing import Any

_THOUGHT_TAG = r"(?:think|thinking|thought|reasoning)>"

Tokens = tuple[int, int]  # in and out


class CallFailure(Exception):
    """A call that gave no answer. It has `tokens` if the model replied."""

    def __init__(
        self, kind: str, detail: str = "", *, is_passing: bool = False, wait: float | None = None
    ) -> None:
        self.kind, self.detail, self.is_passing, self.wait = kind, detail, is_passing, wait
        self.tokens: Tokens | None = None
        self.is_mended = False  # the next request will differ, so this one is not held against the text


def tokens_of(usage: object) -> Tokens:
    counts = usage if isinstance(usage, dict) else {}
    given = counts.get("prompt_tokens"), counts.get("completion_tokens")
    tokens_in, tokens_out = (count if isinstance(count, int) else 0 for count in given)
    return tokens_in, tokens_out


def content_of(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):  # in parts, of which some may be thoughts
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def json_in(content: str, field: str) -> dict[str, Any]:
    """The one object with this field, among code fences and chat. A draft in the thoughts is no answer."""
    if not content.lstrip().startswith("{") or re.search(rf"</{_THOUGHT_TAG}\s*(```\w*\s*)?\{{", content):
        content = re.split(f"<{_THOUGHT_TAG}", re.split(f"</{_THOUGHT_TAG}", content)[-1])[0]
    found, end = [], 0
    while (start := content.find("{", end)) >= 0:
        end = start + 1
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(content, start)
            found += [value] if field in value else []
    if not found or any(value[field] != found[0][field] for value in found):
        raise CallFailure("invalid JSON")
    return dict(found[0])
