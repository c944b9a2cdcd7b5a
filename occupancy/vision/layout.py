"""The layout file: which slots a camera sees, and where."""

import unicodedata
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from occupancy.vision.errors import BadInput, about, describe_invalid
from occupancy.vision.outlines import Outlines, checked_outline

MAX_SLOTS = 5_000
MAX_NAME_LENGTH = 40
MAX_LAYOUT_BYTES = 8 * 2**20

Polygon = Annotated[list[list[float]], BeforeValidator(lambda c: checked_outline(c).tolist())]


def checked_name(name: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise BadInput("a slot's name cannot hold tabs, line breaks or other control characters")
    return name


SlotName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(checked_name),
]


class LayoutSlot(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: SlotName
    polygon: Polygon


class Layout(BaseModel):
    slots: list[LayoutSlot] = Field(max_length=MAX_SLOTS)
    area: Polygon | None = None
    no_parking: list[Polygon] = Field(default=[], max_length=MAX_SLOTS)
    slot_width_m: float = Field(default=2.5, gt=0.5, lt=10)
    slot_length_m: float | None = Field(default=None, gt=1, lt=30)
    camera_height_m: float | None = Field(default=None, gt=1, lt=500)

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for name, count in Counter(slot.id for slot in self.slots).items():
            if count > 1:
                raise ValueError(f"the slot id {name!r} is used {count} times")
        return self

    @property
    def outlines(self) -> Outlines:
        return Outlines([slot.polygon for slot in self.slots])


def parse_layout(document: Any) -> Layout:
    """From JSON text or from the data parsed out of it."""
    try:
        if isinstance(document, str):
            return Layout.model_validate_json(document)
        return Layout.model_validate(document)
    except ValidationError as error:
        raise BadInput(describe_invalid(error)) from None


def load_layout(path: Path) -> Layout:
    with about(path):
        if path.stat().st_size > MAX_LAYOUT_BYTES:
            raise BadInput(f"a layout is at most {MAX_LAYOUT_BYTES >> 20} MB")
        try:
            return parse_layout(path.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise BadInput("a layout is JSON saved as UTF-8") from None
