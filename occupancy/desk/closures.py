from datetime import datetime


def reopen_due_slots(now: datetime) -> None:
    pass
