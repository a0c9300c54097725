"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
import zlib
from itertools import islice
from typing import Any
from xml.parsers.expat import ExpatError

import pyarrow as pa

from poisscal_engine import limits
from poisscal_engine.data.cells import Cells, Grid, text_cells, transposed, trimmed
from poisscal_engine.data.formats.damage import damaged
from poisscal_engine.data.formats.merges import Merge, is_ods, merges
from poisscal_engine.data.source import Source
from poisscal_engine.errors import DataError, LimitError
from poisscal_engine.labels import label
from poisscal_engine.phrases import SHOWN, listed, quoted
from poisscal_engine.progress import Progress
from poisscal_engine.questions import choice, reading_notice

_BATCH = 2_000  # rows between chances to cancel
_CELL_BYTES = 32  # that the library sets aside for each cell in a sheet's rectangle, filled or not
_GROUPED = re.compile(r"\s*[-+−]?[1-9]\d{0,2}\.\d{3}\s*")
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def load(source: Source, progress: Progress) -> Grid:
    import python_calamine as calamine

    try:
        _check_archive(source)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        worksheets.sort(key=lambda sheet: sheet.visible != calamine.SheetVisibleEnum.Visible)
        names = tuple(sheet.name for sheet in worksheets)
        sheet = _choose_sheet(book, names, source)
        merged = merges(source.data, sheet)
    except calamine.PasswordError as error:
        message = f"{quoted(source.name)} is protected by a password. Save a copy without one."
        raise DataError(message, code="protected_file") from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, ExpatError, ValueError) as error:
        raise damaged(source, "a workbook", error) from error
    notices = []
    if source.options.sheet is None and (others := [name for name in names if name != sheet.name]):
        message = f"Sheet {quoted(sheet.name)} was read. The workbook also has {listed(list(map(quoted, others)))}."
        notices.append(reading_notice("other_sheets", message))
    columns, sure_points = _cells(sheet, merged, source, progress)
    return Grid(columns, {"sheet": sheet.name}, names, notices=tuple(notices), sure_points=sure_points)


def _choose_sheet(book: Any, names: tuple[str, ...], source: Source) -> Any:
    """The sheet asked for, or else the first that could hold a table."""
    wanted = source.options.sheet
    if not names or (wanted is not None and wanted not in names):
        raise DataError(
            f"{quoted(source.name)} has no sheet {quoted(wanted)}. It has {listed(list(map(quoted, names)))}.",
            code="no_such_sheet",
            remedies=tuple(choice(f"Read {quoted(name)}", sheet=name) for name in names[:SHOWN]),
        )
    with_merges = not is_ods(source.data)
    for name in names if wanted is None else (wanted,):
        sheet = book.get_sheet_by_name(name, load_merged_cells=with_merges)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
    return book.get_sheet_by_name(wanted or names[0], load_merged_cells=with_merges)


def _cells(sheet: Any, merged: list[Merge], source: Source, progress: Progress) -> tuple[list[Cells], bool]:
    """The columns, and whether no text looks like 1.234. Numbers are written in full, to read back exactly."""
    from python_calamine import CellError

    if sheet.start is None:
        return [text_cells([""])], True
    mark, sure_points = source.options.decimal or ".", True

    def text(cell: object) -> str:
        nonlocal sure_points
        if isinstance(cell, str):
            if "." in cell and _GROUPED.fullmatch(cell):
                sure_points = False
            return cell
        if isinstance(cell, float):
            return label(cell).replace(".", mark)
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, datetime.timedelta):
            return f"{text(cell / datetime.timedelta(hours=1))} hours"
        return cell.value if isinstance(cell, CellError) else label(cell)

    rows, batches = sheet.iter_rows(preserve_errors=True), []
    while batch := [[text(cell) for cell in row] for row in islice(rows, _BATCH)]:
        progress(f"Reading sheet {sheet.name}")
        batches.append(transposed(batch))
    columns = [pa.chunked_array([part.chunk(0) for part in parts]) for parts in zip(*batches, strict=True)]
    filled = [_filled_down(cells, merged, place) for place, cells in enumerate(columns, sheet.start[1])]
    return list(map(trimmed, filled)), sure_points


def _filled_down(cells: Cells, merged: list[Merge], place: int) -> Cells:
    """A cell merged over several rows, such as a subject's id, belongs to each of them."""
    spans = [(top, bottom) for top, bottom, column in merged if column == place and top < bottom and top < len(cells)]
    if not spans:
        return cells
    texts = cells.to_pylist()
    for top, bottom in spans:
        texts[top : bottom + 1] = [texts[top]] * (min(bottom + 1, len(texts)) - top)
    return text_cells(texts)


def _check_archive(source: Source) -> None:
    if not source.data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            raise DataError(
                f"{quoted(source.name)} is a zip archive, not a workbook. Unpack it and open the data inside; "
                "or, if it is a project, open or run it as one.",
                code="foreign_file",
            )
        size, remedy = sum(member.file_size for member in archive.infolist()), "Save the sheet as CSV."
        if size <= limits.UNPACKED_BYTES:
            sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)]
            size = max((_rectangle_bytes(archive, name) for name in sheets), default=0)
            remedy = "Delete any stray cells far from the table, or save the sheet as CSV."
    if size > limits.UNPACKED_BYTES:
        raise LimitError(
            f"{quoted(source.name)} unpacks to {size / 2**30:,.1f} GB, and the limit for a workbook is "
            f"{limits.UNPACKED_BYTES / 2**30:g} GB. {remedy}",
            code="workbook_too_large",
        )


def _rectangle_bytes(archive: zipfile.ZipFile, name: str) -> int:
    """A sheet's declared extent includes cells that are only formatted, so a large one is measured again."""

    def size(letters: bytes, row: bytes) -> int:
        column = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
        return _CELL_BYTES * column * int(row)

    with archive.open(name) as member:
        head = member.read(4096)
        declared = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', head)
        if declared and size(*declared.groups()) <= limits.UNPACKED_BYTES:
            return size(*declared.groups())
        letters, row, block = b"A", b"1", head
        while block:
            if cells := _FILLED_CELL.findall(block):
                letters, row = (
                    max({letters, *(cell[0] for cell in cells)}, key=lambda text: size(text, b"1")),
                    cells[-1][1],
                )
            more = member.read(2**20)
            block = more and block[-200:] + more
    return size(letters, row)
