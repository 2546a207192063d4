from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from cyclopts import Parameter

from eigenrisk.cli.holdings import BENCHMARK, HOLDINGS, BenchmarkOptions, HoldingsOptions, ModelFile, WeightsFile
from eigenrisk.cli.options import Json, groups_in
from eigenrisk.cli.output import print_json, print_notes, print_table
from eigenrisk.cli.typed import by_name, fraction
from eigenrisk.data.names import is_cash
from eigenrisk.data.record import how_read
from eigenrisk.errors import DataError, SettingError, require_count
from eigenrisk.findings import Note
from eigenrisk.model.risk_model import load
from eigenrisk.portfolio import scenarios
from eigenrisk.portfolio.change import risk_change
from eigenrisk.portfolio.decomposition import risk, with_the_rest
from eigenrisk.portfolio.proxies import Uncovered

Earlier = Parameter(group="The change since an earlier date")


def run(
    model: ModelFile,
    holdings: Path,
    *,
    benchmark: Path | None = None,
    level: str = "0.99",
    horizon: int = 1,
    tails: Literal["history", "normal"] = "history",
    by: str | None = None,
    top: int = 10,
    stress: list[str] | None = None,
    exposure: list[str] | None = None,
    previous_model: Annotated[Path | None, Earlier] = None,
    previous_holdings: Annotated[Path | None, Earlier] = None,
    previous_nav: Annotated[float | None, Earlier] = None,
    uncovered: Uncovered = "error",
    groups: Path | None = None,
    holdings_file: HoldingsOptions = HOLDINGS,
    benchmark_file: BenchmarkOptions = BENCHMARK,
    json: Json = False,
) -> None:
    """Show a portfolio's risk and where it comes from.

    Parameters
    ----------
    holdings
        A table of assets with their weights or market values.
    benchmark
        The same for a benchmark. Adds tracking error, beta and active risk.
    level
        The confidence of value at risk and expected shortfall.
    horizon
        The number of the model's periods that they span.
    tails
        Where their shape comes from.
    by
        The level of groups to show, such as industry. By default the coarsest.
    top
        How many rows of each table to show. JSON has them all.
    stress
        A shock to a group, an asset, Market or an --exposure file, such as "Energy=-10%". Several apply together.
    exposure
        A group, an asset, Market, or a file of weights, to show the portfolio's beta to. May be repeated.
    previous_model
        The earlier model file. By default the same model.
    previous_holdings
        The earlier holdings. By default the same holdings.
    previous_nav
        The net asset value on the earlier date. With --nav, by default the one that leaves the same share invested.
    uncovered
        What to do with holdings outside the model: stop, leave them out, or stand in their group's average.
    groups
        A table with the groups of those holdings, for --uncovered group. By default the holdings' own sectors.
    """
    require_count("--top", top)
    if previous_nav is not None and not previous_holdings:
        raise SettingError("--previous-nav divides the values in --previous-holdings. Give that file too.")
    fitted, labels = load(model), groups_in(groups)
    levels = fitted.history.additive
    weights = holdings_file.weights(holdings, levels)
    index = benchmark_file.beside(holdings_file, levels).weights(benchmark, levels)
    shocks = _shocks(stress, levels)
    found = risk(
        fitted,
        weights,
        index,
        level=fraction("--level", level),
        horizon=horizon,
        tails=tails,
        uncovered=uncovered,
        groups=labels,
    )
    figures = {str(name): value for name, value in found.summary().items()}
    splits = {"factor": found.by_factor, "group": found.by_level(by) if by else found.by_group, "asset": found.by_asset}
    result = {
        "tracking_error": None,
        "beta": None,
        **figures,
        "level": found.level,
        "horizon": horizon,
    }
    result |= {"as_of": fitted.as_of, "uncovered": found.uncovered, **{f"by_{name}": splits[name] for name in splits}}
    notes = [*how_read(weights), *how_read(index), *found.notes]
    tables = [(found.title, found.summary().to_frame().T.set_axis([""]))]
    for name, table in splits.items():
        tables.append(_largest(f"By {name}", table, top))

    plain, paths = HOLDINGS.beside(holdings_file, levels), filter(Path.is_file, map(Path, exposure or ()))
    files = {path.stem: plain.read(path, levels, may_be_scores=True).weights for path in paths}
    if exposure:
        named = {Path(name).stem if Path(name).is_file() else name: None for name in exposure} | files
        result["exposures"] = betas = scenarios.exposures(
            fitted, weights, named, benchmark=index, uncovered=uncovered, groups=labels
        )
        tables.append(("Exposures", betas))
        notes += [note for source in (*files.values(), betas) for note in how_read(source)]
    if shocks:
        outcome = scenarios.stress(
            fitted, weights, shocks, portfolios=files, benchmark=index, uncovered=uncovered, groups=labels
        )
        result["stress"] = {"total": outcome.total, "active": outcome.active, "by_asset": outcome.by_asset}
        tables.append(_largest(outcome.title, outcome.by_asset, top))
        notes += outcome.notes
    if previous_model or previous_holdings:
        earlier = load(previous_model) if previous_model else fitted
        held = weights
        if previous_holdings:
            held, assumed = _earlier(previous_holdings, holdings_file, previous_nav, weights, levels)
            notes += assumed
        change = risk_change(earlier, held, fitted, weights, benchmark=index, uncovered=uncovered, groups=labels)
        result["change"] = {**change.summary().to_dict(), "by_asset": change.by_asset}
        tables.append((change.title, change.summary().to_frame().T.set_axis([""])))
        notes += [*how_read(held), *change.notes]

    print_notes(notes)
    if json:
        print_json({**result, "notes": list(dict.fromkeys(notes))})
        return
    for title, table in tables:
        print_table(table, title, {str(name): _format(str(name), levels) for name in table})


