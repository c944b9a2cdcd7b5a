import socket
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.cameras import http_camera


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A mock resolver: add a name's addresses to it. Nothing can connect beyond loopback."""
    known, connect = {"127.0.0.1": ["127.0.0.1"]}, socket.socket.connect

    def resolve(host, port, *arguments, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        ips = known[host]() if callable(known[host]) else known[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, port)) for ip in ips]

    def connect_on_loopback(self, address):
        assert self.family == socket.AF_UNIX or ip_address(address[0]).is_loopback
        connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect_on_loopback)
    return known


@pytest.fixture
def web():
    with http_camera() as camera:
        yield camera


@pytest.fixture
def site_admin(client_of):
    return client_of("site_admin")


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """Self-signed, as most cameras' are: the paths of the certificate and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=camera")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
    )
    folder, pem = tmp_path_factory.mktemp("tls"), serialization.Encoding.PEM
    (folder / "crt").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "crt", folder / "key"
