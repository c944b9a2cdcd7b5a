"""`serve`: the real thing."""

import os
from argparse import ArgumentParser, Namespace

from django.conf import settings

from parkweb import environment
from parkweb.commands import serving


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: this machine only; 0.0.0.0 is every network"
    )
    serving.add_port_argument(parser)
    serving.add_data_dir_argument(parser)


def run(options: Namespace) -> int:
    listener = serving.listen(options.host, options.port)
    os.environ["PARKWEB_ALLOWED_HOSTS"] = " ".join(host_names(options.host))
    with serving.migrated(options.data_dir):
        return serving.serve(listener, announcement(serving.address_of(listener)))


def host_names(host: str) -> list[str]:
    given = environment.words("PARKWEB_ALLOWED_HOSTS")
    if host in ("0.0.0.0", "::"):
        return given or ["*"]  # It cannot know which names it will be reached by.
    return [*given, f"[{host}]" if ":" in host else host]


def announcement(address: str) -> list[str]:
    from occupancy.pages import first_admin_path

    lines = [f"Parkweb is at {address}/"]
    if settings.SECURE_SSL_REDIRECT and settings.SITE_URL:  # Pages open only through the proxy.
        lines = [f"Parkweb is at {settings.SITE_URL}/, behind a proxy to {address}"]
        address = settings.SITE_URL
    if path := first_admin_path():
        lines.append(f"Create the first administrator at {address}{path}")
    return lines