def _earlier(
    path: Path, today: WeightsFile, nav: float | None, weights: pd.Series, levels: bool
) -> tuple[pd.Series, list[Note]]:
    """The earlier holdings, read as today's ``weights`` were, but never against today's net asset value."""
    if nav is not None or today.nav is None:
        return replace(today, nav=nav).weights(path, levels), []
    try:
        own = replace(today, nav=None).read(path, levels=False)
        if own.unit != "values" or is_cash(own.weights.index).any() > is_cash(weights.index).any():
            return own.weights, []
    except DataError as error:
        if error.code != "needs_nav":
            raise
    values = today.weights(path, levels)
    # The net of a hedged book says little of its size.
    hedged = any(4 * book.sum() < book.abs().sum() for book in (values, weights))
    nav = today.nav * (values.abs().sum() / weights.abs().sum() if hedged else values.sum() / weights.sum())
    words = (
        f"Took the earlier net asset value as {nav:,.0f}, so that the same share is invested. Or give --previous-nav."
    )
    return replace(today, nav=nav).weights(path, levels), [Note("previous_nav", words)]


def _shocks(texts: list[str] | None, additive: bool) -> dict[str, float]:
    shocks = by_name("--stress", texts, "Energy=-10%")
    if additive and any("%" in text for text in shocks.values()):
        raise SettingError(
            "The model is of levels, so a shock is in their own unit, without %. For yields in percent, a rise of "
            "25 basis points is 0.25."
        )
    return {name: fraction("--stress", text) for name, text in shocks.items()}


def _format(column: str, additive: bool) -> str:
    if column.endswith(("beta", "correlation")):
        return "z.3f"
    if additive and not column.endswith("share"):
        return "z,.7g"
    return "z.3f" if column.endswith("exposure") else "z.2%"


def _largest(title: str, table: pd.DataFrame, count: int) -> tuple[str, pd.DataFrame]:
    sums = [str(name) for name in table if str(name).endswith(("weight", "contribution", "share"))]
    # Beside a benchmark, a row may matter to either total.
    merit = table.filter(regex="risk_share$" if "risk_share" in table else "contribution$").abs().max(axis=1)
    shown = with_the_rest(table.assign(merit=merit), "merit", count, sums).drop(columns="merit")
    return title, shown.rename_axis(str(table.index.name or "asset"))
