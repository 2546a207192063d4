"""The currency that a sign or a code stands for."""

import re

from eigenrisk.data.vocabulary import CURRENCIES

_SIGNS = {
    "$": "USD",
    "US$": "USD",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "₹": "INR",
    "₩": "KRW",
    "C$": "CAD",
    "A$": "AUD",
}
_MARK = re.compile(rf"((?:^|[^A-Za-z])(?:{CURRENCIES.upper()})(?:$|[^A-Za-z])|[A-Z]{{0,2}}[$€£¥₹₩])")


def currency_in(text: str) -> str | None:
    """The currency that a heading, a title or a cell names."""
    found = _MARK.search(text)
    mark = re.sub(r"[^A-Z$€£¥₹₩]", "", found[1]) if found else None
    return _SIGNS.get(mark, mark) if mark else None
