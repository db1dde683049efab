"""Says where in a game the creator has pointed. Only numbers go in, so a game cannot add words."""

import re
from typing import NamedTuple

_NINTHS = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)
_NEARLY_ALL = 0.9
_ROUGHLY = "|".join(("all over", *(words for row in _NINTHS for words in row)))
_IN_WORDS = re.compile(
    rf"(?:^|\n\n)Picture (\d) is what I am pointing at, (?:{_ROUGHLY}) in the running game: "
    r"x (\d{1,6}) to (\d{1,6}), y (\d{1,6}) to (\d{1,6}), "
    r"from the top left of its ([1-9]\d{0,5}) by ([1-9]\d{0,5}) pixel screen\."
)


class Selection(NamedTuple):
    """A box, in the page's own pixels."""

    x: int
    y: int
    width: int
    height: int
    page_width: int
    page_height: int

    @property
    def roughly(self) -> str:
        if min(self.width / self.page_width, self.height / self.page_height) >= _NEARLY_ALL:
            return "all over"
        across = int(3 * (self.x + self.width / 2) / self.page_width)
        down = int(3 * (self.y + self.height / 2) / self.page_height)
        return _NINTHS[min(down, 2)][min(across, 2)]

    def in_words(self, picture: int) -> str:
        """Describe the box for the model. `picture` counts the message's pictures from 1."""
        return (
            f"Picture {picture} is what I am pointing at, {self.roughly} in the running game: "
            f"x {self.x} to {self.x + self.width}, y {self.y} to {self.y + self.height}, "
            f"from the top left of its {self.page_width} by {self.page_height} pixel screen."
        )


def without_places(message: str) -> str:
    """Remove the descriptions of boxes, leaving what the creator typed."""
    return _IN_WORDS.sub("", message)


def places_in(message: str) -> dict[int, Selection]:
    """Read the boxes that a message describes, by the numbers of their pictures."""
    found = (map(int, numbers) for numbers in _IN_WORDS.findall(message))
    return {
        picture: Selection(left, top, right - left, bottom - top, *page)
        for picture, left, right, top, bottom, *page in found
    }
