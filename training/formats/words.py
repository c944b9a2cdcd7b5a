"""The words that people and tools use for states, weather and times."""

import re
import unicodedata
from datetime import datetime
from pathlib import PurePosixPath

from occupancy.vision.errors import BadInput

_FREE = {"free", "empty", "vacant", "available", "unoccupied", "open", "0", "false", "no", "n"}
_OCCUPIED = {
    *("occupied", "busy", "taken", "full", "parked", "used", "inuse", "filled", "unavailable"),
    *("car", "vehicle", "1", "true", "yes", "y"),
}
_UNSAID = {"", "unknown", "unsure", "?", "n/a", "na", "-", "partiallyfree", "partiallyoccupied"}
_FILLER = re.compile(r"parking|spaces?|slots?|spots?|bays?|lots?|(?<=\w)[\s_-]+|\s+|[.,]0+$")
_WEATHER = {"sunny": "sunny", "cloudy": "overcast", "overcast": "overcast", "rainy": "rain"}
_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"[T_ -]?(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?(?!\d)"
)


def folded(text: str) -> str:
    """One spelling for text that looks the same: letter case, accents, widths and spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse_state(word: object) -> bool | None:
    """True for occupied, False for free, None where the label does not commit itself."""
    plain = _FILLER.sub("", "" if word is None else folded(str(word))).strip("_.")
    if plain in _UNSAID:
        return None
    for prefix in ("", "not", "non", "no"):
        rest = plain[len(prefix) :]
        if plain.startswith(prefix) and rest in _FREE | _OCCUPIED:
            return (rest in _OCCUPIED) != bool(prefix)
    raise BadInput(f"{str(word)[:40]!r} is not a state; use free or occupied")


def slot_name(value: object) -> str:
    """Empty for a JSON value that is neither text nor a number."""
    return str(value) if type(value) in (str, int, float) else ""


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
