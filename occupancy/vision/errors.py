"""The error for input that a user can correct."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Even `parkweb --help` imports this module.
    from pydantic import ValidationError


class BadInput(ValueError):
    """Its message is one line that names the cause, fit to show to the user."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Names `subject`, such as a file, in any BadInput raised within."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{subject}: {error}") from None


def describe_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def describe_invalid(error: ValidationError) -> str:
    """The first fault of a validated document, with the path to it."""
    first = error.errors()[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    message = first["msg"].removeprefix("Value error, ")
    return f"{path.lstrip('.')}: {message}" if path else message
