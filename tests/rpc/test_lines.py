import codecs
import random
import tracemalloc

import pytest

from studio.rpc.lines import LineSplitter


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_lines_read_the_same_however_they_are_saved_and_split(encoding):
    data = '"é😀"\r\n\r\n \n[1]\n"123456789"\r\n"1234567890"\n{}'.encode(encoding)
    data = codecs.BOM_UTF16_BE + data if encoding == "utf-16-be" else data
    for seed in range(50):
        cuts = sorted({0, len(data), *random.Random(seed).sample(range(len(data)), seed % 30)})
        splitter = LineSplitter(11)
        chunks = [*(data[cuts[at] : end] for at, end in enumerate(cuts[1:])), b""]
        lines = [line for chunk in chunks for line in splitter.feed(chunk)]
        assert lines == ['"é😀"'.encode(), b"[1]", b'"123456789"', None, b"{}"], seed


def test_the_rest_of_a_long_line_is_not_kept():
    splitter, chunk = LineSplitter(100_000), b"x" * 65536
    tracemalloc.start()
    try:
        given = [line for _ in range(500) for line in splitter.feed(chunk)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert given == [None]
    assert peak < 1_000_000
