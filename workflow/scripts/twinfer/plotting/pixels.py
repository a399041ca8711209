"""A figure as PNG or TIFF, a band of rows at a time, so that a large one takes little memory."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image
from zlib_ng import zlib_ng

from twinfer.errors import UserError

_MOST_PIXELS_IN_A_BAND = 6_000_000
_MOST_PIXELS_IN_A_TIFF = 120_000_000
_METRES_PER_INCH = 0.0254


def write_png(figure: Figure, path: Path, dpi: int) -> None:
    """Pillow takes six times as long, for it tries filters on each row that gain nothing here."""
    packer = zlib_ng.compressobj(2)
    # Each row opens with its filter, and 0 is none. The longer stride puts a 0 after each row.
    packed = [
        packer.compress(part)
        for band in _bands(figure, dpi)
        for part in (b"\0", memoryview(band.tobytes("raw", "RGB", 3 * band.width + 1))[:-1])
    ]
    per_metre = round(dpi / _METRES_PER_INCH)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", *_size(figure, dpi), 8, 2, 0, 0, 0),  # 8-bit RGB
        b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1),
        b"IDAT" + b"".join(packed) + packer.flush(),
        b"IEND",
    )
    framed = ((len(c) - 4).to_bytes(4) + c + zlib_ng.crc32(c).to_bytes(4) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def write_tiff(figure: Figure, path: Path, dpi: int) -> None:
    """Pillow must hold all of it at once. Journals want no alpha channel."""
    width, height = _size(figure, dpi)
    if width * height > _MOST_PIXELS_IN_A_TIFF:
        raise UserError(
            f"At {dpi:,} dpi a figure has {width:,} by {height:,} pixels, and a TIFF may have "
            f"{_MOST_PIXELS_IN_A_TIFF:,}. Lower `dpi` or `width`, or choose `pdf` or `png`."
        )
    whole, top = Image.new("RGB", (width, height)), 0
    for band in _bands(figure, dpi):
        whole.paste(band, (0, top))
        top += band.height
    whole.save(path, dpi=(dpi, dpi), compression="tiff_lzw")


def _size(figure: Figure, dpi: int) -> tuple[int, int]:
    width, height = (figure.get_size_inches() * dpi).astype(int).tolist()
    return width, height


def _bands(figure: Figure, dpi: int) -> Iterator[Image.Image]:
    width, height = _size(figure, dpi)
    step = _MOST_PIXELS_IN_A_BAND // width
    for top in range(height, 0, -step):
        rows = min(step, top)
        # With a little to spare, since matplotlib rounds the size down.
        box = Bbox.from_bounds(0, (top - rows) / dpi, (width + 1e-6) / dpi, (rows + 1e-6) / dpi)
        figure.savefig(raw := io.BytesIO(), format="rgba", dpi=dpi, bbox_inches=box)
        yield Image.frombuffer("RGBA", (width, rows), raw.getvalue(), "raw", "RGBA", 0, 1)
