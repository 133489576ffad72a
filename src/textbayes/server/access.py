"""Who may ask: not a page of another site, and for corrections only the token's holder."""

import hmac
import ipaddress
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from textbayes.errors import SettingsError
from textbayes.server.limits import RefusalError

RawHeaders = dict[bytes, bytes]
CORRECTIONS = "/learn", "/forget"


class Access:
    def __init__(self, token: str | None, allowed_hosts: Iterable[str], own_host: str) -> None:
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SettingsError("A header cannot carry this token. Use printable ASCII only.")
        self._token = token.encode()
        self._own_name = _host_name(own_host.encode())
        self._names = set()
        for host in allowed_hosts:
            if not (name := _host_name(host.encode())):
                raise SettingsError(f"{host!r} is not a host name. Give one such as example.org.")
            self._names.add(name)

    @property
    def corrections(self) -> bool:
        return bool(self._token)

    def check_host(self, headers: RawHeaders) -> None:
        """A site can point its own name at this machine, and the browser then trusts it."""
        name = _host_name(headers.get(b"host", b"localhost"))
        allowed = name == self._own_name or name in self._names or "*" in self._names
        if not (allowed or _is_fixed(name)):
            raise RefusalError(
                403,
                "This server does not answer to the name in the Host header. "
                "Use its IP address, or start it with --allow-host NAME.",
            )

    def check_site(self, headers: RawHeaders) -> None:
        """Browsers say where a request comes from. Other clients send neither header."""
        if site := headers.get(b"sec-fetch-site"):
            own = site in (b"same-origin", b"none")
        elif origin := headers.get(b"origin"):
            # Behind a proxy that rewrites Host, the page's own origin is an allowed name.
            host = headers.get(b"host", b"")
            proxied = _host_name(origin) in self._names - {_host_name(host)}
            own = proxied or origin.partition(b"://")[2] == host
        else:
            own = True
        if not own:
            raise RefusalError(
                403,
                "A page of another site may not use this server. Call it from that site's back "
                "end, or if a proxy serves this page, start it with --allow-host NAME.",
            )

    def check_token(self, headers: RawHeaders) -> None:
        if not self._token:
            raise RefusalError(
                403, "Corrections are off. Start the server with --token or TEXTBAYES_TOKEN."
            )
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token):
            raise RefusalError(
                401, "The token is missing or wrong. Send it as 'Authorization: Bearer TOKEN'."
            )


@lru_cache(maxsize=64)
def _host_name(address: bytes) -> str:
    """The lower-case name in a host or an origin, or "" if there is none."""
    try:
        name = urlsplit("//" + address.decode().rpartition("://")[2]).hostname
    except ValueError:
        return ""
    return (name or "").removesuffix(".")


@lru_cache(maxsize=64)
def _is_fixed(name: str) -> bool:
    """Whether no site's name server has a say in where this name leads."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return True
