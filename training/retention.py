from datetime import datetime


def enforce_retention(now: datetime) -> None:
    pass
