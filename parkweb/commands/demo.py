"""`demo`: a working lot, in a data folder of its own."""

import os
import secrets
from argparse import ArgumentParser, Namespace
from pathlib import Path

from occupancy.vision.errors import BadInput
from parkweb.commands import serving
from training.formats.recognition import load_dataset

_USERNAME = "demo"
# The demo must neither touch a real installation's data nor send people to its address.
_OF_A_REAL_SITE = ("DATABASE_URL", "REDIS_URL", "PARKWEB_S3_BUCKET", "PARKWEB_URL", "PARKWEB_HTTPS")


def add_arguments(parser: ArgumentParser) -> None:
    serving.add_port_argument(parser)
    serving.add_data_dir_argument(parser, below="demo")
    parser.add_argument(
        "--dataset", type=Path, metavar="PATH", help="replay this data set's longest series"
    )


def run(options: Namespace) -> int:
    for name in _OF_A_REAL_SITE:
        os.environ.pop(name, None)
    listener = serving.listen("127.0.0.1", options.port)
    dataset = load_dataset(options.dataset) if options.dataset else None
    with serving.migrated(options.data_dir):
        from training import demo

        password = _demo_password(options.data_dir / "demo_password")
        if dataset:
            demo.set_up_replayed_lot(dataset, options.data_dir / "replays")
        else:
            demo.set_up_rendered_lot()
        announcement = [
            f"The Parkweb demo is at {serving.address_of(listener)}/lots/{demo.SLUG}/",
            f"Sign in with username: {_USERNAME}  password: {password}",
        ]
        return serving.serve(listener, announcement)


def _demo_password(kept_at: Path) -> str:
    from django.contrib.auth.models import User

    if not kept_at.exists() or not kept_at.stat().st_size:
        if User.objects.exists():
            raise BadInput(
                f"{kept_at.parent} holds a real installation; give the demo another --data-dir"
            )
        kept_at.touch(mode=0o600)
        kept_at.write_text(secrets.token_hex(6))
    password = kept_at.read_text()
    if not User.objects.filter(username=_USERNAME).exists():
        User.objects.create_superuser(_USERNAME, password=password)
    return password
