"""The words that people and tools use for states, weather and times."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import PurePosixPath

from occupancy.vision.errors import BadInput
from training.formats.dataset import CONDITIONS

_FREE = {"free", "empty", "vacant", "available", "unoccupied", "open"}
_OCCUPIED = {
    *("occupied", "busy", "taken", "full", "parked", "used", "inuse", "filled", "unavailable"),
    *("car", "vehicle"),
}
_STATES = {
    prefix + word: (word in _OCCUPIED) != bool(prefix)
    for prefix in ("", "not", "non", "no")
    for word in _FREE | _OCCUPIED
}
_YES, _NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
_ANSWERS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_UNSAID = {
    *("", "unknown", "unsure", "undefined", "?", "n/a", "na", "-"),
    *("partiallyfree", "partiallyoccupied"),
}
_FILLER = re.compile(r"parking|(space|slot|spot|stall|bay|lot)s?|(?<=\w)[\s_-]+|\s+")
STATE_FIELDS = ("state", "occupied", "isoccupied", "occupancy")
"""Names of the columns and attributes that hold a state, surest first."""
_WEATHER = {"sunny": "sunny", "cloudy": "overcast", "overcast": "overcast", "rainy": "rain"}
_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"[T_ -]?(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?!\d)"
)


def folded(text: str) -> str:
    """One spelling for text that looks the same: letter case, accents, widths and spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def field_name(title: object) -> str:
    """A column's or attribute's title without case, punctuation and remarks in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", str(title)[:80].lower())


def parse_state(word: object) -> bool | None:
    """True for occupied, False for free, None where the label does not commit itself."""
    text = "" if word is None else folded(str(word))
    if (answer := yes_or_no(text)) is not None:
        return answer
    if (plain := _without_filler(text)) not in _STATES and plain not in _UNSAID:
        raise BadInput(f"{str(word)[:40]!r} is not a state; use free or occupied")
    return _STATES.get(plain)


def yes_or_no(text: str) -> bool | None:
    """Only when it stands alone: "no parking" does not say no, nor "slot 1" yes."""
    return _ANSWERS.get(re.sub(r"[.,]0*$", "", text.lower()))


def state_named(name: str) -> bool | None:
    """For names that may be about anything, such as folders', in which a yes or a 1 is no state."""
    return _STATES.get(_without_filler(folded(name)))


def _without_filler(text: str) -> str:
    return _FILLER.sub("", text).strip("_.")


def shape_state(classes: Sequence[object], answers: Iterable[tuple[str, object]]) -> bool | None:
    """From its classes and the answers to questions about it, which must not disagree."""
    states = {state_named(str(kind)) for kind in classes} | {
        parse_state(word) if field_name(question) in STATE_FIELDS else state_named(str(word))
        for question, word in answers
    }
    if {True, False} <= states:
        raise BadInput("it is labelled both free and occupied")
    return True in states if states - {None} else parse_state(classes[0] if classes else None)


def state_and_slot(kind: object, attributes: Mapping[str, object]) -> tuple[bool | None, str]:
    """Of a shape with a class and attributes, as CVAT writes them in its own format and in COCO."""
    fields = {field_name(name): value for name, value in attributes.items()}
    answers = [(name, fields[name]) for name in (*STATE_FIELDS, "status") if name in fields]
    return shape_state([kind], answers), slot_name(fields.get("slot", fields.get("name")))


def slot_name(value: object) -> str:
    """Empty for a JSON value that is neither text nor a number."""
    return str(value) if type(value) in (str, int, float) else ""


def conditions_in(text: str) -> tuple[str, ...]:
    words = {_WEATHER.get(word, word) for word in re.findall(r"\w+", text.lower())}
    return tuple(condition for condition in CONDITIONS if condition in words)


def weather_in_path(name: str) -> tuple[str, ...]:
    folders = PurePosixPath(name.lower()).parent.parts
    return tuple(dict.fromkeys(_WEATHER[folder] for folder in folders if folder in _WEATHER))


def time_in_name(name: str) -> datetime | None:
    """The year-first date and time that cameras put in file names."""
    if not (match := _TIME.search(PurePosixPath(name).name)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
