"""What a workbook's XML says and calamine does not: number formats, the calendar and OpenDocument's merges."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

from eigenrisk.data.currencies import currency_in

type Place = tuple[int, int]
"""A cell's row and column, from 0."""

_BUILT_IN = {"9": "0%", "10": "0.00%"} | dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass(frozen=True)
class Styles:
    """Of one sheet."""

    formats: dict[Place, str] = field(default_factory=dict)
    """Only those that change what a number says: ``%``, the zeros that pad a code, or one of several currencies."""
    merged: list[tuple[Place, Place]] | None = None
    """None where calamine finds them."""
    from_1904: bool = False


def column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def styles_of(content: bytes, extents: dict[str, Place]) -> dict[str, Styles]:
    """By sheet, given each one's last cell. The binary formats, xls and xlsb, give none."""
    if not content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "content.xml" in archive.namelist():
            tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
            named = {table.get(f"{_TABLE}name"): table for table in tables}
            return {name: _open_document(named[name], last) for name, last in extents.items()}
        return _excel(archive) if "xl/workbook.xml" in archive.namelist() else {}


def _excel(archive: zipfile.ZipFile) -> dict[str, Styles]:
    def found(part: str, path: str) -> list[dict[str, str]]:
        tags = ElementTree.fromstring(archive.read(part)).iterfind(path) if part in archive.namelist() else ()
        return [{name.rpartition("}")[2]: value for name, value in tag.items()} for tag in tags]

    codes = _BUILT_IN | {tag["numFmtId"]: tag["formatCode"] for tag in found("xl/styles.xml", "{*}numFmts/*")}
    telling, currencies = {}, {}
    for number, style in enumerate(found("xl/styles.xml", "{*}cellXfs/*")):
        code = _LITERAL.sub("", whole := codes.get(style.get("numFmtId", ""), ""))
        if "%" in code or re.fullmatch("00+", code):
            telling[str(number)] = "%" if "%" in code else code
        # In [$€-407], the dollar only opens the tag and the number is a locale's.
        elif currency := currency_in(re.sub(r"\[\$([^]-]*)[^]]*\]", r" \1 ", whole).replace("\\", "")):
            currencies[str(number)] = currency
    if len(set(currencies.values())) > 1:
        telling |= currencies
    from_1904 = any(tag.get("date1904") in ("1", "true") for tag in found("xl/workbook.xml", "{*}workbookPr"))
    parts = {tag["Id"]: tag["Target"].removeprefix("/xl/") for tag in found("xl/_rels/workbook.xml.rels", "*")}
    styles = {}
    for sheet in found("xl/workbook.xml", "{*}sheets/*"):
        formats = {}
        if telling and (part := f"xl/{parts.get(sheet['id'])}") in archive.namelist():
            with archive.open(part) as stream:
                formats = _formats(stream, telling)
        styles[sheet["name"]] = Styles(formats, from_1904=from_1904)
    return styles


def _formats(sheet: IO[bytes], telling: dict[str, str]) -> dict[Place, str]:
    formats, row = {}, 0
    for _, tag in ElementTree.iterparse(sheet):
        if tag.tag.endswith("}row"):
            # A row or a cell that does not give its place follows the one before.
            row, column = int(tag.get("r", row + 1)), 0
            for cell in tag:
                place = _REFERENCE.match(cell.get("r", ""))
                column = column_number(place[1]) if place else column + 1
                if code := telling.get(cell.get("s", "0")):
                    formats[row - 1, column - 1] = code
            tag.clear()
    return formats


def _open_document(table: ElementTree.Element, last: Place) -> Styles:
    def count(tag: ElementTree.Element, name: str) -> int:
        return int(tag.get(f"{_TABLE}number-{name}", 1))

    formats: dict[Place, str] = {}
    merged, top = [], 0
    for row in table.iter(f"{_TABLE}table-row"):
        left, bottom = 0, top + count(row, "rows-repeated")
        for cell in row:
            right = left + count(cell, "columns-repeated")
            if cell.get(_VALUE_TYPE) == "percentage":
                down, across = range(top, min(bottom, last[0] + 1)), range(left, min(right, last[1] + 1))
                formats |= {(at, column): "%" for at in down for column in across}
            if (height := count(cell, "rows-spanned")) > 1:
                merged.append(((top, left), (top + height - 1, left)))
            left = right
        top = bottom
    return Styles(formats, merged)
