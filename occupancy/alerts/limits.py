from datetime import datetime


def check_limits(now: datetime) -> None:
    pass
