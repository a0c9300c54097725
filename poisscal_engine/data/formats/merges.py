"""Cells of a sheet that are merged down several rows, as (top row, bottom row, column), counted from 0."""

import io
import zipfile
from typing import Any
from xml.parsers import expat

Merge = tuple[int, int, int]
_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def is_ods(data: bytes) -> bool:
    return b"opendocument" in data[:100]


def merges(data: bytes, sheet: Any) -> list[Merge]:
    from python_calamine import MergedCellsNotLoaded, MergedCellsNotSupported

    if is_ods(data):
        return _in_ods(data, sheet.name)
    try:
        return [(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges or ()]
    except (MergedCellsNotLoaded, MergedCellsNotSupported):
        return []


def _in_ods(data: bytes, name: str) -> list[Merge]:
    """The library does not report these."""
    found: list[Merge] = []
    chosen, row, next_row, column = False, 0, 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal chosen, row, next_row, column
        match tag.removeprefix(_TABLE):
            case "table":
                chosen, next_row = attributes.get(f"{_TABLE}name") == name, 0
            case "table-row":
                row, column = next_row, 0
                next_row += int(attributes.get(f"{_TABLE}number-rows-repeated", 1))
            case "table-cell" | "covered-table-cell" if chosen:
                if (span := int(attributes.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    found.append((row, row + span - 1, column))
                column += int(attributes.get(f"{_TABLE}number-columns-repeated", 1))

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" in content:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler = start
        parser.Parse(content, True)
    return found
