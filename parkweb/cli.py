"""`parkweb X`, `./run X` and `python manage.py X`. A command imports only what it needs."""

import os
import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from occupancy.vision.errors import BadInput, describe_os_error

COMMANDS = {
    "demo": ("parkweb.commands.demo", "Serve a working demo lot"),
    "serve": ("parkweb.commands.serve", "Migrate the database and serve Parkweb"),
    "worker": ("parkweb.commands.worker", "Run tasks, in production"),
    "scheduler": ("parkweb.commands.scheduler", "Queue the work that is due, in production"),
    "health": ("parkweb.commands.health", "Check a process of this host, for containers"),
    "backup": ("parkweb.commands.backup", "Write the database, files and key to one file"),
    "restore": ("parkweb.commands.restore", "Fill an empty installation from a backup"),
    "relay": ("occupancy.relay_command", "Push the frames of this site's cameras to a server"),
    "classify": ("occupancy.classify_command", "Print each slot's state in some frames"),
    "adapt": ("training.adapt_command", "Fine-tune a model to one camera's frames"),
    "find_slots": ("occupancy.find_slots_command", "Propose a layout from one camera's frames"),
    "test": ("parkweb.commands.test", "Run the tests; further arguments go to pytest"),
}
_ON_THE_DATABASE = ("migrate", "createsuperuser", "changepassword")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "parkweb.settings"
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except BadInput as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        os._exit(141)  # The reader has gone, so a flush at exit would fail again.
    except OSError as error:
        sys.exit(f"error: {describe_os_error(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("help", "-h", "--help"):
        lines = (f"  {command:<11} {summary}" for command, (_, summary) in COMMANDS.items())
        print("usage: parkweb COMMAND [--help]\n", *lines, sep="\n")
        print("\nDjango's own commands, such as createsuperuser and changepassword, work too.")
        return 0
    if name not in COMMANDS:
        return _run_django_command(name, rest)
    path, summary = COMMANDS[name]
    module = import_module(path)
    parser = _Parser(prog=f"parkweb {name}", description=f"{summary}.")
    module.add_arguments(parser)
    # pytest reads its own options.
    status: int = module.run(parser.parse_args(["--", *rest] if name == "test" else rest))
    return status


def _run_django_command(name: str, arguments: list[str]) -> int:
    import django
    from django.core import management

    from parkweb import schema, startup

    django.setup()
    # Django's own server would have no sockets and no workers.
    known = {*COMMANDS, *management.get_commands()} - {"runserver", "testserver"}
    if name not in known:
        guess = "".join(f"; try {close}" for close in get_close_matches(name, known, 1))
        raise BadInput(f"there is no command {name!r}{guess} (see parkweb --help)")
    with ExitStack() as held:
        if name in _ON_THE_DATABASE and not {"-h", "--help"} & set(arguments):
            startup.check_services()
            if name == "migrate":
                held.enter_context(schema.locked())
            elif not schema.applied():
                raise BadInput(
                    f"there is no installation in {startup.database_name()}; "
                    "run parkweb migrate, or set the server's environment"
                )
        management.execute_from_command_line(["parkweb", name, *arguments])
    return 0
