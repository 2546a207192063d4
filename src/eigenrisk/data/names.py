"""Names of assets: matched across files that spell them differently, put in order, and kept distinct."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from eigenrisk.data.lookup import folded
from eigenrisk.data.vocabulary import squeezed
from eigenrisk.linalg.arrays import Flags, Integers

_SUFFIX = re.compile(r"(?: (?P<venue>[a-z]{2}))? (?:equity|index|comdty|curncy|govt|corp|pfd)$| (?P<bare>[a-z]{2})$")
_US_VENUES = frozenset({"us", "un", "uw", "uq", "ua", "up", "ur"})
_CURRENCIES = "usd|eur|gbp|jpy|chf|cad|aud|nzd|hkd|sgd|sek|nok|dkk|cny"
CASH_WORDS = (
    "cash|liquidit[aäeéà]t?s?|liquidez|liquidemittel|barmittel|barbestand|bargeld|(?:konto|bank)?guthaben|esp[eè]ces"
    "|tr[eé]sorerie|efectivo|contanti|liquiditeiten|现金|現金"
)
_CASH_NAME = re.compile(
    rf"({_CURRENCIES})?(net)?({CASH_WORDS})"
    rf"((and)?(cash)?(equivalents?|investments|other)|balances?|collateral)?({_CURRENCIES})?"
    rf"|({_CURRENCIES})(curncy)?|usdollars?|moneymarket(funds?)?|pendingactivity"
)


def _dotted(name: str) -> str:
    return re.sub(r"[\W_]+", ".", name).strip(".") or name


def _joined(name: str) -> str:
    # 1.5 and 15 are different numbers, so a mark between digits stays.
    return re.sub(r"(?<!\d)\.|\.(?!\d)", "", _dotted(name)).lstrip("0") or name


def _split(name: Hashable) -> tuple[str, str]:
    """``BRK/B US Equity`` as its ticker and its venue."""
    text = folded(name)
    suffix = _SUFFIX.search(text)
    if suffix is None:
        return text, ""
    venue = suffix["venue"] or suffix["bare"] or ""
    return text[: suffix.start()], "us" if venue in _US_VENUES else venue


_READINGS: tuple[Callable[[Hashable], tuple[str, str]], ...] = (
    lambda name: (folded(name), ""),
    lambda name: (_dotted(folded(name)), ""),
    lambda name: (_dotted(_split(name)[0]), _split(name)[1]),
    lambda name: (_joined(_split(name)[0]), _split(name)[1]),
)


def match_names(names: Iterable[Hashable], assets: Iterable[Hashable]) -> Integers:
    """The position in ``assets`` of each name, or -1.

    Names with no exact match are read ever more loosely: without case and spacing, then punctuation, then a suffix
    such as ``US Equity``. A loose reading counts only if it leads to one asset, which no other name claims.
    """
    wanted, known = (given if isinstance(given, pd.Index) else pd.Index(list(given)) for given in (names, assets))
    if wanted.equals(known):
        return np.arange(len(known))
    first = np.flatnonzero(~known.duplicated())
    found: Integers = np.append(first, -1)[known[first].get_indexer(wanted)]
    for reading in _READINGS:
        taken = set(found.tolist())
        if -1 not in taken or len(taken) > len(first):
            break
        candidates = defaultdict(list)
        for position, asset in zip(first.tolist(), known[first].tolist(), strict=True):
            ticker, venue = reading(asset)
            candidates[ticker].append((position, venue))
        open_rows = np.flatnonzero(found < 0)
        open_names = wanted[open_rows].tolist()
        claims = {}
        for name in open_names:
            ticker, venue = reading(name)
            fits = [position for position, other in candidates[ticker] if not (venue and other and venue != other)]
            if len(fits) == 1 and fits[0] not in taken:
                claims[name] = fits[0]
        rivals = Counter(claims.values())
        found[open_rows] = [claims[name] if name in claims and rivals[claims[name]] == 1 else -1 for name in open_names]
    return found


def near_matches(name: Hashable, assets: Iterable[Hashable]) -> list[str]:
    """Up to three assets that ``name`` may have meant, for an error message."""
    spellings = defaultdict(list)
    for asset in assets:
        spellings[_joined(_split(asset)[0])].append(str(asset))
    close = get_close_matches(_joined(_split(str(name).partition(" (")[0])[0]), spellings, n=3)
    return [asset for key in close for asset in spellings[key]][:3]


def name_order(assets: pd.Index | list[str]) -> Integers:
    names = assets if isinstance(assets, list) else [str(asset) for asset in assets.tolist()]
    return np.array(sorted(range(len(names)), key=names.__getitem__))


def distinct(labels: Sequence[str]) -> list[str]:
    """The labels, with a number after any that repeats an earlier one."""
    taken: dict[str, None] = {}
    numbers: dict[str, int] = {}
    for label in labels:
        name = label
        while name in taken:
            numbers[label] = numbers.get(label, 1) + 1
            name = f"{label} ({numbers[label]})"
        taken[name] = None
    return list(taken)


def is_cash(names: Iterable[Hashable], assets: Iterable[Hashable] = ()) -> Flags:
    """Which holdings are riskless cash, such as ``Cash`` or ``USD``, unless one of ``assets`` has that very name."""
    labels = pd.Index(list(names))
    cash = np.array([_CASH_NAME.fullmatch(squeezed(str(name))) is not None for name in labels.tolist()], dtype=bool)
    return cash & ~labels.isin(list(assets)) if cash.any() else cash
