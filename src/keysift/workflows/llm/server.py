"""An LLM's address and key, and a client that sends the key nowhere else."""

import os
import re
import sys
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from keysift.core.phrasing import shortened
from keysift.errors import KeysiftError, warn

if TYPE_CHECKING:
    from openai import OpenAI

KEY_VARIABLE = "KEYSIFT_LLM_KEY"
KEY_ADVICE = f"Put the key in {KEY_VARIABLE}; no other variable is read."


class LlmServer:
    def __init__(self, model: str, url: str, parallel: int, timeout: float) -> None:
        # Neither is ever repeated in a message, since it may hold a secret.
        if not isinstance(model, str) or not model.strip() or not model.isprintable() or "://" in model:
            raise KeysiftError(
                "The LLM's name is empty or no name. Give the name first, and then the address."
            )
        if not _is_address(url):
            raise KeysiftError("The LLM's address is no URL. Give one like http://localhost:11434/v1.")
        if re.search("[@?#]", url):
            raise KeysiftError(f"The LLM's address has a password or a query. Leave that out. {KEY_ADVICE}")
        self.model, self.parallel, self.timeout = model, parallel, timeout
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        parts = urlsplit(self._url)
        self.address = f"{parts.scheme}://{parts.netloc}"  # without the path, which may hold a secret
        self._is_local = bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", parts.hostname or ""))
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise KeysiftError(f"{KEY_VARIABLE} has a space or a character that no key has. Copy it again.")
        if self._key and parts.scheme == "http" and not self._is_local:
            warn(f"The key goes to {self.address} unencrypted. Use https if the server has it.")
        self._secrets = [self._key, *(part for part in parts.path.split("/") if len(part) > 11)]

    def announce(self, plan: str) -> None:
        """Texts leave the process only after this is said, whether or not progress is shown."""
        print(f"Sending texts to {self.address}, for {self.model}: {plan}", file=sys.stderr)

    def without_secrets(self, message: str) -> str:
        """Servers echo keys, also in part or escaped."""
        secrets = list(filter(None, self._secrets))
        pieces = {secret[at : at + 6] for secret in secrets for at in range(max(len(secret) - 5, 1))}
        words = ("[hidden]" if any(piece in word for piece in pieces) else word for word in message.split())
        return shortened("".join(filter(str.isprintable, " ".join(words))), 300)

    def client(self) -> "OpenAI":
        import openai

        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "keysift"}
        # The client must have a key, and servers that want none pass over it.
        headers["Authorization"] = f"Bearer {self._key or 'none'}"

        class ClientWithOwnHeaders(openai.OpenAI):
            @property
            def default_headers(self) -> dict[str, Any]:
                """The client's own include an organisation, a project and any others from the environment."""
                return headers

        return ClientWithOwnHeaders(
            api_key=self._key or "none",
            admin_api_key="",
            base_url=self._url,
            max_retries=0,  # each call has to count against the budget
            timeout=openai.Timeout(self.timeout, connect=min(self.timeout, 10)),
            # A proxy from the environment has no business with texts for this machine.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not self._is_local),
        )


def _is_address(url: object) -> bool:
    if not isinstance(url, str) or not re.fullmatch(r"https?://\S+", url) or not url.isprintable():
        return False
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False
