"""One request to a chat API, with the settings that the server has not refused."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from keysift.errors import KeysiftError
from keysift.workflows.llm.prompts import Prompt
from keysift.workflows.llm.replies import CallFailure, Tokens, content_of, json_in, tokens_of
from keysift.workflows.llm.server import KEY_ADVICE, LlmServer

if TYPE_CHECKING:
    from openai import APIStatusError

ANSWER_TOKENS, THINKING_TOKENS = 300, 8000


class LlmError(KeysiftError):
    """No further call can be expected to work."""


class Chat:
    def __init__(self, server: LlmServer, prompt: Prompt) -> None:
        self._server, self._prompt, self._client = server, prompt, server.client()
        self.has_reply = False
        schema = {
            "type": "object",
            "properties": prompt.fields,
            "required": list(prompt.fields),
            "additionalProperties": False,
        }
        # What the server refuses is changed or left out.
        self._settings: dict[str, Any] = {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
            "temperature": 0,
        }
        self._limit_name: str | None = "max_tokens"
        self._limit = ANSWER_TOKENS

    def close(self) -> None:
        self._client.close()

    def ask(self, text: str) -> tuple[Any, Tokens]:
        """Makes one request. Raises CallFailure, or LlmError if no later one can work either."""
        limit = self._limit
        body = self._post(text, {self._limit_name: limit} if self._limit_name else {})
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            message, ending = dict(choice["message"]), choice.get("finish_reason")
        except (ValueError, LookupError, TypeError, RecursionError):
            if self.has_reply or re.match(r'\s*\{\s*"error"', body):  # some gateways give errors as 200
                raise CallFailure(
                    "server error", self._server.without_secrets(body), is_passing=True
                ) from None
            raise LlmError(
                f"{self._server.address} replied, but not as a chat API. The address usually ends in /v1."
            ) from None
        self.has_reply, tokens = True, tokens_of(completion.get("usage"))
        try:
            content = content_of(message)
            if message.get("refusal") or ending == "content_filter":
                raise CallFailure("refused")
            if ending == "length":
                failure = CallFailure("cut off")
                has_thoughts = message.get("reasoning") or message.get("reasoning_content")
                is_thinking = has_thoughts or not re.match(r"\s*(```\w*\s*)?\{", content)
                if is_thinking and limit < THINKING_TOKENS:
                    self._limit, failure.is_mended = THINKING_TOKENS, True
                raise failure
            return self._prompt.read(json_in(content, next(iter(self._prompt.fields)))), tokens
        except CallFailure as failure:
            failure.tokens = tokens
            raise

    def _post(self, text: str, limit: dict[str, Any]) -> str:
        import openai

        messages: Any = [
            {"role": role, "content": content.encode(errors="replace").decode()}  # half a surrogate pair
            for role, content in (("system", self._prompt.instructions), ("user", text))
        ]
        problem: Exception
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self._server.model, messages=messages, **self._settings, **limit
            )
            return str(reply.http_response.text)
        except openai.APIStatusError as error:
            problem = self._refusal(error, limit)
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if not self.has_reply and cause in ("ConnectError", "ConnectTimeout", "ProxyError"):
                problem = LlmError(
                    f"Cannot reach {self._server.address}. Check the address, and that the server is "
                    f"running. The system said: {self._server.without_secrets(str(error.__cause__))}"
                )
            else:
                is_late = isinstance(error, openai.APITimeoutError)
                problem = CallFailure("time-out" if is_late else "lost connection", is_passing=True)
        raise problem  # out here, so that it does not carry the client's error, which holds the key

    def _refusal(self, error: "APIStatusError", limit: dict[str, Any]) -> Exception:
        status, address, said = error.status_code, self._server.address, error.response.text.lower()
        message = error.body.get("message") if isinstance(error.body, dict) else None
        detail = self._server.without_secrets(str(message or error.response.text))
        if status < 400:
            return LlmError(f"{address} redirects elsewhere, and no text is sent on. Give the final address.")
        if re.search("content[_ ](filter|policy|management)|moderation", said) and status in (400, 403):
            return CallFailure("refused")
        if status == 403 and self.has_reply:  # the key has worked, so a firewall may dislike this text
            return CallFailure("forbidden", detail, is_passing=True)
        if status in (401, 403) or (status == 400 and not self.has_reply and re.search("api[_ ]key", said)):
            return LlmError(f"{address} refused the key (status {status}). {KEY_ADVICE}")
        if status == 402 or "insufficient_quota" in said:
            return LlmError(f"The account at {address} has no credit left. Add some, and run this again.")
        if status in (404, 405):
            return LlmError(
                f"{address} has no model {self._server.model!r}, or no chat API at this path, which usually "
                f"ends in /v1. The server said: {detail}"
            )
        is_too_long = status == 413 or re.search("context[_ ](length|size|window)", said)
        if status != 429 and (setting := self._drop_setting(status, said, bool(is_too_long), limit)):
            failure = CallFailure(f"no support for {setting}", detail)
            failure.is_mended = True
            return failure
        if status in (408, 409, 429) or status >= 500:
            wait = None
            with suppress(ValueError):
                wait = max(0.0, float(error.response.headers.get("retry-after", "")))
            kind = "rate limit" if status == 429 else "server error"
            return CallFailure(kind, detail, is_passing=True, wait=wait)
        return CallFailure("too long" if is_too_long else "rejected", detail)

    def _drop_setting(self, status: int, said: str, is_too_long: bool, limit: dict[str, Any]) -> str | None:
        """Servers word their refusals differently, but most name the setting."""
        if THINKING_TOKENS in limit.values() and status < 500 and (is_too_long or "_tokens" in said):
            self._limit_name = None  # a small context has no room for so many
            return "a long answer"
        if self.has_reply or is_too_long:
            return None
        if "temperature" in said and self._settings.pop("temperature", None) is not None:
            return "temperature"
        if (name := self._limit_name) and name in said:
            self._limit_name = "max_completion_tokens" if name == "max_tokens" else None
            return name
        is_named = re.search("response_format|schema|grammar|json_object", said)
        if (is_named or status in (400, 422)) and (form := self._settings.pop("response_format", None)):
            if form["type"] == "json_schema":
                self._settings["response_format"] = {"type": "json_object"}
            return str(form["type"])
        return None
