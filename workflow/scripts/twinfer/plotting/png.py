"""Pixels to a PNG file.

Pillow tries each of PNG's filters on every row. A figure is mostly flat colour, so with no filter
its file is smaller, and takes a ninth of the time.
"""

import struct
from pathlib import Path

import numpy as np
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_EIGHT_BIT_RGBA = bytes([8, 6, 0, 0, 0])
_METRE_INCHES = 1 / 0.0254


def write_png(pixels: np.ndarray, dpi: int, path: Path) -> None:
    """`pixels` are bytes, of shape (height, width, 4)."""
    height, width, _ = pixels.shape
    filter_types = np.zeros((height, 1), np.uint8)
    rows = np.hstack([filter_types, pixels.reshape(height, -1)])
    per_metre = round(dpi * _METRE_INCHES)
    chunks = {
        b"IHDR": struct.pack(">II", width, height) + _EIGHT_BIT_RGBA,
        b"pHYs": struct.pack(">IIB", per_metre, per_metre, 1),
        b"IDAT": zlib_ng.compress(rows.data, 2),
        b"IEND": b"",
    }
    with path.open("wb") as file:
        file.write(_SIGNATURE)
        for name, body in chunks.items():
            checksum = zlib_ng.crc32(name + body)
            file.write(struct.pack(">I", len(body)) + name + body + struct.pack(">I", checksum))
