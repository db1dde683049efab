"""The job that redraws a picture so that it can take the place of another."""

from studio.pictures.sheets import Box, Size
from studio.pictures.worker import Job


class Fit(Job[bytes]):
    """Give the picture at this size, as an SVG or a PNG. It is never stretched."""

    data: bytes
    size: Size
    as_svg: bool
    frames: list[Box]
    """If there are any, it is drawn into each of them."""

    module = "fitting"
    answer = bytes
