"""Which addresses may be connected to: public ones, and the private ones that the user named."""

import ipaddress
import socket
from collections.abc import Callable, Iterable

import httpx

from masthead.errors import MastheadError

Resolver = Callable[[str], list[str]]

_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def web_url(address: str, base: httpx.URL | None = None) -> httpx.URL:
    """An http or https URL without its fragment. Anything else is refused."""
    try:
        url = (base.join(address) if base else httpx.URL(address)).copy_with(fragment=None)
        is_valid = url.scheme in _PORTS and url.host and 0 < _port(url) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise MastheadError(f"{address[:200]!r} is not an http or https address")
    if url.userinfo:
        raise MastheadError("an address with a user name or password would leave them in the archive")
    return url


class Guard:
    def __init__(self, named: Iterable[httpx.URL], resolver: Resolver = resolve) -> None:
        self._resolver = resolver
        self._unresolved = list(named)
        self._allowed: set[tuple[str, int]] = set()

    def addresses(self, url: httpx.URL) -> list[str]:
        """The IP addresses to connect to for this URL. The caller must not look the name up again."""
        found = self._look_up(url)
        # A named host is trusted where it first pointed, not wherever its DNS points later.
        for named in [each for each in self._unresolved if each.raw_host == url.raw_host]:
            self._allow(named, found)
        for address in found:
            if not (_is_public(address) or self._is_allowed(address, _port(url))):
                raise MastheadError(
                    f"{url.host} is at the private address {address}, which no source names. "
                    f"If it is yours, give --allow-host {url.netloc.decode()}"
                )
        return found

    def _look_up(self, url: httpx.URL) -> list[str]:
        try:
            return [str(ipaddress.ip_address(url.host))]
        except ValueError:
            pass
        try:
            return self._resolver(url.raw_host.decode())
        except (OSError, UnicodeError) as error:
            raise MastheadError(f"the host {url.host} was not found ({error})") from None

    def _allow(self, named: httpx.URL, addresses: list[str]) -> None:
        # A site that is named without a port may move between http and https.
        ports = [named.port] if named.port else _PORTS.values()
        self._allowed.update((address, port) for address in addresses for port in ports)
        self._unresolved.remove(named)

    def _is_allowed(self, address: str, port: int) -> bool:
        while (address, port) not in self._allowed and self._unresolved:
            named = self._unresolved[0]
            try:
                self._allow(named, self._look_up(named))
            except MastheadError:
                self._allow(named, [])
        return (address, port) in self._allowed


def _port(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        # These forms carry an IPv4 address, which is where the packets end up.
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)
