"""What was found in the data, assumed or done: kept as data, and put into words here."""

from collections.abc import Hashable, Iterable
from itertools import islice
from string.templatelib import Template
from typing import NamedTuple, Self

FAULTS = {
    "missing_code": ("code for a missing value", "read as missing"),
    "zero_price": ("price of zero", "read as missing"),
    "lone_zero": ("lone zero far from its neighbours", "read as missing"),
    "bad_tick": ("bad tick", "dropped"),
    "quoted_price": ("minus sign that marks a mean of bid and ask", "read as a positive price"),
    "repeated_period": ("last row that repeats its period", "merged with the row before"),
    "unread_columns": ("columns that may be other assets", "left out; field (--field) confirms the one taken"),
    "unread_labels": ("text that may name several assets", "left out; asset_column (--asset-column) takes it"),
    "unread_tables": ("tables that may hold other assets", "left out; table (--table) chooses one"),
    "adjusted_split": ("split or payout that another column confirms", "taken out of the return"),
    "given_split": ("split that was given", "taken out of the return"),
    "unseen_split": ("split that was given, but that the prices do not show", "ignored"),
    "dropped_jump": ("possible split or splice", "read as missing, as asked"),
    "possible_split": ("possible split", "kept, as it may be real"),
    "possible_splice": ("possible splice of two histories", "kept, as it may be real"),
    "extreme_move": ("extreme move", "kept, as it may be real"),
    "maybe_decimal": ("volatility under 0.5% a year, as if in decimals already", "read as percent"),
    "holiday": ("date on which no price moves", "left out as a holiday"),
    "folded_date": ("date on which only some assets trade", "folded into the next common date"),
    "trailing_date": ("date on which only some assets trade", "left out, as no common date follows"),
    "filled_forward": ("price filled forward", "read as missing between its quotes"),
    "skipped_dates": ("start of dates without a row", "spanned by the returns that follow"),
    "dropped_rows": ("start of dates without a row", "skipped, as the returns that follow have one period's size"),
    "gap_before_start": ("move across a gap that began before the start", "left out"),
    "duplicate": ("duplicate series", "kept; exclude (--exclude) leaves it out"),
    "index": ("likely index among its members", "kept; the default model looks through a fund"),
    "no_returns": ("no returns", "left out of models"),
    "constant": ("constant series", "left out of models"),
    "short_history": ("history too short", "left out of models"),
    "frozen": ("price stops moving", "left out of forecasts"),
    "delisted": ("history ends early, as if delisted", "left out of forecasts"),
    "stale": ("stale price", "read as a gap"),
    "short_stale": ("stale price for under a month", "kept"),
    "gap": ("gap", "spanned by the next return"),
    "late_start": ("history starts late", "measured on its own dates"),
}
"""By a finding's code: the fault's name, and what is done about it."""


class Note(str):
    """Something that was dropped, clipped or assumed. It is a sentence, and also carries the facts behind it.

    ``words`` is a template string, whose format specifications mark the facts: ``{name:asset}``, ``{names:assets}``
    (``assets 3`` shows three), ``{names:count}`` for their number, and ``{when:date}``. A note or an error inside it
    passes on its own.

    Examples
    --------
    >>> returns, _ = er.simulate(5, 100)
    >>> note = er.fit(returns.assign(FLAT=0.0)).notes[0]
    >>> note
    'Left out 1 asset whose returns never vary: FLAT.'
    >>> note.code, note.assets, note.dates
    ('constant', ('FLAT',), ())
    """

    code: str
    """The kind of note. Unlike the words, it stays the same from release to release."""
    assets: tuple[str, ...]
    """The names of all the assets concerned, however few the sentence shows."""
    dates: tuple[str, ...]
    """As in ``2024-01-31``."""

    def __new__(
        cls, code: str, words: Template | str, assets: Iterable[Hashable] = (), dates: Iterable[Hashable] = ()
    ) -> Self:
        parts, named, dated = [], _names(assets), [day(date) for date in dates]
        for part in words if isinstance(words, Template) else [words]:
            value, spec = (part, "") if isinstance(part, str) else (part.value, part.format_spec)
            match spec.split():
                case ["asset"]:
                    named.append(text := str(value))
                case ["assets", *most]:
                    named += (names := _names(value))
                    text = listing(names, *map(int, most))
                case ["count"]:
                    text = counted(len(value), "asset")
                case ["date"]:
                    dated.append(text := day(value))
                case _:
                    text = repr(value) if getattr(part, "conversion", None) == "r" else format(value, spec)
                    named += getattr(value, "assets", ())
                    dated += getattr(value, "dates", ())
            parts.append(text)
        note = super().__new__(cls, "".join(parts))
        note.code, note.assets, note.dates = code, tuple(dict.fromkeys(named)), tuple(dict.fromkeys(dated))
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    def __deepcopy__(self, memo: dict[int, Self]) -> Self:
        return self  # pandas copies a frame's attrs at every step

    def prefixed(self, words: str) -> Note:
        return Note(self.code, t"{words}{self}")


class Finding(NamedTuple):
    """One fault in the data, and one row of an audit. ``code`` is a key of `FAULTS`."""

    code: str
    asset: str | None = None
    date: str | None = None
    detail: str = ""

    @property
    def fault(self) -> str:
        return FAULTS[self.code][0]

    @property
    def action(self) -> str:
        return FAULTS[self.code][1]

    def __str__(self) -> str:
        place = " on ".join(filter(None, (self.asset, self.date)))
        return f"{place} ({self.detail})" if place and self.detail else place or self.detail


def summarised(findings: Iterable[Finding]) -> list[Note]:
    """One note for each kind of finding, with its count and first examples."""
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.code, []).append(finding)
    notes = []
    for code, group in kinds.items():
        (fault, action), count = FAULTS[code], f" ({counted(len(group), 'case')})" if len(group) > 1 else ""
        assets, dates = [each.asset for each in group if each.asset], [each.date for each in group if each.date]
        notes.append(Note(code, f"{fault[0].upper()}{fault[1:]}{count}, {action}: {listing(group, 3)}.", assets, dates))
    return notes


def notes_of(texts: Iterable[str], code: str) -> tuple[Note, ...]:
    """Plain text, as from a user's estimator or from JSON, becomes notes with this code."""
    return tuple(text if isinstance(text, Note) else Note(code, text) for text in texts)


def _names(assets: Iterable[Hashable]) -> list[str]:
    return list(map(str, assets.tolist() if hasattr(assets, "tolist") else assets))


def listing(names: Iterable[Hashable], most: int = 6) -> str:
    """``A, B, C and 12 more``: enough names to recognise the problem by."""
    rest = iter(names)
    shown = ", ".join(str(name) for name in islice(rest, most))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def counted(count: int, noun: str) -> str:
    """``1 asset`` or ``1,200 assets``."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def day(label: Hashable) -> str:
    """A row's label as a message shows it."""
    return str(label).removesuffix(" 00:00:00")


def option(name: str, value: str | float) -> str:
    """An option as both Python and the command line spell it."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    if isinstance(value, str):
        typed = value if value.isalnum() else f'"{value}"'
        return f'{name}="{value}" (--{flag} {typed})'
    return f"{name}={value} (--{flag} {value})"
