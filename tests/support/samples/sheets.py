"""Small sprite sheets, and their JSON as Aseprite exports it."""

import json

from PySide6.QtGui import QColor, QImage, QPainter

from studio.ui.widgets.pictures import encoded

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"


def strip_of(*colours, side=16, kind="PNG"):
    """Make a row of squares, each with a transparent edge."""
    image = QImage(side * len(colours), side, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        for number, colour in enumerate(colours):
            painter.fillRect(number * side + 1, 1, side - 2, side - 2, QColor(colour))
    return encoded(image, kind)


def aseprite_json(image, count, *tags, side=16, as_array=False):
    """Each tag is its name, its first and last frame, and its direction."""
    frames = {
        f"sprite {number}.aseprite": {
            "frame": {"x": number * side, "y": 0, "w": side, "h": side},
            "rotated": False,
            "trimmed": False,
            "spriteSourceSize": {"x": 0, "y": 0, "w": side, "h": side},
            "sourceSize": {"w": side, "h": side},
            "duration": 50,
        }
        for number in range(count)
    }
    meta = {"image": image, "size": {"w": side * count, "h": side}, "scale": "1", "layers": []}
    meta["frameTags"] = [
        dict(zip(("name", "from", "to", "direction"), t, strict=True)) for t in tags
    ]
    listed = [{"filename": name, **frame} for name, frame in frames.items()]
    return json.dumps({"frames": listed if as_array else frames, "meta": meta}, indent=1)
