"""What column headings mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

_ASSET = (
    r"(bloomberg|bbg|issuer|holding|stock|security|asset|yahoo)?(ticker|symbol)s?(symbol|code)?|tic|ric"
    r"|symbole|s[ií]mbolo|symbool|(b[oö]rsen)?k[uü]rzel|mn[eé]mo(nique)?",
    r"(asset|instrument|stock|security|series|sec)(id|code)|assets?|instrument|identifier|code|permno|gvkey|permid"
    r"|(?!under|fund|etf|index|bench|parent|curr)\w+ticker|ticker(de|van)\w+|c[oó]digo|codice"
    r"|(证券|股票)?代码|(銘柄)?コード",
    r"isin|cusip|sedol|figi|id|wkn|(ticker|sym|s[ií]m|cod|wkn)\w*(isin|cusip)|isin(code|wkn)",
    r"(asset|instrument|stock|security|company|holding|fund|series|investment)?name|stock|security|company|holding"
    r"|series|variable|produ(ct|it|kt|cto|to)|prodotto|nom(bre|e)?|naam|namn|(wertpapier)?bezeichnung|wertpapier"
    r"|libell[eé]|titolo|(证券|股票)?名称|銘柄名?",
)
NAME_RANK = 3
"""The `asset_rank` of a company's name. Lower ranks are codes."""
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

CURRENCIES = (
    "usd|eur|gbp|gbx|jpy|chf|cad|aud|nzd|hkd|sgd|sek|nok|dkk|cny|cnh|krw|inr|twd|brl|mxn|zar|pln|czk|huf|ils|thb|idr"
)
# These are searched for in a squeezed heading.
WEIGHT = re.compile(
    r"weight|^wg?t|^w$|allocation|^(percent|pct)?of|^(percent(age)?|pct|fraction)$|netassets"
    r"|gewicht|^(depot)?anteil(in|am\w+)?$|poids|pond[eé]ra|peso|weging|^vikt|权重|比率"
)
VALUE = re.compile(
    r"(market|mkt|position|current|total|net|base|local)val|marketcap|市值|評価額|時価"
    r"|^(mv|value|amount|exposure|netexposure|notional|wert|betrag|montant|valeur|valore?|importe|waarde|v[aä]rde)"
    rf"(totale?|actuelle|actual)?(in|en|em)?({CURRENCIES}|base\w*|lo[ck]ale?\w*)?$"
    r"|^(kurs|markt|depot|gesamt|positions)wert|^valori[sz]a|^val\w+(march[eé]|merca[dt]o|boursi[eè]re)"
    r"|^(markt|lokale)waarde|^controvalore|^marknadsv[aä]rde"
)
QUANTITY = re.compile(
    r"^(shares|quantity|qty|units|position|nominal|contracts)(held|parvalue|quantity)?$"
    r"|^(st[uü]ck(zahl|e)?|anzahl|bestand|nominale|quantit[eéaà]|cantidad|quantidade|aa?ntal|数量)$"
)
PRICE = re.compile(
    r"^(mark|market|share|current|unit|local)price|^(aktueller)?kurs$|^(cours|prix|precio|prezzo|pre[cç]o|(slot)?koers)$"
)
SENSITIVITY = re.compile(r"^sensitivit(y|ies)$")
GROUP = re.compile(
    r"se[ck]t[oe]u?r|settore|industr|group|cluster|branche|gics|行业|業種|^(icb|level\d|l\d$|g(sub)?ind$)"
)
CURRENCY = re.compile(r"currency|ccy|^cur$|w[aä]e?hrung|devise|divisa|moneda|moeda|valuta|币种|通貨")
VENUE = re.compile(r"^(listing|primary|stock)?exchange(code|name)?$|^(market|mic|venue)$|b[oö]rse$|bourse|bolsa|beurs")
COUNTRY = re.compile(r"countr|^(location|domicile|standort|land|pays|pa[ií]s|paese)$")
ACCOUNT = re.compile(r"^(client)?(account|acct|portfolio|konto|depot|compte|cuenta|conto|rekening)(n\w*|id|alias)?$")


@lru_cache(maxsize=4096)
def squeezed(heading: str) -> str:
    """``Adj. Close (USD)`` as ``adjclose``."""
    return re.sub(r"^\d+\. |[\W_]+", "", _UNIT.sub("", heading).casefold())


@lru_cache(maxsize=4096)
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
