"""The fields of a request's JSON body, checked as they are read."""

import json
from typing import Any, Self, TypeVar

from keysift.errors import KeysiftError

Value = TypeVar("Value")


class RequestFields:
    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise KeysiftError("The request is no JSON object. Reload the page.")
        self._values = values

    @classmethod
    def parsed(cls, content: bytes) -> Self:
        try:
            return cls(json.loads(content))
        except (ValueError, RecursionError):
            return cls(None)

    def optional(self, name: str, kind: type[Value]) -> Value | None:
        return None if self._values.get(name) is None else self.one(name, kind)

    def one(self, name: str, kind: type[Value]) -> Value:
        return _checked(self._values.get(name), name, kind)

    def many(self, name: str, kind: type[Value]) -> list[Value]:
        return [_checked(value, name, kind) for value in self.optional(name, list) or []]

    def raw(self, name: str) -> Any:
        return self._values.get(name)


def _checked(value: object, name: str, kind: type[Value]) -> Value:
    if not isinstance(value, kind):
        raise KeysiftError(f"The request's {name} is no {kind.__name__}. Reload the page.")
    return value
