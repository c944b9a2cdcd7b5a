"""`restore`: fills an empty installation, of either mode, from a backup of either mode."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from parkweb.backups.restoring import restore_backup
from parkweb.commands import serving


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="what backup wrote")
    serving.add_data_dir_argument(parser)


def run(options: Namespace) -> int:
    serving.set_up(options.data_dir)
    manifest = restore_backup(options.file)
    print(f"Restored {manifest.summary}, as of {manifest.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
    return 0
