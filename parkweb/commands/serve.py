"""`serve`: the real thing."""

import os
from argparse import ArgumentParser, Namespace

from parkweb import environment
from parkweb.commands import serving


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    serving.add_server_arguments(parser)


def run(options: Namespace) -> int:
    listener = serving.listen(options.host, options.port)
    # Listening on every interface, it cannot know which names it will be reached by.
    names = "*" if options.host in ("0.0.0.0", "::") else f"{options.host} [{options.host}]"
    os.environ.setdefault("PARKWEB_ALLOWED_HOSTS", names)
    with serving.migrated(options.data_dir or environment.data_dir()):
        from occupancy.pages import first_admin_path

        address = serving.address_of(listener)
        announcement = [f"Parkweb is at {address}/"]
        if path := first_admin_path():
            announcement.append(f"Create the first administrator at {address}{path}")
        return serving.serve(listener, announcement)
