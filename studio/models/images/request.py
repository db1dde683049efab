"""What one picture is to show, and the words in which a service is asked for it. No I/O."""

import re
from typing import Literal, NamedTuple

Shape = Literal["square", "wide", "tall"]

# A background is cut out by its colour, so it must be one that the subject lacks.
_BACKDROPS = {
    "magenta (#FF00FF)": r"magenta|pink|purple|violet|fuchsia|lilac",
    "green (#00FF00)": r"green|lime|grass|lea[fv]|tree|frog|slime",
    "blue (#0000FF)": r"blue|navy|water|sky",
}


class ImageRequest(NamedTuple):
    description: str
    shape: Shape
    is_cut_out: bool
    subject: bytes | None = None
    """A PNG of what is to be drawn again, or changed."""
    style: bytes | None = None
    """A PNG whose look is to be matched."""

    @property
    def references(self) -> list[bytes]:
        return [each for each in (self.subject, self.style) if each]

    def prompt(self, *, transparent: bool) -> str:
        """Word the order. Asked for transparency, a model that has none draws a checkerboard."""
        parts = [self.description]
        if self.subject:
            parts.append("The first picture shows the subject: keep its design and its colours.")
        if self.style:
            parts.append(
                "The last picture is a style reference only: match its palette, outlines and "
                "shading, and do not draw what it shows."
            )
        if self.is_cut_out:
            behind = "transparent" if transparent else f"plain, flat {self._backdrop()}"
            parts.append(f"The background is {behind}, with no floor, shadow, border or text.")
        return " ".join(parts)

    def _backdrop(self) -> str:
        words = self.description.lower()
        return min(_BACKDROPS, key=lambda colour: bool(re.search(_BACKDROPS[colour], words)))
