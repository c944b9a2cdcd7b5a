"""The one publisher of a lot's messages. Nothing leaves before its transaction commits."""

import time
from typing import Any

import orjson
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

from occupancy.compiled import Argument, Compiled
from occupancy.models import Lot, Role

_SET_SEQ = Compiled(Lot.objects.filter(pk=Argument("key")), seq=Argument("seq"))

ANY_LOT = 0
changed_at: dict[int, float] = {}
"""By lot key: when this process last learnt of a change, on the monotonic clock."""


def note_change(lot_id: int) -> None:
    """Whoever learns of a change from this process then finds it in the public API's cache too."""
    changed_at[lot_id] = changed_at[ANY_LOT] = time.monotonic()


def group_of(lot_id: int) -> str:
    return f"lot.{lot_id}"


def states_text(kind: str, seq: int, states: dict[str, str], **more: object) -> str:
    slots = [{"id": name, "state": state} for name, state in states.items()]
    return orjson.dumps({"type": kind, "seq": seq, "slots": slots, **more}).decode()


def send_update(lot: Lot, states: dict[str, str]) -> None:
    """Call it with the lot locked."""
    _publish(lot.pk, {"type": "update", "seq": _next_seq(lot), "states": states})


def send_reshaped(lot: Lot) -> None:
    """Slots were edited, so watchers need a snapshot. Call it with the lot locked."""
    _publish(lot.pk, {"type": "reshaped", "seq": _next_seq(lot)})


def send_to_members(lot_id: int, message: dict[str, Any], role: Role = Role.VIEWER) -> None:
    text = orjson.dumps(message, option=orjson.OPT_UTC_Z).decode()
    _publish(lot_id, {"type": "members", "role": role.value, "text": text})


def send_members_changed(lot_id: int) -> None:
    """Makes every socket check its access, when nothing public has changed."""
    _publish(lot_id, {"type": "access"})


def send_access_changed(lot_id: int) -> None:
    """Returns only once no web process still trusts what it had cached of the lot."""
    send_members_changed(lot_id)
    transaction.on_commit(lambda: time.sleep(settings.PUBLIC_CACHE_TRUST_S))


def _next_seq(lot: Lot) -> int:
    lot.seq += 1
    _SET_SEQ.update(key=lot.pk, seq=lot.seq)
    return lot.seq


def _publish(lot_id: int, event: dict[str, Any]) -> None:
    # A failed send is only logged: the hub notices the missing number and resynchronises.
    transaction.on_commit(lambda: _send(lot_id, event), robust=True)


def _send(lot_id: int, event: dict[str, Any]) -> None:
    if event["type"] != "members":
        note_change(lot_id)
    get_channel_layer().publish(group_of(lot_id), event)
