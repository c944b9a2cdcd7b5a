from collections.abc import Sequence
from datetime import datetime

from occupancy.models import Lot
from occupancy.pipeline.changes import Change


def note_changes(lot: Lot, changes: Sequence[Change], at: datetime) -> None:
    """Called in the transaction that stores the changes."""
