"""Describes a picture to a model: its size, and its frames."""

import msgspec
from msgspec import Struct

from studio.base.text import decode_text, one_line
from studio.pictures.inspection import Inspection

_NAMES_SHOWN = 24


class _Box(Struct):
    x: int
    y: int
    w: int
    h: int


class _Frame(Struct):
    frame: _Box
    duration: float = 0


class _Tag(Struct):
    name: str
    first: int = msgspec.field(name="from")
    to: int


class _Meta(Struct, rename="camel"):
    frame_tags: list[_Tag] = []


class _Sheet(Struct):
    """What Aseprite and TexturePacker export, as a hash or as an array."""

    frames: dict[str, _Frame] | list[_Frame]
    meta: _Meta = msgspec.field(default_factory=_Meta)


def describe_picture(seen: Inspection, json_beside: bytes = b"") -> str:
    facts = [f"{'An SVG' if seen.is_vector else 'A picture'}, {seen.width}×{seen.height}"]
    if seen.shown_width != seen.width:
        facts.append(f"shown at {seen.shown_width / seen.width:.3g}×")
    facts.append("transparent where you see a checkerboard" if seen.is_transparent else "opaque")
    return f"{', '.join(facts)}. {_listed_frames(json_beside) or _likely_frames(seen)}".strip()


def _likely_frames(seen: Inspection) -> str:
    if grid := seen.grid:
        size = f"{seen.width // grid.columns}×{seen.height // grid.rows}"
        rows = f"{grid.rows} row{'s' * (grid.rows > 1)}"
        return f"Likely {grid.filled} frames of {size}, in {rows} of {grid.columns}."
    count, rest = divmod(seen.width, max(1, seen.height))
    if count > 1 and not rest and not seen.is_vector and seen.height <= 256:
        return f"Perhaps {count} frames of {seen.height}×{seen.height} in a row."
    return ""


def _listed_frames(data: bytes) -> str:
    try:
        sheet = msgspec.json.decode(decode_text(data), type=_Sheet)
    except (msgspec.DecodeError, RecursionError):
        return ""
    frames = list(sheet.frames.values()) if isinstance(sheet.frames, dict) else sheet.frames
    if not frames:
        return ""
    sizes = {f"{each.frame.w}×{each.frame.h}" for each in frames}
    text = f"The JSON file beside it lists {len(frames)} frames"
    if len(sizes) == 1:
        across = sum(each.frame.y == frames[0].frame.y for each in frames)
        text += f" of {sizes.pop()}, {across} to a row"
    else:
        text += " of several sizes"
    if len(times := {each.duration for each in frames}) == 1 and any(times):
        text += f", {times.pop():g} ms each"
    tags = [f"{one_line(t.name)[:40]} {t.first}–{t.to}" for t in sheet.meta.frame_tags]
    return f"{text}." + f" Animations: {', '.join(tags[:_NAMES_SHOWN])}." * bool(tags)
