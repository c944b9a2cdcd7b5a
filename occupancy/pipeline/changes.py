"""A slot's change of state, as those who react to it get it."""

from typing import NamedTuple


class Change(NamedTuple):
    slot: int
    name: str
    before: str
    after: str
    cause: str
