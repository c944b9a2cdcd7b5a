"""Hands one email to the mail server. Django's backend has no deadline for a whole exchange."""

import smtplib
import socket
from contextlib import closing, suppress
from email.charset import QP, Charset
from email.header import Header
from email.mime.nonmultipart import MIMENonMultipart
from email.utils import format_datetime, formataddr, parseaddr

import httpx
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.encoding import punycode

from occupancy.fetching.addresses import Peer
from occupancy.fetching.connections import Line, tls_context
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.models import Delivery
from occupancy.notices import attempts
from occupancy.notices.attempts import Outcome, Verdict, one_line

_SERVER = Peer("the mail server")


class _Smtp(smtplib.SMTP):
    def __init__(self, line: Line, own_name: str) -> None:
        self._line = line
        super().__init__(settings.SMTP_HOST, settings.SMTP_PORT, own_name)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        scheme = "smtps" if settings.SMTP_SECURITY == "tls" else "smtp"
        return self._line.connect(httpx.URL(scheme=scheme, host=host, port=port), verify_tls=True)


def send(delivery: Delivery) -> Outcome:
    if not settings.SMTP_HOST:
        return Outcome(Verdict.TROUBLED, "this worker has no mail server; set PARKWEB_SMTP_HOST")
    try:
        validate_email(delivery.address)
        recipient = _in_ascii("", delivery.address)
    except ValidationError, ValueError:
        return Outcome(Verdict.REFUSED, "that is not an email address")
    with Line(attempts.DEADLINE_S, _SERVER) as line:
        try:
            _exchange(line, recipient, delivery)
        except smtplib.SMTPRecipientsRefused as error:
            return _refusal(*error.recipients[recipient])
        except smtplib.SMTPDataError as error:
            return _refusal(error.smtp_code, error.smtp_error)
        except smtplib.SMTPResponseException as error:
            return _refusal(error.smtp_code, error.smtp_error)._replace(verdict=Verdict.TROUBLED)
        except CaptureFailed as error:
            return Outcome(Verdict.TROUBLED, str(error))
        except OSError as error:
            fault = f"the exchange with the mail server failed: {one_line(str(error))}"
            if not line.seconds_left:
                fault = f"the mail server did not finish within {attempts.DEADLINE_S:g} seconds"
            return Outcome(Verdict.TROUBLED, fault)
    return Outcome(Verdict.DELIVERED, "the mail server took it")


def _in_ascii(name: str, address: str) -> str:
    mailbox, _, domain = address.rpartition("@")
    return formataddr((name, f"{mailbox}@{punycode(domain)}"))


def _exchange(line: Line, recipient: str, delivery: Delivery) -> None:
    author = _in_ascii(*parseaddr(settings.DEFAULT_FROM_EMAIL))
    sender = parseaddr(author)[1]
    domain = sender.rpartition("@")[2]
    message = _message(delivery, author, recipient, domain)
    with closing(_Smtp(line, domain)) as smtp:
        if settings.SMTP_SECURITY == "starttls":
            smtp.starttls(context=tls_context(verify=True))
        if settings.SMTP_USER:
            smtp.login(settings.SMTP_USER, settings.SMTP_PASSWORD)
        smtp.send_message(message, sender, [recipient])
        with suppress(OSError):  # It has been taken, and must not be sent again.
            smtp.quit()


def _message(delivery: Delivery, author: str, recipient: str, domain: str) -> MIMENonMultipart:
    charset = Charset("utf-8")
    charset.body_encoding = QP
    message = MIMENonMultipart("text", "plain")
    message.set_payload(delivery.body, charset)
    subject = one_line(delivery.subject)
    # A name that looks like an encoded word is encoded itself, so that no reader decodes it.
    is_plain = subject.isascii() and "=?" not in subject
    message["Subject"] = Header(
        subject, None if is_plain else charset, header_name="Subject"
    ).encode()
    message["From"], message["To"] = author, recipient
    message["Date"] = format_datetime(delivery.created_at)
    message["Message-ID"] = f"<{delivery.message_id.hex}@{domain}>"
    message["Auto-Submitted"] = "auto-generated"
    return message


def _refusal(code: int, said: bytes | str) -> Outcome:
    words = one_line(said.decode(errors="replace") if isinstance(said, bytes) else said)
    verdict = Verdict.REFUSED if code >= 500 else Verdict.DEFERRED
    return Outcome(verdict, f"the mail server answered {code}: {words}")
