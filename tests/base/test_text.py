"""The one decoder for text that a person's editor or shell saved."""

import pytest

from studio.base.text import decode_text, encoding_of

TEXT = "héros 勇者 🎮\r\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_chooses_the_encoding_and_is_dropped(codec):
    assert decode_text(f"\ufeff{TEXT}".encode(codec), "strict") == TEXT


@pytest.mark.parametrize("data", [b"", TEXT.encode(), b"a\0", b"\0\0\0\x18ftyp", b"\0asm\1\0\0\0"])
def test_bytes_with_no_mark_are_utf8_even_with_zeros_in_them(data):
    assert encoding_of(data) == "utf-8"
    assert decode_text(data) == data.decode()


def test_bad_bytes_are_replaced_unless_the_caller_is_strict():
    assert decode_text(b"h\xe9ros") == "h\ufffdros"
    with pytest.raises(UnicodeDecodeError):
        decode_text(b"h\xe9ros", "strict")
