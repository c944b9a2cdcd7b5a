"""The model file: a zip of a manifest, ONNX graphs for serving and safetensors for training."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from occupancy.vision.errors import BadInput, about, describe_invalid
from occupancy.vision.patches import CONTEXT

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 1024 * 2**20
SHIPPED_MODEL = Path(__file__).parent.parent / "weights" / "occupancy.pwm"
_MANIFEST = "manifest.json"
_MAX_PATCH_PX = 512
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError),
    *(KeyError, ValueError, OverflowError, RuntimeError),
)

Kind = Literal["patch-cascade", "crop-network", "keypoints", "detector", "vehicle-boxes"]
Crop = Literal["box", "warped", "three-spaces"]
Heuristic = Literal["overlap", "centre"]
_NEEDED = {"crop-network": ["crop"], "keypoints": ["crop"], "detector": ["heuristic", "threshold"]}


class NetworkSpec(BaseModel, frozen=True):
    name: str = Field(pattern=r"^[a-z0-9_]+$")
    architecture: str
    patch_px: int = Field(ge=8, le=2048)
    """The width of what it reads; only a detector, which reads whole frames, may pass 512."""
    temperature: float = Field(default=1.0, gt=0)
    """The network's logit is divided by this to give a calibrated one."""
    weight: float = Field(default=1.0, gt=0)
    """Its share when the logits of several networks are averaged."""


class Manifest(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    method: Kind = "patch-cascade"
    context: float = Field(default=CONTEXT, ge=1, le=4)
    networks: list[NetworkSpec] = Field(min_length=1, max_length=8)
    """The first reads every slot; each later one rereads those still unsure."""
    unsure_below: float = Field(default=0.9, ge=0.5, le=1)
    """A reading is unsure while neither state has this probability."""
    crop: Crop | None = None
    heuristic: Heuristic | None = None
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """How well a detected box must fit a slot for it to be occupied."""
    metadata: dict[str, Any] = {}

    @property
    def is_cascade(self) -> bool:
        return self.method == "patch-cascade"

    @model_validator(mode="after")
    def _suits_its_method(self) -> Self:
        for field in _NEEDED.get(self.method, []):
            if getattr(self, field) is None:
                raise ValueError(f"the method {self.method} needs a {field}")
        if self.method != "detector" and max(n.patch_px for n in self.networks) > _MAX_PATCH_PX:
            raise ValueError(f"patch_px is at most {_MAX_PATCH_PX}")
        return self


class _Versioned(BaseModel):
    format_version: int


@dataclass(frozen=True)
class ModelFile:
    manifest: Manifest
    graphs: dict[str, bytes]
    """ONNX, by network name. A cascade's take uint8 patches and give a logit of "occupied" each."""
    tensors: dict[str, bytes]
    """safetensors, by network name. Only a cascade has them."""

    @classmethod
    def load(cls, path: Path = SHIPPED_MODEL) -> ModelFile:
        with about(path):
            return cls.from_bytes(path.read_bytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> ModelFile:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                    raise BadInput(f"the model unpacks to more than {MAX_MODEL_BYTES >> 20} MB")
                manifest = _parse_manifest(_entry(archive, _MANIFEST))
                names = [network.name for network in manifest.networks]
                graphs = {name: _entry(archive, f"{name}.onnx") for name in names}
                tunable = names if manifest.is_cascade else []
                tensors = {name: _entry(archive, f"{name}.safetensors") for name in tunable}
        except BadInput:
            raise
        except _DAMAGE as error:
            raise BadInput(f"not a Parkweb model file, or a damaged one ({error})") from None
        return cls(manifest, graphs, tensors)

    def to_bytes(self) -> bytes:
        entries = {_MANIFEST: self.manifest.model_dump_json(indent=2, exclude_none=True).encode()}
        entries |= {f"{name}.onnx": graph for name, graph in self.graphs.items()}
        entries |= {f"{name}.safetensors": data for name, data in self.tensors.items()}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in entries.items():
                # ZipInfo's fixed date gives equal models equal digests.
                archive.writestr(zipfile.ZipInfo(name), content)
        return buffer.getvalue()

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes())


def write_atomically(path: Path, data: bytes) -> None:
    """A crash leaves the old file or the new one, never half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)


def _entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than it claims, which zipfile cannot promise of bzip2 or LZMA."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{name} is not compressed with Deflate")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _parse_manifest(text: bytes) -> Manifest:
    try:
        version = _Versioned.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            raise BadInput(f"the model has format version {version}; upgrade Parkweb to read it")
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise BadInput(f"the model's manifest is wrong: {describe_invalid(error)}") from None
