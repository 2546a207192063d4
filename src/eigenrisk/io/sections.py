"""Finding the undated tables among rows of cells: their titles, headers and footers."""

import re
from collections import Counter
from itertools import pairwise, zip_longest
from typing import NamedTuple

from eigenrisk.data.numbers import NUMBER_SHAPE
from eigenrisk.data.vocabulary import ACCOUNT, NAME_RANK, asset_rank, squeezed
from eigenrisk.io.cells import Rows

TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.=/ -]{0,11}(?: Equity)?")
_CAPTION = re.compile(r"(?i).*:|(as of|date|fund|(base )?currency)\b.*")
_DIGIT = re.compile(r"\d")
_DEEPEST_HEADER = 60


class Section(NamedTuple):
    header: list[str]
    """Empty if there is none."""
    body: Rows
    margin: Rows
    """The captions over the header."""

    @property
    def title(self) -> str:
        last = max((at for at, row in enumerate(self.margin) if any(row)), default=-1)
        first = max((at for at, row in enumerate(self.margin[: last + 1]) if not any(row)), default=-1)
        return " ".join(cell for row in self.margin[first + 1 : last + 1] for cell in row if cell)


def filled(row: list[str]) -> int:
    return len(row) - row.count("")


def sections(rows: Rows, expected: re.Pattern[str]) -> list[Section]:
    """``expected`` matches a squeezed heading of the table that is wanted."""
    if tagged := _tagged(rows):
        return tagged
    tops = _headers(rows, expected)
    starts = [_caption_start(rows, top, before + 1) for before, top in pairwise([-1, *tops])]
    starts.append(len(rows))
    found = [_plain(rows[: starts[0]], expected)]
    for top, (start, stop) in zip(tops, pairwise(starts), strict=True):
        header, body = rows[top], rows[top + 1 : stop]
        if body and _continues(header, body[0]):
            header, body = _joined(header, body[0], expected), body[1:]
        found.append(Section(header, _without_footer(body), rows[start:top]))
    return [section for section in found if section and section.body]


def _tagged(rows: Rows) -> list[Section]:
    """A statement in which each row opens with the name of its table, and a tag such as Header, Data or Total."""
    opening = next((row[:2] for row in rows[:_DEEPEST_HEADER] if "header" in map(str.lower, row[:2])), [])
    if len(opening) < 2:
        return []
    tag = int(opening[1].lower() == "header")
    found: list[Section] = []
    for row in rows:
        if len(row) > 2 and (kind := row[tag].lower()) == "header":
            found.append(Section(row[2:], [], [[row[1 - tag]]]))
        elif len(row) > 2 and found and kind in ("data", "total", "subtotal"):
            found[-1].body.append(row[2:] if kind == "data" else [row[2] or "Total", *row[3:]])
    return [section for section in found if section.body]


def _rank(cell: str) -> int | None:
    """RIC, ID and CODE are also tickers."""
    return None if len(cell) < 5 and cell.isupper() and cell != "ISIN" else asset_rank(cell)


def _has_numbers(row: list[str]) -> bool:
    return any(map(NUMBER_SHAPE.fullmatch, row))


def _headers(rows: Rows, expected: re.Pattern[str]) -> list[int]:
    """The rows that surely head a table, wherever they stand."""
    tops: list[int] = []
    counts = [0, *map(filled, rows)]
    for at, row in enumerate(rows):
        opens = counts[at] < 2
        if tops and row == rows[tops[-1]]:
            tops.append(at)
        elif (opens or not _DIGIT.search("".join(row))) and filled(row) > 1 and not _has_numbers(row):
            ranks = [rank for cell in row if (rank := _rank(cell)) is not None]
            codes = min(ranks, default=NAME_RANK) < NAME_RANK
            asset = TICKER.fullmatch(row[0]) and _rank(row[0]) is None
            if not (opens or (codes and not asset)) or (tops and at == tops[-1] + 1):
                continue
            wanted = any(expected.search(squeezed(cell)) for cell in row)
            over_numbers = any(map(_has_numbers, rows[at + 1 : at + 2])) and not asset
            if (codes and wanted) or (opens and over_numbers and (ranks or wanted) and not row[0].endswith(":")):
                tops.append(at)
    return tops


