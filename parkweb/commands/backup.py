"""`backup`: the database, the files and the secret key in one file, while the site runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from occupancy.vision.errors import BadInput
from parkweb import environment
from parkweb.backups.saving import save_backup
from parkweb.commands import serving


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the zip to write, which must not exist yet")
    serving.add_data_dir_argument(parser)


def run(options: Namespace) -> int:
    # Setting up would make the folder, and a secret key in it.
    if not options.data_dir.exists() and not any(environment.service_urls()):
        raise BadInput(f"there is no installation to back up in {options.data_dir}")
    serving.set_up(options.data_dir)
    manifest = save_backup(options.file)
    for key in manifest.missing_files:
        print(f"warning: the database names {key}, which is not among the files", file=sys.stderr)
    print(f"Saved {manifest.summary} to {options.file}. It holds the secret key: keep it private.")
    return 0
