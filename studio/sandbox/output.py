"""Keeps the head and the tail of a stream."""

import codecs


class CappedOutput:
    def __init__(self, cap: int) -> None:
        self._head_room = cap // 2
        self._tail_room = cap - self._head_room
        self._head, self._tail = bytearray(), bytearray()
        self._dropped = 0

    @property
    def truncated(self) -> bool:
        return self._dropped > 0

    def add(self, data: bytes) -> None:
        room = self._head_room - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        surplus = len(self._tail) - self._tail_room
        if surplus > 0:
            del self._tail[:surplus]
            self._dropped += surplus

    def text(self) -> str:
        """Decode what was kept as UTF-8, with a line in place of what was dropped.

        No character is cut in two.
        """
        if not self._dropped:
            return (self._head + self._tail).decode(errors="replace")
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        head = decoder.decode(self._head)
        start = 0
        while start < min(3, len(self._tail)) and self._tail[start] & 0xC0 == 0x80:
            start += 1
        dropped = self._dropped + len(decoder.getstate()[0]) + start
        tail = self._tail[start:].decode(errors="replace")
        return f"{head}\n[… {dropped} bytes left out …]\n{tail}"
