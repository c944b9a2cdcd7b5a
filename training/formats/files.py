"""A folder or zip of label files and images, read within limits."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

import orjson
from defusedxml import DefusedXmlException, ElementTree

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import FRAME_SUFFIXES, inspect_frame
from training.formats.words import folded
from training.formats.zips import open_zip, refusing_damage

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_FILE_BYTES = 64 * 2**20
MAX_XML_DEPTH = 32
# What tools add to a name: Label Studio and our exports a hash before it, Roboflow one after it.
_TOOL_HASH = re.compile(r"^([0-9a-f]{8}(-|__))+|_(jpe?g|png|webp)\.rf\.\w+$")

Openers = Mapping[str, Callable[[], IO[bytes]]]
_ByPlainStem = dict[str, list[tuple[str, PurePosixPath]]]


class Files:
    """Files by their relative path, with forward slashes."""

    def __init__(self, openers: Openers) -> None:
        self._openers = dict(sorted(openers.items()))
        self._found: dict[tuple[str, str], str] = {}

    @classmethod
    def at(cls, path: Path) -> Files:
        """A folder with everything below it, or a zip."""
        if not path.is_dir():
            return cls.in_zip(_open(path))
        found = (file for file in path.rglob("*") if file.is_file())
        return cls.tidied({f.relative_to(path).as_posix(): partial(_open, f) for f in found})

    @classmethod
    def tidied(cls, openers: Openers) -> Files:
        """Without the hidden files that operating systems and editors leave about."""
        return cls({name: opener for name, opener in openers.items() if not _is_litter(name)})

    @classmethod
    def listed(cls, paths: Iterable[Path]) -> Files:
        return cls({cls.name_of(path): partial(_open, path) for path in paths})

    @staticmethod
    def name_of(path: Path) -> str:
        return path.absolute().as_posix()

    @classmethod
    def in_zip(cls, file: IO[bytes]) -> Files:
        archive, entries = open_zip(file)
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise BadInput(f"the archive unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        openers = {}
        for entry in entries:
            parts = entry.filename.replace("\\", "/").split("/")
            if not parts[0] or re.match("[A-Za-z]:", parts[0]) or ".." in parts:
                raise BadInput(f"the archive holds an unsafe path: {entry.filename!r}")
            if entry.file_size > MAX_FILE_BYTES:
                raise BadInput(_too_large(entry.filename))
            name = "/".join(part for part in parts if part not in ("", "."))
            openers[name] = partial(archive.open, entry)
        return cls.tidied(openers)

    def __or__(self, other: Files) -> Files:
        if shared := self._openers.keys() & other._openers.keys():
            raise BadInput(f"two files are both named {min(shared)!r}")
        return Files(self._openers | other._openers)

    def __contains__(self, name: str) -> bool:
        return name in self._openers

    @property
    def names(self) -> list[str]:
        return list(self._openers)

    def ending(self, *suffixes: str) -> list[str]:
        return [name for name in self._openers if name.lower().endswith(suffixes)]

    def containing(self, suffix: str | tuple[str, ...], *patterns: bytes) -> list[str]:
        """Recognises files without parsing them, so that a broken one is reported as what it is."""
        contents = ((n, self.read(n)) for n in self._openers if n.lower().endswith(suffix))
        return [name for name, data in contents if all(re.search(p, data) for p in patterns)]

    @cached_property
    def images(self) -> list[str]:
        return self.ending(*FRAME_SUFFIXES)

    def read(self, name: str) -> bytes:
        with refusing_damage(f"{name} is damaged in the archive"), self._openers[name]() as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise BadInput(_too_large(name))
        return data

    def reader(self, name: str) -> Callable[[], bytes]:
        return partial(self.read, name)

    def text(self, name: str) -> str:
        try:
            return self.read(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise BadInput(f"{name} is not UTF-8 text; save it as UTF-8") from None

    def json(self, name: str) -> Any:
        try:
            return orjson.loads(self.text(name))
        except orjson.JSONDecodeError as error:
            raise BadInput(f"{name} is not valid JSON: {error}") from None

    def xml(self, name: str) -> Element:
        data = self.read(name)
        try:
            root: Element = ElementTree.fromstring(data)
        except DefusedXmlException:
            raise BadInput(f"{name} declares XML entities, which are not allowed") from None
        except (ParseError, LookupError, ValueError) as error:
            raise BadInput(f"{name} is not valid XML: {error}") from None
        level = [root]
        for _ in range(MAX_XML_DEPTH):
            level = [child for parent in level for child in parent]
        if level:
            raise BadInput(f"{name} is nested more than {MAX_XML_DEPTH} deep")
        return root

    def image_size(self, name: str) -> tuple[int, int]:
        frame = inspect_frame(self.read(name))
        return frame.width, frame.height

    def find_image(self, reference: str, beside: str = "") -> str:
        """The image that the label file `beside` means, though a tool moved or renamed it."""
        if (key := (reference, beside)) not in self._found:
            self._found[key] = self._search(reference, beside)
        return self._found[key]

    def _search(self, reference: str, beside: str) -> str:
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        if (exact := str(PurePosixPath(beside).parent / wanted)) in self._openers:
            return exact
        # If its own folder is there without it, a namesake elsewhere is another camera's or day's.
        by_stem = self._images_in.get(wanted.parent.name.lower()) or self._images_in.get("", {})
        stem = _stem(wanted)
        # A hash may be added or lost. Two that differ, like two dates, name different pictures.
        candidates = [
            path
            for other, path in by_stem.get(_TOOL_HASH.sub("", stem), [])
            if stem in other or other in stem
        ]
        near = PurePosixPath(beside).parent.parts
        preferences: list[Callable[[PurePosixPath], int]] = [
            lambda path: _shared_run(reversed(path.parts), reversed(wanted.parts)),
            lambda path: path.stem.lower() in (wanted.stem.lower(), wanted.name.lower()),
            lambda path: _shared_run(path.parts, near),
            lambda path: len(set(path.parent.parts) & set(near)),
        ]
        for preference in preferences:
            if len(candidates) > 1:
                best = max(map(preference, candidates))
                candidates = [path for path in candidates if preference(path) == best]
        if not candidates:
            raise BadInput(f"no image named {wanted.name!r} came with the labels")
        if len(candidates) > 1:
            raise BadInput(f"{wanted.name!r} could be {candidates[0]} or {candidates[1]}")
        return str(candidates[0])

    @cached_property
    def _images_in(self) -> dict[str, _ByPlainStem]:
        """By the name of each folder above them, and all of them under the empty name."""
        index: dict[str, _ByPlainStem] = defaultdict(lambda: defaultdict(list))
        for path in map(PurePosixPath, self.images):
            plain = _TOOL_HASH.sub("", stem := _stem(path))
            for folder in {"", *map(str.lower, path.parts[:-1])}:
                index[folder][plain].append((stem, path))
        return index


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _stem(path: PurePosixPath) -> str:
    return folded(path.stem if path.suffix.lower() in FRAME_SUFFIXES else path.name)


def _shared_run(first: Iterable[str], second: Iterable[str]) -> int:
    same = [a.lower() == b.lower() for a, b in zip(first, second, strict=False)]
    return [*same, False].index(False)


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))


def _too_large(name: str) -> str:
    return f"{name} is larger than {MAX_FILE_BYTES >> 20} MB"
