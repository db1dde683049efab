"""Small real pictures, sounds and zips, made on the spot."""

import io
import math
import struct
import zipfile
import zlib


def png(width=4, height=4, colour="#ff0000"):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    rows = (b"\0" + bytes.fromhex(colour[1:]) * width) * height
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def wav(seconds=0.5, codec=1, bits=16):
    """Make a WAV file: a fading tone in plain PCM, and silence in any other codec."""
    count = int(8000 * seconds)
    tone = (int(9000 * math.sin(at / 3) * (1 - at / count)) for at in range(count))
    data = struct.pack(f"<{count}h", *tone) if codec == 1 else bytes(count * bits // 8)
    form = struct.pack("<IHHIIHH", 16, codec, 1, 8000, 1000 * bits, max(1, bits // 8), bits)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    """Make a zip from a mapping of names or ZipInfos to contents."""
    with zipfile.ZipFile(made := io.BytesIO(), "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return made.getvalue()
