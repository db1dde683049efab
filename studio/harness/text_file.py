"""A text file as it was saved, so that it can be changed and saved the same way."""

import contextlib
import hashlib
import os
import re
import stat
from collections import Counter
from typing import NamedTuple

from .saved_text import decode_saved

MAX_BYTES = 8 << 20  # No hand-written game file comes near this.
LINE_END = re.compile(r"\r\n|\n|\r")


class ToolError(Exception):
    """A tool's failure. Its text is for the model, and says what to do instead."""


class TextFile(NamedTuple):
    """A file's text, with the encoding and byte order mark that it was saved with."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    version: str = ""

    @property
    def plain(self) -> str:
        """The text with Unix line ends."""
        return LINE_END.sub("\n", self.text)

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"The file is saved as {self.encoding}, which has no {text[error.start]!a}. "
                "Write that character as an escape or an HTML entity."
            ) from None


def usual_line_end(text: str) -> str | None:
    common = Counter(LINE_END.findall(text)).most_common(1)
    return common[0][0] if common else None


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def read_bytes(path: str) -> bytes:
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(fd)
        if stat.S_ISDIR(status.st_mode):
            raise ToolError("That is a folder. Use list_files to see what is in it.")
        if not stat.S_ISREG(status.st_mode):
            raise ToolError("That is not an ordinary file.")
        if status.st_size > MAX_BYTES:
            raise ToolError(f"The file has {status.st_size} bytes; these tools take up to 8 MiB.")
        with open(fd, "rb", closefd=False) as file:
            return file.read(MAX_BYTES)
    finally:
        os.close(fd)


def load(path: str) -> TextFile:
    """Read a text file, and note how it was saved. Raises ToolError if it is not text."""
    data = read_bytes(path)
    if saved := decode_saved(data):
        return TextFile(*saved, version_of(data))
    raise ToolError(f"The file is not text. It has {len(data)} bytes.")


def save(path: str, data: bytes, replacing: TextFile | None, draft: str) -> None:
    """Write a file atomically, and only if it is still the one that was loaded."""
    folder = os.path.dirname(path)
    if replacing and not os.access(path, os.W_OK):
        os.close(os.open(path, os.O_WRONLY))  # Raises with the kernel's own reason.
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, draft)
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            if replacing:
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
        now = version_of(read_bytes(path)) if os.path.exists(path) else None
        if now != (replacing.version if replacing else None):
            raise ToolError("The file changed just now. Read it again.")
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
