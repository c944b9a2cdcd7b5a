"""Cameras' addresses, and the guard that every outgoing connection passes."""

import re
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote

import httpx

from occupancy.fetching.outcomes import CaptureFailed, Step
from occupancy.vision.errors import BadInput

HTTP_SCHEMES, RTSP_SCHEMES = ("http", "https"), ("rtsp", "rtsps")
MAX_ADDRESS_LENGTH = 1000
MAX_CREDENTIAL_LENGTH = 128
_PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
# "This network", and the clouds' metadata services that are not link-local.
_BARRED = [ip_network(n) for n in ("0.0.0.0/8", "100.100.100.200", "fd00:ec2::254", "240.0.0.0/4")]
_CARRY_IPV4 = [ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96")]
_PASSWORD_IN_PATH = re.compile(r"[?&;/_](password|passwd|pass|pwd|loginpas)=(?!\{password\})", re.I)
# Of these, `is_global` knows only some, depending on Python's version.
_ROUTED_IPV6 = ip_network("2000::/3")
_NOT_PUBLIC = [ip_network(network) for network in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16")]
_NOT_ALLOWED = "link-local, multicast and cloud metadata addresses are not allowed"


@dataclass(frozen=True)
class Credentials:
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return bool(self.username or self.password)


@dataclass(frozen=True)
class Target:
    address: str
    credentials: Credentials = field(default_factory=Credentials)
    verify_tls: bool = True

    def url(self) -> httpx.URL:
        """With credentials only where the address has `{username}` or `{password}`."""
        address = self.address
        for name, value in vars(self.credentials).items():
            address = address.replace(f"{{{name}}}", quote(value, safe=""))
        return httpx.URL(address)


def plain_ip(text: str) -> IPv4Address | IPv6Address:
    """An IPv4 address as itself, also when an IPv6 address carries it."""
    ip = ip_address(text)
    is_carrier = isinstance(ip, IPv6Address) and any(ip in network for network in _CARRY_IPV4)
    return ip_address(ip.packed[-4:]) if is_carrier else ip


def is_allowed_ip(text: str) -> bool:
    """Private networks and loopback are allowed, since cameras and their recorders live there."""
    ip = plain_ip(text)
    is_special = ip.is_link_local or ip.is_multicast or ip.is_unspecified
    return not is_special and not any(ip in network for network in _BARRED)


def is_public_ip(text: str) -> bool:
    ip = plain_ip(text)
    is_routed = ip.is_global and (ip.version == 4 or ip in _ROUTED_IPV6)
    return is_routed and not any(ip in network for network in _NOT_PUBLIC)


@dataclass(frozen=True)
class Peer:
    """What is connected to: its name in messages, and the addresses that it may have."""

    name: str
    may_have: Callable[[str], bool] = lambda ip: True
    """Narrows `is_allowed_ip`, which holds for every peer."""
    refusal: str = ""
    certificate_advice: str = ""

    def fault_of(self, ip: str) -> str:
        if not is_allowed_ip(ip):
            return _NOT_ALLOWED
        return "" if self.may_have(ip) else self.refusal


CAMERA = Peer("the camera", certificate_advice="; if it made its own, stop checking it")


def checked_address(address: str, schemes: tuple[str, ...]) -> str:
    """A camera's. No message repeats the address."""
    rest = _after_scheme(address, schemes)
    # A password may hold "/" or "#" itself, and then seems to be a port and a path.
    if re.match(r"[^/?]*@|[^/?\[]*:(?!\d+/).*@", rest):
        raise BadInput("put the user name and password in their own fields, not in the address")
    if _PASSWORD_IN_PATH.search(rest):
        raise BadInput("write {password} in the address, and put the password in its own field")
    checked_url(address, schemes, CAMERA)
    return address


def checked_url(address: str, schemes: tuple[str, ...], peer: Peer) -> httpx.URL:
    """What can be told without looking the name up."""
    _after_scheme(address, schemes)
    try:
        url = httpx.URL(address)
        is_valid = re.fullmatch(r"[\w.:%-]+", url.host) and 0 < port_of(url) < 2**16
    except httpx.InvalidURL, UnicodeError:
        is_valid = False
    if not is_valid or "#" in address or re.search(r"\s", address):
        raise BadInput("the address needs a valid host and port, and no spaces or #")
    try:
        fault = peer.fault_of("127.0.0.1" if url.host == "localhost" else url.host)
    except ValueError:
        return url  # A name, which is checked whenever it is looked up.
    if fault:
        raise BadInput(fault)
    return url


def _after_scheme(address: str, schemes: tuple[str, ...]) -> str:
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in schemes or not rest:
        raise BadInput(f"the address must start with {' or '.join(f'{s}://' for s in schemes)}")
    return rest


def port_of(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def resolve(url: httpx.URL, peer: Peer = CAMERA) -> list[str]:
    """Connect to these and not to the name, which might resolve differently a second time."""
    try:
        found = socket.getaddrinfo(url.raw_host.decode(), port_of(url), type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise CaptureFailed(Step.NAME, f"{peer.name}'s host name is not known") from None
    ips = list(dict.fromkeys(str(address[0]) for *_, address in found))
    for fault in filter(None, map(peer.fault_of, ips)):
        raise CaptureFailed(Step.NAME, fault)
    return ips
