"""Every number that shapes the default model. docs/default-model.md gives the formulas that they enter."""

from dataclasses import dataclass

import numpy as np

from eigenrisk.linalg.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Constants:
    # Weights of dates
    least_slow_rows: float = 72
    least_fast_rows: float = 14
    """Floors on the two half-lives. Weekly and monthly data would otherwise leave too few rows to estimate from."""
    fast_share: float = 0.6
    """Of the fast weights in a variance forecast."""

    # Cleaning
    drift_t_statistic: float = 4.0
    """A mean return is removed only beyond this. A stock's only adds noise, but a cash fund's dwarfs its risk."""
    clips: bool = True
    total_limit: float = 8.0
    residual_limit: float = 3.0
    """Where returns and residuals are clipped, in their own standard deviations."""
    least_residual_limit: float = 1.5
    """In total standard deviations. On a curve, residuals are tiny, and their tails are real moves."""
    cleaning_rounds: int = 2
    discounts_turbulence: bool = True
    least_turbulence: float = 0.1
    tail_degrees: float = 15
    """Of the multivariate t distribution that says how far one date's residuals are believed."""
    most_influence: float = 0.2
    """The share of the market's weighted variance that one date can approach, so that no crash sets the betas."""

    # Loadings
    cluster_sizes: tuple[int, ...] = (30, 6)
    """Where no groups are given."""
    most_strong: int = 12
    most_in_group: int = 6
    most_weak: int = 24
    """Limits on the factors that are market-wide, inside one group, and across groups."""
    strong_signal: float = 0.75
    """The share of signal from which a component goes before the groups, which pin down weaker ones better."""
    least_signal: float = 0.05
    members_per_factor: int = 5
    beta_drift: float = 0.35
    """The part of a recent change in beta that persists."""
    finds_twins: bool = True
    twin_correlation: float = 0.9
    twin_residual_correlation: float = 0.7
    most_share_classes: int = 4
    """A longer chain of twins is a stretch of a curve."""
    most_twin_share: float = 0.98
    """Of specific variance. Identical series may part, as share classes do, so their spread is never riskless."""

    # Variances
    follows_fast_weights: bool = True
    leverage_effect: float = 0.35
    """This much of the fast weight is added on dates when the market fell, and taken off when it rose."""
    recent_correlation: float = 0.7
    """The share of the strong factors' recent correlations that is kept."""
    prior_rows: float = 3.0
    """Rows without any correlation, added to the evidence. They matter to monthly data, and hardly to daily."""
    most_transferred: float = 0.04
    """What those rows may add to specific variance. On a curve any more would swamp the spreads of neighbours."""
    own_jump_limit: float = 8.0
    pooled_jump_limit: float = 20.0
    """In specific standard deviations: how much of a jump counts for its asset, and for the market's average."""
    own_jump_share: float = 0.75
    least_specific: float = 1e-3
    """On the cleaned scale, where the usual specific variance is one."""
    most_correlated_residuals: int = 150
    """Up to this many assets, the remainder keeps their residuals' correlations."""
    residual_correlation: float = 3.0
    """Times the share of them that is not sampling noise: how much of their shrunk matrix is kept."""
    drawdown_effect: float = 0.5
    """On log specific variance, of a fall of 100% from the year's high."""

    # Pinned prices. A pair is where a judgement starts, and where it is complete.
    pinned_variance: float = 3.0
    """Times the median specific variance. Jumps to several times the price are common among them."""
    pinned_move: tuple[float, float] = (0.33, 0.22)
    """A typical move, over the median asset's."""
    pinned_zeros: tuple[float, float] = (0.08, 0.14)
    """The share of returns that are exactly zero."""
    pinned_fall: tuple[float, float] = (0.6, 0.4)
    """The recent typical move over the earlier one."""
    pinned_correlation: tuple[float, float] = (0.5, 0.3)
    """With the market."""
    bond_correlation: tuple[float, float] = (0.55, 0.7)
    """With another quiet asset. Bond funds move together, and shells do not."""
    calm_group: tuple[float, float] = (0.5, 0.7)
    """The share of calm assets that makes a group a class such as bonds."""
    cash_volatility: tuple[float, float] = (0.018, 0.012)
    """A year. One cent on a shell's ten dollars is more than this."""

    # Timing. Days are trading days.
    times_variances: bool = True
    timing_half_lives: tuple[float, float, float] = (4, 25, 1000)
    timing_weights: tuple[float, float] = (0.7, 0.88)
    """For the next day: of the shortest average, and of the two shorter ones together."""
    timing_persistence: tuple[float, float] = (0.975, 0.992)
    """What is left of those weights after each day."""
    clustering_log_odds: float = 3.0
    clustering_evidence: float = 0.3
    """The prior that volatility clusters, and the weight of a likelihood ratio, which fat tails overstate."""
    market_spillover: float = 0.6
    """The part of all other variance that follows the market's. It also steadies the size of hedges."""
    timing_asymmetry: float = 0.7
    """A squared market return counts this much more after a fall, and less after a rise."""

    # Styles
    style_excess: float = 0.7
    """The share that is added of the variance that past style portfolios had beyond the model's."""
    style_inflation: float = 1.2
    """Their returns are clipped, and are partly fitted already."""
    style_half_life_months: float = 3
    most_style_excess: float = 0.06
    """Of the median specific variance. Among funds, what past picks shared is the statistical factors' risk."""
    least_style_assets: int = 30

    # Calibration
    calibrates: bool = True
    quiet_volatility: tuple[float, float] = (0.23, 0.17)
    calm_volatility: tuple[float, float] = (0.6, 0.45)
    """Of the median asset's. Quiet assets are outside the market, and calm ones may be."""
    volatility_step: tuple[float, float] = (1.2, 1.4)
    """A step this large from one asset's volatility to the next sets the calmer ones apart."""
    unmoved_correlation: tuple[float, float] = (0.5, 0.3)
    """With the market."""
    replays: int = 5
    rows_held: int = 42
    """Enough rows in all to measure a variance. A short window gives each replay a tenth of itself."""
    replay_taper: float = 0.2
    """The share of the rows held over which they fade in and out, so that no day arrives all at once."""
    least_replay_rows: int = 20
    least_replay_specific: float = 0.03
    """Of an asset's variance. On a curve, a replay without the later factors would promise no risk at all."""
    surprise_limit: float = 55
    """Times the median squared surprise: five standard deviations."""
    most_common_beta: float = 0.8
    """Of the market's variance."""
    taken_from_betas: float = 0.6
    """Taking it all would keep the market's risk as it is, but hide from long-only books that low betas help."""


STEPS: dict[str, dict[str, float]] = {
    "clipping": {"clips": False},
    "turbulence": {"discounts_turbulence": False},
    "beta_drift": {"beta_drift": 0},
    "group_factors": {"most_in_group": 0},
    "weak_factors": {"most_weak": 0},
    "fast_variances": {"follows_fast_weights": False},
    "timing": {"times_variances": False},
    "drawdown": {"drawdown_effect": 0},
    "pinned_prices": {"pinned_variance": 0},
    "styles": {"style_excess": 0},
    "twins": {"finds_twins": False},
    "residual_correlation": {"most_correlated_residuals": 0},
    "calibration": {"calibrates": False},
}
"""The steps that ``without`` can name, and the constants that switch each off."""


def fade(values: Floats, ends: tuple[float, float]) -> Floats:
    """0 up to the first end and 1 from the second, so that a judgement never flips between two refits."""
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0.0, 1.0)
