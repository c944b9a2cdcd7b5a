"""Host names, HTTPS, cookies and the content security policy."""

import os
from urllib.parse import urlsplit

from django.utils.csp import CSP

from parkweb import environment
from parkweb.settings.site import SITE_URL

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.words("PARKWEB_ALLOWED_HOSTS")]
_site = urlsplit(SITE_URL.lower())
if _site.hostname:
    ALLOWED_HOSTS.append(f"[{_site.hostname}]" if ":" in _site.hostname else _site.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]

SESSION_COOKIE_NAME = "parkweb_session"
CSRF_COOKIE_NAME = "parkweb_csrf"
CSRF_FAILURE_VIEW = "occupancy.pages.csrf_failure"

if environment.whole_number("PARKWEB_HTTPS", int(_site.scheme == "https")):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # Believed from anyone: a client that lies in it spoils only its own redirect.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Probes and cameras may come from behind the proxy, and a redirect cannot unsend a token.
    SECURE_REDIRECT_EXEMPT = [r"^api/v1/", r"^(livez|healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and its preloading, bind other sites: the domain's owner decides those.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

METRICS_TOKEN = os.environ.get("PARKWEB_METRICS_TOKEN", "").strip()

SECURE_CSP: dict[str, list[str]] = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF],
    "style-src": [CSP.SELF],
    "img-src": [CSP.SELF, "blob:", "data:"],
    "connect-src": [CSP.SELF],
    "form-action": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}
