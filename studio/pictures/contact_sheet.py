"""The job that shows many pictures or fonts on one labelled sheet."""

from msgspec import Struct

from studio.pictures.worker import Job


class Cell(Struct):
    data: bytes
    label: str = ""
    is_font: bool = False
    """A font is shown by a sample of its letters, in white."""


class ContactSheet(Job[bytes]):
    """Draw a PNG. Each group starts a row. A cell that cannot be drawn says so."""

    groups: list[list[Cell]]
    columns: int = 8

    module = "contact_sheet"
    answer = bytes
