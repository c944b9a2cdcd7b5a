"""A real webhook receiver and a real mail server, on loopback."""

import asyncio
import email
import email.policy
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from tests.support.processes import free_port

HANG, TRICKLE, FLOOD = "hang", "trickle", "flood"
SENDER = "Parkweb <parkweb@parkweb.test>"


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def type(self):
        return json.loads(self.body)["type"]

    def verified(self, secret):
        """Its payload. Raises unless the signature holds."""
        return Webhook(secret).verify(self.body, self.headers)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = server.answers.pop(0) if server.answers else server.usual
        server.posts.append(Post(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        with suppress(OSError):
            self._answer(answer)

    def _answer(self, answer):
        ending = self.server.ending
        if answer == HANG:
            ending.wait()
        elif answer == TRICKLE:
            self.wfile.write(b"HTTP/1.1")
            while not ending.wait(0.02):
                self.wfile.write(b" ")
        elif answer == FLOOD:
            self.wfile.write(b"HTTP/1.1 500 Oops\r\n\r\n")
            while not ending.is_set():
                self.wfile.write(b"x" * 2**16)
        else:
            status, headers = answer if isinstance(answer, tuple) else (answer, {})
            self.send_response(status)
            for name, value in (headers | {"Content-Length": "0"}).items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *arguments):
        pass


class WebReceiver(ThreadingHTTPServer):
    """Keeps every request in `posts`. Each gets the next of `answers`, or else the `usual` one:

    a status, a status with headers, `HANG`, `TRICKLE` or `FLOOD`.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts, self.answers, self.usual = [], [], 204
        self.ending = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.environment = {"PARKWEB_WEBHOOK_NETWORKS": "127.0.0.1"}


@contextmanager
def web_receiver(tls=None):
    with WebReceiver() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.ending.set()
            server.shutdown()


class MailReceiver:
    """Keeps what it takes in `messages`, and all that it is offered in `offered`.

    Each message gets the next of `answers`: an SMTP reply, or `HANG`. `unknown` are refused.
    """

    def __init__(self):
        self.messages, self.offered, self.recipients = [], [], []
        self.answers, self.unknown, self.port = [], set(), free_port()
        self.environment = {
            "PARKWEB_SMTP_HOST": "127.0.0.1",
            "PARKWEB_SMTP_PORT": str(self.port),
            "PARKWEB_SMTP_SECURITY": "none",
            "PARKWEB_MAIL_FROM": SENDER,
        }

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.unknown:
            return "550 No such person"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        answer = self.answers.pop(0) if self.answers else "250 OK"
        self.offered.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        if answer == HANG:
            await asyncio.Event().wait()
        if answer.startswith("250"):
            self.recipients += envelope.rcpt_tos
            self.messages.append(self.offered[-1])
        return answer


@contextmanager
def mail_receiver(**options):
    """`options` are aiosmtpd's."""
    receiver = MailReceiver()
    server = Controller(
        receiver, "127.0.0.1", receiver.port, server_hostname="mail.test", **options
    )
    server.start()
    try:
        yield receiver
    finally:
        server.stop()
