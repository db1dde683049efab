"""The job that shows a few finished pictures together, large enough to choose between them."""

from studio.pictures.worker import Job


class Compare(Job[bytes]):
    """Draw a PNG: sheets one below the other, and single pictures side by side."""

    pictures: dict[str, bytes]
    """Each under its label."""
    are_sheets: bool

    module = "comparison"
    answer = bytes
