"""Strategies that spoil a sound message."""

from hypothesis import settings
from hypothesis import strategies as st

AWKWARD = (
    *(b"\r\n", b"\n", b"\r", b"\0", b" ", b"\t", b":", b"@", b"[", b"]", b"%", b"#", b"/", b"\\"),
    *(b".", b"..", b"-1", b"0x", b"9" * 30, b"9" * 5000, b"\xff", b"\xc3", b"xn--", b"a" * 300),
    *("。".encode(), "ß".encode(), b'"', b"\\ud800", b"[" * 2000, b"null", b"1e999", b"{}"),
)


def fuzzing(full, quick, many):
    """Make Hypothesis's settings for a quick run or a full one."""
    return settings(max_examples=many if full else quick)


@st.composite
def mangled(draw, sound, words=()):
    data = draw(st.sampled_from(sound))
    for _ in range(draw(st.integers(0, 3))):
        at = len(data) - draw(st.integers(0, len(data)))
        added = draw(st.binary(max_size=3) | st.sampled_from([*words, *AWKWARD]))
        data = data[:at] + added + data[at + draw(st.sampled_from([0, 0, 1, 2, 9, 999])) :]
    return data


@st.composite
def split(draw, data):
    cuts = sorted(draw(st.sets(st.integers(0, len(data)), max_size=6)))
    pieces = (data[a:b] for a, b in zip([0, *cuts], [*cuts, len(data)], strict=True))
    return [piece for piece in pieces if piece]
