"""A sprite sheet's frames, in the JSON that Aseprite and TexturePacker export. No Qt.

The creator's own slicing is saved in the same form, which the kit and the common engines load.
"""

import json
import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from studio.base.errors import StudioError
from studio.base.text import decode_text

MAX_FRAMES = 4096
MAX_JSON_BYTES = 4 << 20
USUAL_MS = 100  # What Aseprite gives a new frame.

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_Pixels = Annotated[int, Meta(ge=0, le=1 << 16)]
_Side = Annotated[int, Meta(ge=1, le=1 << 16)]


class Box(Struct, frozen=True):
    x: _Pixels
    y: _Pixels
    w: _Pixels
    h: _Pixels


class Size(Struct, frozen=True):
    w: _Pixels
    h: _Pixels


class Frame(Struct, frozen=True, rename="camel"):
    frame: Box
    duration: Annotated[float, Meta(ge=0, le=1e7)] = 0
    sprite_source_size: Box | None = None
    """Where a trimmed frame lies in its `source_size`."""
    source_size: Size | None = None
    rotated: bool = False


class Tag(Struct, frozen=True):
    name: str
    first: int = msgspec.field(name="from")
    to: int
    direction: str = "forward"

    def run(self, count: int) -> list[int]:
        """List the frames of one loop, among those of a sheet with `count` frames."""
        run = list(range(max(0, self.first), min(self.to + 1, count)))
        if self.direction.endswith("reverse"):
            run.reverse()
        return run + run[-2:0:-1] if self.direction.startswith("pingpong") else run


class Slicing(Struct, frozen=True):
    """An even grid, as the creator sets it."""

    width: _Side
    height: _Side
    gap: _Pixels = 0
    count: _Side = MAX_FRAMES
    fps: Annotated[int, Meta(ge=1, le=60)] = 10
    version: Literal[1] = 1


class SheetMeta(Struct, frozen=True, rename="camel", omit_defaults=True):
    image: str = ""
    size: Size | None = None
    frame_tags: list[Tag] = []
    slicing: Slicing | None = None


class Sheet(Struct, frozen=True):
    frames: list[Frame]
    meta: SheetMeta


class _Export(Struct):
    frames: dict[str, Frame] | list[Frame]
    meta: SheetMeta = msgspec.field(default_factory=SheetMeta)


def json_beside(picture: str) -> str:
    return f"{picture.rpartition('.')[0]}.json"


def read_sheet(data: bytes) -> Sheet:
    """Read the hash form or the array form. Raises StudioError, which says what is wrong."""
    try:
        if len(data) > MAX_JSON_BYTES:
            raise ValueError(f"it is larger than {MAX_JSON_BYTES >> 20} MB")
        found = msgspec.json.decode(decode_text(data), type=_Export, strict=False)
        frames = _in_order(found.frames) if isinstance(found.frames, dict) else found.frames
        if not 0 < len(frames) <= MAX_FRAMES:
            raise ValueError(f"it has {len(frames):,} frames, and 1 to {MAX_FRAMES:,} are read")
    except (msgspec.DecodeError, RecursionError, ValueError) as error:
        raise StudioError(
            f"It does not list a picture’s frames as Aseprite or TexturePacker would ({error}).",
            "Export it again from there, or delete it and cut the frames here.",
        ) from None
    return Sheet(frames, found.meta)


def _in_order(frames: dict[str, Frame]) -> list[Frame]:
    """Order named frames as a game's JavaScript does: numbers first, then the rest as written."""
    numbers = sorted((name for name in frames if _INDEX.fullmatch(name)), key=int)
    return [frames[name] for name in dict.fromkeys([*numbers, *frames])]


def sheet_in(data: bytes) -> Sheet | None:
    try:
        return read_sheet(data)
    except StudioError:
        return None


def sliced(slicing: Slicing, picture: Size, name: str) -> Sheet:
    """Cut a picture into frames, row by row. With several rows, each is an animation."""
    width, height, gap = slicing.width, slicing.height, slicing.gap
    columns, rows = (picture.w + gap) // (width + gap), (picture.h + gap) // (height + gap)
    count = min(columns * rows, slicing.count, MAX_FRAMES)
    whole = Box(0, 0, width, height), Size(width, height)
    boxes = (
        Box(n % columns * (width + gap), n // columns * (height + gap), width, height)
        for n in range(count)
    )
    frames = [Frame(box, round(1000 / slicing.fps), *whole) for box in boxes]
    starts = range(0, count, columns) if 1 < columns < count else ()
    tags = [Tag(f"row-{n}", at, min(at + columns, count) - 1) for n, at in enumerate(starts, 1)]
    return Sheet(frames, SheetMeta(name, picture, tags, slicing))


def as_json(sheet: Sheet) -> bytes:
    """Write a sheet in the hash form, with a line for each frame and its number for its name."""
    lines = (b'    "%d": %s' % (n, msgspec.json.encode(f)) for n, f in enumerate(sheet.frames))
    meta = msgspec.json.encode(sheet.meta)
    return b'{\n  "frames": {\n%s\n  },\n  "meta": %s\n}\n' % (b",\n".join(lines), meta)


def for_picture(data: bytes, name: str, times: float = 1) -> bytes:
    """Make a sheet's JSON name this picture, which is `times` as large. All else is kept."""

    def scaled(part: dict[str, Any]) -> dict[str, Any]:
        sides = (key for key in "xywh" if type(part.get(key)) in (int, float))
        return part | {key: round(part[key] * times) for key in sides}

    whole = json.loads(decode_text(data), object_hook=scaled)
    whole.setdefault("meta", {})["image"] = name
    if times != 1 and (grid := whole["meta"].get("slicing")):
        grid |= {key: max(1, round(int(grid[key]) * times)) for key in ("width", "height")}
        grid["gap"] = round(int(grid.get("gap", 0)) * times)
    return json.dumps(whole, indent=1).encode() + b"\n"
