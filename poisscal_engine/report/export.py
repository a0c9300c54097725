"""Writing reports, figures and tables to files. The format follows the extension, and each write is atomic."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from poisscal_engine.core.errors import OutputError
from poisscal_engine.core.files import PathLike, atomic_write, write_bytes
from poisscal_engine.core.phrases import quoted
from poisscal_engine.document.blocks import Document, Figure
from poisscal_engine.document.paper_style import in_paper_style
from poisscal_engine.render.characters import printable, unbroken
from poisscal_engine.render.numbering import lettered, numbered

if TYPE_CHECKING:
    import pandas as pd

REPORT_FORMATS = {".pdf": "PDF/A", ".docx": "Word", ".html": "HTML", ".xlsx": "Excel", ".txt": "Text"}
FIGURE_FORMATS = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF"}

_RENDERERS = {".pdf": "to_pdf", ".docx": "to_word", ".html": "to_html", ".xlsx": "to_excel", ".txt": "text"}
"""Modules with a `render_document`, each imported only when it is wanted."""


def report_format(path: PathLike) -> str:
    """The extension of `path`, in lower case. It is refused unless it is one of `REPORT_FORMATS`."""
    return _extension(path, REPORT_FORMATS, "report")


def renderer(path: PathLike) -> ModuleType:
    """The module that writes the format of `path`. Those that draw take a while to load."""
    return import_module(f"poisscal_engine.render.{_RENDERERS[report_format(path)]}")


def write_report(document: Document, path: PathLike) -> None:
    """Write the whole document."""
    extension = report_format(path)
    if extension != ".xlsx":  # where each number keeps a cell of its own
        document = replace(document, sections=tuple(in_paper_style(s, document.paper_style) for s in document.sections))
    if document.article:
        document = (
            numbered(document) if extension == ".xlsx" else lettered(numbered(document))
        )  # sheets' names are short
    if extension in (".pdf", ".docx"):
        document = unbroken(document)
    write_bytes(path, renderer(path).render_document(printable(document)))


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write the plot alone, on white."""
    from poisscal_engine.render.drawing import images

    (image,) = images(figure.plot, _extension(path, FIGURE_FORMATS, "figure")[1:])
    write_bytes(path, image.content)


def write_csv(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write the columns at full precision, in UTF-8. Text that a spreadsheet would run gets a leading apostrophe."""
    from poisscal_engine.render.to_csv import write_rows

    with atomic_write(path) as file:
        write_rows(frame, file)


def _extension(path: PathLike, formats: dict[str, str], noun: str) -> str:
    extension = Path(path).suffix.lower()
    if extension not in formats:
        *others, last = formats
        raise OutputError(
            f"A {noun}’s format follows its extension, and {quoted(Path(path).name)} has none that PoissCal writes. "
            f"End the name in {', '.join(others)} or {last}.",
            code="unknown_format",
        )
    return extension
