"""What a portfolio's figures would be without the flagged returns of the assets that it holds."""

from typing import cast

import numpy as np

from eigenrisk.data.jumps import Jump, jumps_in, market_moves
from eigenrisk.findings import Note, counted, option
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.portfolio.value_at_risk import TailRisk, normal_multiples, tail_multiples

_MOST_LISTED = 5
_REMEDY = (
    "A crash belongs in the figures. For a split, read the prices again with splits= (--splits FILE), or with "
    f"{option('flagged', 'missing')}."
)


def flagged_notes(model: RiskModel, weights: Floats, losses: TailRisk, level: float, tails: str) -> list[Note]:
    """A note for each of the flagged returns that weigh most, and one for them all if there are several."""
    history, variance = model.history, model.structure.variance(weights)
    jumps = [] if history.additive or variance <= 0 else jumps_in(history.values, history.assets, weights != 0)
    if not jumps:
        return []
    jumps.sort(key=lambda jump: -abs(weights[jump.column] * history.values[jump.row, jump.column]))
    past = model.standardised.portfolio_returns(weights)

    def shortfall(returns: Floats) -> float:
        if tails == "normal":
            return normal_multiples(level).expected_shortfall
        return tail_multiples(returns, model.periods_per_year, [level])[0].expected_shortfall

    volatility, multiple = np.sqrt(variance * model.periods_per_year), shortfall(past)

    def figures(left_out: list[Jump]) -> str:
        returns, lower = _without(model, weights, past, left_out)
        ratio = np.sqrt(max(lower, 0) / variance)
        loss = losses.expected_shortfall * ratio * shortfall(returns) / multiple
        if abs(ratio - 1) < 0.002 and abs(loss / losses.expected_shortfall - 1) < 0.002:
            return f"volatility would still be about {volatility:.2%}, and expected shortfall about {loss:.2%}."
        return (
            f"volatility would be about {volatility * ratio:.2%} instead of {volatility:.2%}, and expected shortfall "
            f"about {loss:.2%} instead of {losses.expected_shortfall:.2%}."
        )

    findings = [jump.finding(history.dates, history.assets) for jump in jumps]
    notes = [
        Note(
            "flagged_return",
            t"The holding {each.asset:asset} has a flagged return on {each.date:date} ({each.fault}: {each.detail}). "
            t"Without it, {figures([jump])}{f' {_REMEDY}' * (len(jumps) == 1)}",
        )
        for jump, each in zip(jumps[:_MOST_LISTED], findings, strict=False)
    ]
    if len(jumps) > 1:
        names = list(dict.fromkeys(each.asset for each in findings))
        words = t"Without the {counted(len(jumps), 'flagged return')} of {names:assets}, {figures(jumps)} {_REMEDY}"
        notes.append(Note("flagged_returns", words, dates=[each.date for each in findings]))
    return notes


def _without(model: RiskModel, weights: Floats, past: Floats, jumps: list[Jump]) -> tuple[Floats, float]:
    """The portfolio's past returns and forecast variance, had the market's move stood in for each jump."""
    rows, columns = np.array([jump[:2] for jump in jumps]).T
    data, values = model.standardised, model.history.values
    excess = values[rows, columns] - market_moves(values, rows, columns)
    # A short history's residuals are scaled up to stand for the dates that it lacks.
    excess *= np.where(data.gappy[columns], np.sqrt(len(values) / (~np.isnan(values[:, columns])).sum(axis=0)), 1)
    returns = past - np.bincount(rows, weights[columns] * excess, len(past))
    variance = float(model.structure.variance(weights))
    if "slow_months" not in model.settings:
        return returns, float(variance * returns.var() / past.var())
    # The default model clips a jump, so that it adds only a bounded share to the asset's specific variance.
    slow, fast = (_recency(model, name, least)[rows] for name, least in (("slow_months", 72), ("fast_months", 14)))
    added = np.bincount(columns, 50 * slow + 20 * fast, len(weights))
    return returns, variance - float(weights**2 * model.structure.remainder.diagonal @ (added / (1 + added)))


def _recency(model: RiskModel, setting: str, least_rows: int) -> Floats:
    half_life = max(cast(float, model.settings[setting]) * model.periods_per_year / 12, least_rows)
    weights = 0.5 ** (np.arange(len(model.history.dates))[::-1] / half_life)
    return np.asarray(weights / weights.sum())
