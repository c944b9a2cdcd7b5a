"""A folder or zip of label files and images, read within limits."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

import orjson
from defusedxml import DefusedXmlException, ElementTree

from occupancy.vision.errors import BadInput
from occupancy.vision.frames import FRAME_SUFFIXES, inspect_frame

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_FILE_BYTES = 64 * 2**20
# What labelling tools add to a name: Label Studio a hash before it, Roboflow one after it.
_TOOL_HASH = re.compile(r"^[0-9a-f]{8}-|_(jpe?g|png|webp)\.rf\.\w+$")


class Files:
    """Files by their relative path, with forward slashes."""

    def __init__(self, openers: dict[str, Callable[[], IO[bytes]]]) -> None:
        self._openers = {name: openers[name] for name in sorted(openers) if not _is_litter(name)}
        self._documents: dict[str, Any] = {}

    @classmethod
    def at(cls, path: Path) -> "Files":
        """A folder with everything below it, or a zip."""
        if not path.is_dir():
            return cls.in_zip(path)
        found = (file for file in path.rglob("*") if file.is_file())
        return cls({f.relative_to(path).as_posix(): partial(f.open, "rb") for f in found})

    @classmethod
    def of(cls, contents: dict[str, bytes]) -> "Files":
        return cls({name: partial(io.BytesIO, data) for name, data in contents.items()})

    @classmethod
    def in_zip(cls, file: Path | IO[bytes]) -> "Files":
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
            raise BadInput("the file is not a zip archive, or it is damaged") from None
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if len(entries) > MAX_FILES:
            raise BadInput(f"the archive holds more than {MAX_FILES:,} files")
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise BadInput(f"the archive unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        for entry in entries:
            path = PureWindowsPath(entry.filename)
            if path.anchor or ".." in path.parts:
                raise BadInput(f"the archive holds an unsafe path: {entry.filename!r}")
            if entry.flag_bits & 1:
                raise BadInput("the archive is protected by a password")
            if entry.file_size > MAX_FILE_BYTES:
                raise BadInput(_too_large(entry.filename))
        return cls({e.filename.replace("\\", "/"): partial(archive.open, e) for e in entries})

    def __or__(self, other: "Files") -> "Files":
        if shared := self._openers.keys() & other._openers.keys():
            raise BadInput(f"two files are both named {min(shared)!r}")
        return Files(self._openers | other._openers)

    def __contains__(self, name: str) -> bool:
        return name in self._openers

    def ending(self, *suffixes: str) -> list[str]:
        return [name for name in self._openers if name.lower().endswith(suffixes)]

    @cached_property
    def images(self) -> list[str]:
        return self.ending(*FRAME_SUFFIXES)

    def read(self, name: str) -> bytes:
        try:
            with self._openers[name]() as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise BadInput(f"{name} cannot be unpacked: {error}") from None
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
        """Parsed once, since several formats look into a file to recognise it."""
        if name not in self._documents:
            try:
                self._documents[name] = orjson.loads(self.text(name))
            except orjson.JSONDecodeError as error:
                raise BadInput(f"{name} is not valid JSON: {error}") from None
        return self._documents[name]

    def xml(self, name: str) -> Element:
        try:
            root: Element = ElementTree.fromstring(self.read(name))
        except DefusedXmlException:
            raise BadInput(f"{name} declares XML entities, which are not allowed") from None
        except (ParseError, LookupError) as error:
            raise BadInput(f"{name} is not valid XML: {error}") from None
        return root

    def image_size(self, name: str) -> tuple[int, int]:
        frame = inspect_frame(self.read(name))
        return frame.width, frame.height

    def find_image(self, reference: str, beside: str = "") -> str:
        """The image that the label file `beside` means, though a tool moved or renamed it."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        candidates = self._images_by_stem.get(_plain_stem(wanted), [])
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
    def _images_by_stem(self) -> dict[str, list[PurePosixPath]]:
        index = defaultdict(list)
        for path in map(PurePosixPath, self.images):
            index[_plain_stem(path)].append(path)
        return index


def _plain_stem(path: PurePosixPath) -> str:
    name = path.stem if path.suffix.lower() in FRAME_SUFFIXES else path.name
    return _TOOL_HASH.sub("", name.lower())


def _shared_run(first: Iterable[str], second: Iterable[str]) -> int:
    same = [a.lower() == b.lower() for a, b in zip(first, second, strict=False)]
    return [*same, False].index(False)


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)


def _too_large(name: str) -> str:
    return f"{name} is larger than {MAX_FILE_BYTES >> 20} MB"
