"""Who may talk to the server. This needs none of the extra, so a bad choice is refused at once."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from urllib.parse import urlsplit

from keysift.errors import KeysiftError

TOKEN_VARIABLE = "KEYSIFT_TOKEN"
SHORTEST_TOKEN = 16


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


def _name_in(authority: str) -> str:
    """The host of "name:port"; empty if it is malformed."""
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    is_plain = parts.netloc == authority and "@" not in authority
    return parts.hostname if is_plain and parts.hostname else ""


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()  # of one length, so a comparison does not give the token's away


@dataclass(frozen=True)
class Access:
    token_digest: bytes | None
    machine_names: frozenset[str]
    allowed_names: frozenset[str]  # given by the user; pages at these may call too
    is_public: bool

    @classmethod
    def of(cls, host: str, token: str | None, allowed_hosts: Sequence[str]) -> Self:
        is_public, names = not is_loopback(host.lower()), frozenset(map(_name_in, allowed_hosts))
        if "" in names:
            raise KeysiftError("--allow-host takes a name such as labels.example.org, with no http://.")
        if token is not None and (len(token) < SHORTEST_TOKEN or not all("!" <= c <= "~" for c in token)):
            raise KeysiftError(
                f"The token needs {SHORTEST_TOKEN} or more ASCII characters and no spaces. "
                "Make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"
            )
        if token is None and (is_public or names):
            raise KeysiftError(
                f"Other machines could reach {host if is_public else min(names)}, so that needs a token. "
                f"Put one in {TOKEN_VARIABLE}, or name a file that holds it with --token-file."
            )
        machine_names = frozenset([host.lower(), socket.gethostname().lower()] if is_public else [])
        return cls(None if token is None else _digest(token.encode()), machine_names, names, is_public)

    @lru_cache(256)  # noqa: B019 (an Access lives as long as its process)
    def takes_host(self, host: str) -> bool:
        """A web page can turn a browser against a local server by a name, but not by an address."""
        name = _name_in(host)
        is_known = is_loopback(name) or name in self.machine_names or name in self.allowed_names
        return is_known or (self.is_public and _address(name) is not None)

    def takes_origin(self, origin: str, host: str) -> bool:
        scheme, _, authority = origin.lower().partition("://")
        return scheme in ("http", "https") and (
            authority == host.lower() or _name_in(authority) in self.allowed_names
        )

    def takes_authorization(self, header: bytes) -> bool:
        if self.token_digest is None:
            return True
        scheme, _, token = header.partition(b" ")
        return hmac.compare_digest(_digest(token.strip()), self.token_digest) and scheme.lower() == b"bearer"
