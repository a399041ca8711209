"""The report as one HTML file that needs no network and runs no script."""

import base64
from pathlib import Path

import jinja2

from twinfer.report.document import Document
from twinfer.report.layout import parts, with_roles


def _embedded(image: Path) -> str:
    form = "svg+xml" if image.suffix == ".svg" else "png"
    return f"data:image/{form};base64," + base64.b64encode(image.read_bytes()).decode()


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(embedded=_embedded, parts=parts, with_roles=with_roles)
_PAGE = _ENVIRONMENT.get_template("page.html")


def write_page(document: Document, path: Path) -> None:
    path.write_bytes(_PAGE.render(document=document, whole=True).encode())


def section_html(document: Document) -> str:
    """Its analyses alone, for a notebook, with styles that reach nothing else there."""
    return _PAGE.render(document=document, whole=False)
