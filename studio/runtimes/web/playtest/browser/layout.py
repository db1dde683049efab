"""Judges whether a game fits a desktop window and a phone."""

import msgspec
from msgspec import Struct

from studio.base.records.play import SCREENS
from studio.base.records.playtest import PlayWarning
from studio.runtimes.web.driver.tab import Tab

MIN_SHOWN = 0.75  # Of a canvas's area, or of a page's width.
MIN_FILLED = 0.6  # Of a phone's width or height.
MIN_FONT = 9
ASSUMED_WIDTH = 980  # A phone lays a page out so wide if it has no viewport tag, and shrinks it.

_NO_VIEWPORT = 'the page has no <meta name="viewport">'


class Layout(Struct, frozen=True, rename="camel"):
    """The answer to the order `layout`, in the page's pixels."""

    screen: tuple[float, float]
    canvas: tuple[float, float, float, float] | None
    page_width: float
    font_size: float
    has_viewport: bool


async def measure_layout(tab: Tab) -> Layout:
    return msgspec.convert(await tab.order("layout"), Layout)


def judge_layout(desktop: Layout, phone: Layout) -> list[PlayWarning]:
    if not desktop.canvas or not phone.canvas:
        return [] if desktop.canvas or phone.canvas else _judge_page(phone)
    width, height = phone.canvas[2:]
    is_fixed = abs(desktop.canvas[2] - width) < 1 and abs(desktop.canvas[3] - height) < 1
    size, sideways = f"{width:.0f} by {height:.0f}", SCREENS["phone-wide"]
    if is_fixed and _shown(desktop) < MIN_SHOWN:
        window = "{:.0f} by {:.0f}".format(*desktop.screen)
        message = f"Only {_shown(desktop):.0%} of the game shows in a window of {window}"
        return [PlayWarning("off_screen", f"{message}: its canvas is always {size}.")]
    if not phone.has_viewport:
        if not is_fixed:
            return []
        scale = phone.screen[0] / max(ASSUMED_WIDTH, width)
        message = f"A phone shows the game at {scale:.0%} of its size: {_NO_VIEWPORT}"
        return [PlayWarning("tiny_on_phone", f"{message}, and its canvas is always {size}.")]
    fits_sideways = width <= sideways.width and height <= sideways.height
    if is_fixed and _shown(phone) < MIN_SHOWN and not fits_sideways:
        message = f"Only {_shown(phone):.0%} of the game shows on a phone"
        return [PlayWarning("off_screen", f"{message}: its canvas is always {size}.")]
    if max(width / phone.screen[0], height / phone.screen[1]) < MIN_FILLED:
        return [PlayWarning("tiny_on_phone", f"On a phone the game is only {size} pixels.")]
    return []


def _judge_page(phone: Layout) -> list[PlayWarning]:
    scale = 1 if phone.has_viewport else phone.screen[0] / ASSUMED_WIDTH
    if 0 < phone.font_size * scale < MIN_FONT:
        message = f"On a phone its text is about {phone.font_size * scale:.0f} pixels high"
        return [
            PlayWarning("tiny_on_phone", message + (f": {_NO_VIEWPORT}." if scale < 1 else "."))
        ]
    if phone.has_viewport and (shown := phone.screen[0] / max(phone.page_width, 1)) < MIN_SHOWN:
        return [PlayWarning("off_screen", f"Only {shown:.0%} of the page’s width fits a phone.")]
    return []


def _shown(layout: Layout) -> float:
    """Return the part of the canvas that is on the screen, once the page is scrolled down to it."""
    assert layout.canvas
    x, y, width, height = layout.canvas
    across = min(x + width, layout.screen[0]) - max(x, 0)
    down = min(height + min(y, 0), layout.screen[1])
    return max(across, 0) * max(down, 0) / (width * height)
