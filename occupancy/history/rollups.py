from datetime import datetime


def roll_up(now: datetime) -> None:
    pass
