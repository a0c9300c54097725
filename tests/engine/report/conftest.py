"""Readers that open each exported format with a library other than the one that wrote it."""

import os
import zipfile

import lxml.etree
import lxml.html
import openpyxl
import pypdf
import pytest

from poisscal_engine.render.fonts import fonts_for
from poisscal_engine.report.export import write_report

WORD = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}


def html_rows(path):
    page = lxml.html.parse(path)
    return [[cell.text_content() for cell in row] for row in page.iter("tr")]


def word_rows(path):
    with zipfile.ZipFile(path) as archive:
        body = lxml.etree.fromstring(archive.read("word/document.xml"))
    rows = []
    for row in body.iterfind(".//w:tr", WORD):
        for place, cell in enumerate(row.iterfind("w:tc", WORD)):
            if not place or cell.xpath(".//w:pStyle[@w:val='TableLabel']", namespaces=WORD):  # a list's second column
                rows.append([])
            rows[-1].append("".join(cell.xpath(".//w:t/text()", namespaces=WORD)))
    return rows


def excel_rows(path):
    book = openpyxl.load_workbook(path)
    return [[cell for cell in row if cell is not None] for sheet in book for row in sheet.values]


def pdf_rows(path):
    """A row is a line of text, cut where there is a space."""
    return [line.split() for page in pypdf.PdfReader(path).pages for line in page.extract_text().splitlines()]


def text_rows(path):
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines()]


READERS = {".html": html_rows, ".docx": word_rows, ".xlsx": excel_rows, ".pdf": pdf_rows, ".txt": text_rows}


@pytest.fixture
def chinese_font():
    """PoissCal's own environment has one, so in CI its absence is a failure."""
    if fonts_for("治疗组").missing and not os.environ.get("CI"):
        pytest.skip("no installed font has Chinese characters")


@pytest.fixture
def exported(tmp_path):
    """Call it with a document and an extension, for the path of the file."""

    def export(document, extension):
        path = tmp_path / f"report{extension}"
        write_report(document, path)
        return path

    return export


@pytest.fixture
def rows_of():
    """Call it with an exported file, for the rows of all its tables."""
    return lambda path: READERS[path.suffix](path)
