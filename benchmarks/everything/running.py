"""Measures one size, in a process of its own, since Django is set up once and on its database."""

import os
import sys
import time
from argparse import Namespace
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.everything.inputs import Inputs
from benchmarks.everything.measuring import Row, gathered, merged
from tests.support.receivers import mail_receiver, web_receiver
from tests.support.site import running_site

_SETTINGS = {"PARKWEB_PUBLIC_RATE_LIMIT": "0", "PARKWEB_METRICS_TOKEN": "for-the-benchmark-alone"}


def measure(options: Namespace, size: int) -> list[Row]:
    for name in [
        name for name in os.environ if name.startswith(("PARKWEB_", "DATABASE_", "REDIS_"))
    ]:
        del os.environ[name]  # They may name a real installation.
    started, rows = time.monotonic(), list[Row]()
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(None),
        web_receiver() as hooks,
        mail_receiver() as mail,
        running_site(
            Path(folder), options.mode, **_SETTINGS, **hooks.environment, **mail.environment
        ) as site,
    ):
        os.environ |= site.environment | {"DJANGO_SETTINGS_MODULE": "parkweb.settings"}
        django.setup()
        import parkweb.celery  # noqa: F401  Chores queue tasks.
        from benchmarks.everything.groups import GROUPS
        from benchmarks.everything.world import World

        world = World(site, Inputs(options.data, size, options.seed), hooks, mail)
        for name, group in GROUPS:
            if name in options.only:
                print(f"{time.monotonic() - started:4.0f} s  size {size}: {name}", file=sys.stderr)
                rows += gathered(name, partial(group, world))
    return list(merged(rows))
