"""Makes the window's text larger and smaller, and remembers it."""

from studio.base.config.settings import change_settings
from studio.ui.widgets.theme import choose_text_size, text_size

_SIZES = (90, 100, 110, 125, 150)  # In per cent.


def change_text_size(way: int) -> None:
    """Go to the next larger size for 1, the next smaller for -1, and the usual one for 0."""
    beyond = [size for size in _SIZES if (size - text_size()) * way > 0]
    size = min(beyond, key=lambda each: abs(each - text_size()), default=text_size())
    if (size := size if way else 100) != text_size():
        choose_text_size(size)
        change_settings(text_size=size)
