"""Seeded damage to sound files. PARKWEB_TEST_FUZZ_SCALE=50 tries 50 times as many."""

import io
import json
import os
import random
import re
import zipfile
from contextlib import suppress

from tests.support.lot import zipped

SCALE = int(os.environ.get("PARKWEB_TEST_FUZZ_SCALE", "1"))
_VALUES = [None, True, 0, -1, 0.5, 2**63, 1e308, "", "nan", "\0", "a\nb", "é" * 300, [], {}, [[]]]
_NUMBERS = [b"0", b"-1", b"1e999", b"nan", b"1e-320", b"9" * 30, b"9" * 5000, "²".encode(), b""]
_PIECES = [b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff\xd9", b"%00", b"\xed\xa0\x80", b"../", b"::"]
_PIECES += [bytes([byte]) for byte in b"\0\x01\x0c\x0e\xff\r\n\"'<>&[]{},:;@%/\\ "]


def mutants(data, count, damage=None):
    rng = random.Random(len(data))
    return ((damage or damaged)(data, rng) for _ in range(count * SCALE))


def damaged(data, rng):
    if data[:1] in b"[{" and rng.random() < 0.7:
        with suppress(ValueError):
            return json.dumps(_with_odd_value(json.loads(data), rng)).encode()
    for _ in range(rng.choice([1, 1, 2, 4])):
        data = _slip(data, rng)
    return data


def damaged_inside(archive, rng):
    """A sound zip around a damaged entry, which a checksum would otherwise catch first."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        entries = {name: opened.read(name) for name in opened.namelist()}
    name = rng.choice([name for name in entries if not name.lower().endswith(".jpg")])
    return zipped(entries | {name: damaged(entries[name], rng)})


def _with_odd_value(document, rng):
    if not (document and isinstance(document, dict | list)) or rng.random() < 0.1:
        return rng.choice(_VALUES)
    key = rng.choice(list(document) if isinstance(document, dict) else range(len(document)))
    if rng.random() < 0.1:
        del document[key]
    else:
        document[key] = _with_odd_value(document[key], rng)
    return document


def _slip(data, rng):
    # Headers and indexes lie at the ends.
    near = rng.randint(0, min(len(data), 200))
    at, piece = rng.choice([near, len(data) - near, rng.randint(0, len(data))]), rng.choice(_PIECES)
    match rng.randrange(8):
        case 0:
            return data[:at] + data[at + rng.choice([1, 4, 40, len(data)]) :]
        case 1:
            return data[:at] + piece + data[at:]
        case 2:
            return data[:at] + data[at : at + 30] * 2 + data[at:]
        case 3 | 4 if numbers := list(re.finditer(rb"\d[\d.]*", data[:5000])):
            number = rng.choice(numbers)
            return data[: number.start()] + rng.choice(_NUMBERS) + data[number.end() :]
        case 5:
            piece = rng.randbytes(1)
    return data[:at] + piece + data[at + len(piece) :]
