"""What column headings mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

_ASSET = (
    r"(bloomberg|bbg|issuer|holding|stock|security|asset|yahoo)?(ticker|symbol)s?(symbol|code)?|tic|ric",
    r"(asset|instrument|stock|security|series|sec)(id|code)|assets?|instrument|identifier|code|permno|gvkey|permid",
    r"isin|cusip|sedol|figi|id",
    r"(asset|instrument|stock|security|company|holding|fund|series)?name|stock|security|company|holding|series|variable",
)
# The first four, in order of preference, are what a risk model wants.
_FIELDS = {
    "adjusted": r"adj(usted)?(clos(e|ing))?(price)?|closeadj(usted)?|tot(al)?returnindex\w*",
    "close": r"(px)?(clos(e|ing)|last|settle(ment)?)(price|last)?|(price|trprice)(close|last)"
    r"|schluss(kurs)?|zuletzt|dernier|cl[oô]ture|cierre|[uú]ltimo|chiusura",
    "price": r"prices?|(dly|mth)?prc|nav",
    "return": r"(total|daily|dly|monthly|mth|simple|log)?ret(urns?)?",
    "open": r"(px|adj)?open(ing)?(price)?|erster|eröffn(ung)?|ouv(erture)?|apertura",
    "high": r"(px|adj)?high(price)?|hoch|(plus)?haut|m[aá]ximo|massimo",
    "low": r"(px|adj)?low(price)?|tief|plusbas|m[ií]nimo",
    "volume": r"(px|adj|total)?vol(umen?)?|umsatz|turnover|trades|openint(erest)?",
    "other": r"(px)?(bid|ask|mid)(price)?|vwap|averageprice|(pct|percent)?(change|chg)(pct|percent)?"
    r"|dividends?(amount)?|(stock)?splits?(coefficient|factor|ratio)?|capitalgains|marketcap"
    r"|prev(ious)?close|currency|retx|shrout",
}
WANTED_FIELDS = tuple(_FIELDS)[:4]
_FIELD = re.compile("|".join(f"(?P<{meaning}>{words})" for meaning, words in _FIELDS.items()))
_ASSET_WORDS = re.compile("|".join(f"(?P<rank{rank}>{words})" for rank, words in enumerate(_ASSET)))
_UNIT = re.compile(r"\((?:[A-Z]{3}|\W)\)")


@lru_cache(maxsize=4096)
def squeezed(heading: str) -> str:
    """``Adj. Close (USD)`` as ``adjclose``."""
    return re.sub(r"^\d+\. |[\W_]+", "", _UNIT.sub("", heading).casefold())


def asset_rank(heading: str) -> int | None:
    """How surely a heading is over the names of assets, 0 being surest; None if it is not."""
    match = _ASSET_WORDS.fullmatch(squeezed(heading))
    return int(match.lastgroup[-1]) if match and match.lastgroup else None


def field_meaning(heading: str) -> str | None:
    match = _FIELD.fullmatch(squeezed(heading))
    return match.lastgroup if match else None


def are_fields(headings: Sequence[str]) -> bool:
    """Whether headings name fields such as open and close, and not assets. LOW, OPEN and NAV are also tickers."""
    named = [heading for heading in headings if heading]
    meanings = [field_meaning(heading) for heading in named]
    if len(set(named)) == 1:
        return meanings[0] in WANTED_FIELDS or squeezed(named[0]) == "value"
    sure = any(
        meaning in (*WANTED_FIELDS, "volume") and not (heading.isupper() and len(heading) <= 4)
        for heading, meaning in zip(named, meanings, strict=True)
    )
    bars = {"open", "high", "low"} <= set(meanings)
    closes = len(named) <= 100 and any(squeezed(heading) in ("close", "adjclose", "pxlast") for heading in named)
    return bars or closes or (sure and 2 * sum(meaning is not None for meaning in meanings) > len(named))
