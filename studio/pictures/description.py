"""Describes a picture to a model: its size, and its frames."""

from studio.base.text import one_line
from studio.pictures.inspection import Inspection
from studio.pictures.sheets import Sheet, sheet_in

_NAMES_SHOWN = 24


def describe_picture(seen: Inspection, json_beside: bytes = b"") -> str:
    facts = [f"{'An SVG' if seen.is_vector else 'A picture'}, {seen.width}×{seen.height}"]
    if seen.shown_width != seen.width:
        facts.append(f"shown at {seen.shown_width / seen.width:.3g}×")
    facts.append("transparent where you see a checkerboard" if seen.is_transparent else "opaque")
    sheet = sheet_in(json_beside)
    frames = describe_frames(sheet) if sheet else _likely_frames(seen)
    return f"{', '.join(facts)}. {frames}".strip()


def _likely_frames(seen: Inspection) -> str:
    if grid := seen.grid:
        size = f"{seen.width // grid.columns}×{seen.height // grid.rows}"
        rows = f"{grid.rows} row{'s' * (grid.rows > 1)}"
        return f"Likely {grid.filled} frames of {size}, in {rows} of {grid.columns}."
    count, rest = divmod(seen.width, max(1, seen.height))
    if count > 1 and not rest and not seen.is_vector and seen.height <= 256:
        return f"Perhaps {count} frames of {seen.height}×{seen.height} in a row."
    return ""


def describe_frames(sheet: Sheet) -> str:
    frames, slicing = sheet.frames, sheet.meta.slicing
    sizes = {f"{each.frame.w}×{each.frame.h}" for each in frames}
    source = "The creator sliced it. The" if slicing else "The"
    text = f"{source} JSON file beside it lists {len(frames)} frame{'s' * (len(frames) > 1)}"
    if len(sizes) == 1:
        across = sum(each.frame.y == frames[0].frame.y for each in frames)
        text += f" of {sizes.pop()}, {across} to a row"
    else:
        text += " of several sizes"
    if slicing and slicing.gap:
        text += f", {slicing.gap} px apart"
    if len(times := {each.duration for each in frames}) == 1 and any(times):
        text += f", {times.pop():g} ms each"
    tags = [f"{one_line(t.name)[:40]} {t.first}–{t.to}" for t in sheet.meta.frame_tags]
    return f"{text}." + f" Animations: {', '.join(tags[:_NAMES_SHOWN])}." * bool(tags)
