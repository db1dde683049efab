"""The job that cuts sprites out of an atlas."""

from studio.pictures.worker import Job


class Slice(Job[list[bytes]]):
    """Give a PNG for each box of x, y, width and height; or no bytes if it lies outside."""

    data: bytes
    boxes: list[tuple[int, int, int, int]]

    module = "slicing"
    answer = list[bytes]
