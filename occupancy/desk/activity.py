"""Who changed what, in words. A value is quoted only if it is of a kind that holds no secret."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Model

from occupancy.alerts.titles import title_of
from occupancy.models import Activity, Alert, Lot, Membership, Viewpoint

_REPEAT_WITHIN = timedelta(minutes=10)
_NAMES_LISTED = 12
_QUOTABLE = {"name", "slug", "kind", "role", "source", "time_zone"}
_BOOKKEEPING = {"configured_at", "next_capture_at", "unmasked_before", "fault", "fault_at"}
_WORDS = {
    "config": "connection settings",
    "debounce_s": "seconds before a change counts",
    "grace_s": "seconds before an alert",
    "masks": "privacy masks",
    "plan_outline": "place on the plan",
    "sealed_credentials": "credentials",
    "slug": "short name",
}
_VERBS = {"create": "Added", "destroy": "Deleted"}
# By view and action; `{}` is the thing. None marks a request that changes nothing.
_PHRASES = {
    "Alerts.acknowledge": "Acknowledged {}",
    "Alerts.dismiss": "Dismissed {}",
    "Alerts.restore": "Restored {}",
    "Calibrations.replace_hints": "Changed the calibration of {}",
    "Cameras.test": None,
    "Cameras.token": "Made a new token for {}",
    "Cameras.video": "Uploaded a video for {}",
    "Drawings.change_drawing": "Edited the slots, zones or masks of {}",
    "Drawings.find_slots": None,
    "Drawings.preview": None,
    "Erasures.count": None,
    "Imports.confirm": "Confirmed {}",
    "Labels.answers": "Checked labels",
    "LayoutFiles.convert": None,
    "Members.destroy": "Removed {}",
    "Plans.forget_plan": "Reset the plan of {}",
    "Plans.plan": "Rearranged the plan of {}",
    "Plans.remove_underlay": "Removed the picture under {}",
    "Plans.replace_underlay": "Put a picture under {}",
    "Posts.retry": "Retried {}",
    "Runs.cancel": "Cancelled {}",
    "Runs.create": "Started retraining",
    "Slots.destroy": "Archived {}",
    "Versions.promote": "Promoted {}",
    "Versions.roll_back": "Rolled back to the previous model",
    "Versions.use_shipped": "Went back to the shipped model",
    "Viewpoints.accept_realignment": "Realigned {}",
    "Viewpoints.propose_realignment": None,
    "Viewpoints.replace_layout": "Replaced the layout of {}",
    "Webhooks.secret": "Made a new secret for {}",
    "Webhooks.test": "Sent a test to {}",
}


class Subject:
    """The row that a request is about, with how it stood before."""

    def __init__(self, row: Model) -> None:
        self.row, self.name, self._before = row, named(row), deepcopy(_values(row))

    def changes(self) -> list[str]:
        return [
            _change(name, self._before[name], value)
            for name, value in _values(self.row).items()
            if self._before.get(name, value) != value and name not in _BOOKKEEPING
        ]


def named(row: Model) -> str:
    """Never by `str`, which may give an address with a password in it."""
    if isinstance(row, Membership):
        return f"member “{row.user.username}” ({row.get_role_display()})"
    if isinstance(row, Alert):
        return f"alert {row.pk}, “{title_of(row)}”"
    if isinstance(row, Viewpoint):
        return f"view “{row.name}” of {named(row.camera)}"
    noun = str(row._meta.verbose_name)
    if name := vars(row).get("name"):
        return f"{noun} “{name}”"
    return f"{noun} {vars(row).get('number', row.pk)}"


def describe(
    view: str, action: str, subject: Subject | None, noun: str, settings: Mapping[str, Any]
) -> str | None:
    """`settings` are the fields that were both sent and answered, with the answer's values."""
    thing = subject.name if subject else noun
    if (key := f"{view}.{action}") in _PHRASES:
        return (phrase := _PHRASES[key]) and phrase.format(thing)
    if action in _VERBS:
        return f"{_VERBS[action]} {thing}"
    is_update = action in ("update", "partial_update")
    if subject and is_update and (changes := subject.changes()):
        return f"Changed {thing}: {', '.join(changes)}"
    # An action that has no phrase is told by its name.
    summary = f"Saved {thing}" if is_update else _told_action(action)
    if subject and not is_update and not isinstance(subject.row, Lot):
        summary += f" of {thing}"
    told = [" ".join(filter(None, (_words(k), _shown(k, v)))) for k, v in settings.items()]
    return f"{summary}: {', '.join(told)}" if told else summary


def record(lot: Lot, username: str, token_name: str, summary: str, now: datetime) -> None:
    entry = {"lot": lot, "username": username, "token_name": token_name, "summary": summary}
    last = lot.activity.filter(at__gt=now - _REPEAT_WITHIN).values_list("pk", flat=True).first()
    if not Activity.objects.filter(pk=last or 0, **entry).update(at=now, times=F("times") + 1):
        Activity.objects.create(at=now, **entry)


def listed(noun: str, names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return f"{noun}{'s' * (len(names) != 1)} {', '.join(names[:_NAMES_LISTED])}{more}"


def local_time(lot: Lot, at: datetime) -> str:
    return f"{at.astimezone(lot.zone):%Y-%m-%d %H:%M %Z}"


def _values(row: Model) -> dict[str, Any]:
    """Those that are loaded. Another row's key means nothing to a reader, so it is not a number."""
    values = {}
    for field in row._meta.concrete_fields:
        if field.attname in vars(row):
            value = vars(row)[field.attname]
            if field.choices:
                value = dict(field.flatchoices).get(value, value)
            values[field.name] = str(value) if field.is_relation else value
    return values


def _change(name: str, before: Any, after: Any) -> str:
    old, new = _shown(name, before), _shown(name, after)
    return f"{_words(name)} from {old} to {new}" if old and new else _words(name)


def _shown(name: str, value: Any) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:.10g}"
    if value is None:
        return "none"
    return f"“{value}”" if isinstance(value, str) and name in _QUOTABLE else None


def _told_action(action: str) -> str:
    return re.sub("^(change|replace|set|update) ", "changed ", _words(action)).capitalize()


def _words(name: str) -> str:
    plain = re.sub("_s$", " in seconds", re.sub("_m$", " in metres", name.removeprefix("is_")))
    return _WORDS.get(name) or plain.replace("_", " ")
