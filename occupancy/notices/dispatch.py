from datetime import datetime


def dispatch_deliveries(now: datetime) -> None:
    pass
