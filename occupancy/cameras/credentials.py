"""Cameras' user names and passwords, encrypted with a key that the database does not hold."""

from base64 import urlsafe_b64encode

import orjson
from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from occupancy.fetching.addresses import Credentials
from occupancy.fetching.outcomes import CaptureFailed, Step


def seal(credentials: Credentials) -> str:
    return _cipher().encrypt(orjson.dumps(vars(credentials))).decode() if credentials else ""


def unseal(sealed: str) -> Credentials:
    try:
        return Credentials(**orjson.loads(_cipher().decrypt(sealed))) if sealed else Credentials()
    except InvalidToken:
        fault = "the server's secret key has changed, so enter the user name and password again"
        raise CaptureFailed(Step.SIGN_IN, fault) from None


def _cipher() -> Fernet:
    key = salted_hmac("parkweb.camera-credentials", "", algorithm="sha256")
    return Fernet(urlsafe_b64encode(key.digest()))
