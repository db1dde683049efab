"""The job that draws small pictures for the window, which then has nothing to decode."""

from studio.pictures.contact_sheet import Cell
from studio.pictures.worker import Job


class Thumbnails(Job[list[bytes]]):
    """Give the bare ARGB32 pixels of each cell, centred; or no bytes if it cannot be drawn."""

    cells: list[Cell]
    width: int
    height: int

    module = "thumbnails"
    answer = list[bytes]
