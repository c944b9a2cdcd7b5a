"""Posts one Standard Webhooks message, through the same guard as cameras' connections."""

import secrets
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse

import httpx
from django.conf import settings
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from occupancy.cameras.credentials import seal, unseal
from occupancy.fetching.addresses import (
    HTTP_SCHEMES,
    Credentials,
    Peer,
    checked_url,
    is_public_ip,
    plain_ip,
)
from occupancy.fetching.connections import Line
from occupancy.fetching.outcomes import CaptureFailed
from occupancy.models import Delivery, Webhook
from occupancy.notices import attempts
from occupancy.notices.attempts import Outcome, Verdict, one_line
from occupancy.vision.errors import BadInput

_ANSWER_BYTES = 200
_LONGEST_WAIT_S = 3600


def _may_have(ip: str) -> bool:
    return is_public_ip(ip) or any(plain_ip(ip) in each for each in settings.WEBHOOK_NETWORKS)


RECEIVER = Peer(
    "the receiver",
    _may_have,
    "private addresses are not allowed, unless the server's PARKWEB_WEBHOOK_NETWORKS lists them",
)


def checked_receiver(address: str) -> str:
    if checked_url(address, HTTP_SCHEMES, RECEIVER).userinfo:
        raise BadInput("the address cannot hold a user name or password; messages are signed")
    return address


def new_secret() -> tuple[str, str]:
    """A secret to show once, and the same encrypted, to store."""
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    return secret, seal(Credentials(password=secret))


def webhook_id(delivery: Delivery) -> str:
    return f"msg_{delivery.message_id.hex}"


def post(webhook: Webhook, delivery: Delivery) -> Outcome:
    try:
        signer = Signer(unseal(webhook.sealed_secret).password)
    except CaptureFailed:
        return Outcome(Verdict.TROUBLED, "the server's secret key has changed; make a new secret")
    url, now = httpx.URL(webhook.url), timezone.now()
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": "Parkweb",
        "Content-Type": "application/json",
        "Connection": "close",
        "webhook-id": webhook_id(delivery),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(webhook_id(delivery), now, delivery.body),
    }
    connection = HTTPConnection("", 0)
    connection.auto_open = 0
    with Line(attempts.DEADLINE_S, RECEIVER) as line:
        try:
            with line.connect(url, verify_tls=True) as connection.sock:
                connection.request("POST", url.raw_path.decode(), delivery.body.encode(), headers)
                with closing(connection.getresponse()) as response:
                    return _outcome_of(response)
        except CaptureFailed as error:
            fault = str(error)
        except OSError, HTTPException, ValueError:
            fault = "the receiver hung up, or does not speak HTTP"
            if not line.seconds_left:
                fault = f"the receiver did not answer within {attempts.DEADLINE_S:g} seconds"
    return Outcome(Verdict.TROUBLED, fault)


def _outcome_of(response: HTTPResponse) -> Outcome:
    text = f"the receiver answered {response.status}"
    if response.status // 100 == 2:
        return Outcome(Verdict.DELIVERED, text)
    if response.status == 410:
        return Outcome(Verdict.GONE, f"{text}, which turned the webhook off")
    if response.status // 100 == 3:
        return Outcome(Verdict.TROUBLED, f"{text}; redirects are not followed")
    if said := one_line(response.read1(_ANSWER_BYTES).decode(errors="replace")):
        text += f": {said}"
    wait = response.getheader("Retry-After", "").strip()[:9]
    return Outcome(
        Verdict.TROUBLED, text, min(int(wait), _LONGEST_WAIT_S) if wait.isdecimal() else 0
    )
