"""Email and webhooks."""

import os
from email.utils import parseaddr
from ipaddress import ip_network

from occupancy.vision.errors import BadInput
from parkweb import environment

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
SMTP_SECURITY = os.environ.get("PARKWEB_SMTP_SECURITY", "").strip().lower() or "starttls"
if SMTP_SECURITY not in _PORTS:
    raise BadInput(f"PARKWEB_SMTP_SECURITY must be starttls, tls or none, not {SMTP_SECURITY!r}")

SMTP_HOST = os.environ.get("PARKWEB_SMTP_HOST", "").strip()
SMTP_PORT = environment.whole_number("PARKWEB_SMTP_PORT", _PORTS[SMTP_SECURITY])
SMTP_USER = os.environ.get("PARKWEB_SMTP_USER", "")
SMTP_PASSWORD = os.environ.get("PARKWEB_SMTP_PASSWORD", "")
DEFAULT_FROM_EMAIL = os.environ.get("PARKWEB_MAIL_FROM", "").strip()
if SMTP_HOST and "@" not in parseaddr(DEFAULT_FROM_EMAIL)[1]:
    raise BadInput("PARKWEB_SMTP_HOST is set, so set PARKWEB_MAIL_FROM to the sender's address")

# The private networks that webhooks may reach.
try:
    WEBHOOK_NETWORKS = [ip_network(word) for word in environment.words("PARKWEB_WEBHOOK_NETWORKS")]
except ValueError as error:
    raise BadInput(f"PARKWEB_WEBHOOK_NETWORKS lists networks like 10.1.0.0/16: {error}") from None