def _is_caption(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) < 2 or (
        len(cells) == 2 and bool(_CAPTION.fullmatch(cells[0]) or ACCOUNT.match(squeezed(cells[0])))
    )


def _caption_start(rows: Rows, top: int, earliest: int) -> int:
    """The first of the rows that lead up to a header, and are no part of the table before."""
    start = top
    while start > earliest and any(rows[start - 1]) and filled(rows[start - 1]) <= 2:
        start -= 1
    if (start and any(rows[start - 1])) or not _is_caption(rows[start]):
        start = top
    while start > earliest and _is_caption(row := rows[start - 1]):
        # Right under a table, this is an asset with an empty cell, or a balance.
        if (
            start > 1
            and not _is_caption(rows[start - 2])
            and (_has_numbers(row) or any(map(TICKER.fullmatch, row[:1])))
        ):
            break
        start -= 1
    return start


def _continues(header: list[str], row: list[str]) -> bool:
    """Whether a header has a second row, as when the heading of the assets is merged over both."""
    return any(cell == other and _rank(cell) is not None for cell, other in zip(header, row, strict=False))


def _joined(upper: list[str], lower: list[str], expected: re.Pattern[str]) -> list[str]:
    spread = [next(filter(None, upper[at::-1]), "") for at in range(len(upper))]
    return [
        below if above == below or not expected.search(squeezed(above)) else f"{above} {below}".strip()
        for above, below in zip_longest(spread, lower, fillvalue="")
    ]


def _plain(rows: Rows, expected: re.Pattern[str]) -> Section | None:
    """One table, whose header may be missing or in unknown words."""
    written = [row for row in rows if any(row)]
    if (
        len(written) == 2
        and filled(written[1]) > 1
        and all(map(NUMBER_SHAPE.fullmatch, written[1]))
        and all(map(TICKER.fullmatch, written[0]))
    ):
        # One row of names over one row of numbers.
        rows = [list(pair) for pair in zip_longest(*written, fillvalue="")]
    widths = Counter(count for row in rows if (count := filled(row)) > 1)
    if not widths:
        return None
    top, headed = _top(rows, max(widths, key=lambda width: width * widths[width]), expected)
    header = rows[top] if headed else []
    return Section(header, _without_footer([row for row in rows[top + headed :] if row != header]), rows[:top])


def _without_footer(body: Rows) -> Rows:
    """A footer is prose, or lone cells under a blank row."""
    last = next((at for at in reversed(range(len(body))) if filled(body[at]) > 1), -1)
    stop = next((at for at in range(last + 1, len(body)) if not any(body[at])), len(body))
    return [row for row in body[:stop] if filled(row) > 1 or (any(row) and not _is_prose(max(row)))]


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 3 or ": " in f"{cell} " or cell.startswith(("#", "©", "*", "`"))


def _top(rows: Rows, usual: int, expected: re.Pattern[str]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    wide = [at for at, row in enumerate(rows) if any(row) and 2 * filled(row) >= usual and len(row) > 1]
    best, most = None, 0
    for at in wide[:_DEEPEST_HEADER]:
        row = [cell for cell in rows[at] if cell]
        if not _has_numbers(row) and (len(row) > 1 or not rows[at][0]):
            names = any(asset_rank(cell) is not None and cell not in ("RIC", "TIC", "ID") for cell in row)
            values = any(expected.search(squeezed(cell)) for cell in row)
            merit = 2 * names + (values and (names or _stands_apart(rows, at)))
            if merit > most:
                best, most = at, merit
    if best is not None:
        return best, True
    top = next(at for at in wide if filled(rows[at]) > 1 or not rows[at][0])
    first, below = rows[top], rows[top + 1 :]
    recurs = any(cell and cell == row[at] for row in below for at, cell in enumerate(first[: len(row)]))
    is_data = recurs or TICKER.fullmatch(first[0]) or _has_numbers(first)
    return top, not (is_data and first[0])


def _stands_apart(rows: Rows, at: int) -> bool:
    """Whether a row can be a header, and is not just an asset with a label such as "Industrials"."""
    row = rows[at]
    opens = at == 0 or filled(rows[at - 1]) < filled(row)
    recurs = any(other[1:] == row[1:] and other[:1] != row[:1] for other in rows)
    return opens and not recurs and not TICKER.fullmatch(row[0])
