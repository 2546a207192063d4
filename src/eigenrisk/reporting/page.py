"""The report: from returns to one HTML file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

from eigenrisk import __version__
from eigenrisk.backtesting import walk_forward
from eigenrisk.backtesting.schedule import Schedule, default_hold, default_window
from eigenrisk.data.auditing import findings_in
from eigenrisk.data.examination import examine
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.record import how_read
from eigenrisk.data.universe import usable
from eigenrisk.data.weights import ByAsset
from eigenrisk.errors import DataError, SettingError
from eigenrisk.estimators.default import fit
from eigenrisk.findings import Note, counted
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.portfolio.decomposition import risk
from eigenrisk.portfolio.proxies import Uncovered
from eigenrisk.reporting.backtest import backtest_section
from eigenrisk.reporting.blocks import Section
from eigenrisk.reporting.checks import checks_section
from eigenrisk.reporting.components import components_section
from eigenrisk.reporting.data import Inputs, data_section
from eigenrisk.reporting.html import render
from eigenrisk.reporting.market import Market
from eigenrisk.reporting.portfolio import portfolio_section
from eigenrisk.reporting.structure import structure_section
from eigenrisk.reporting.wording import span
from eigenrisk.writing import require_ending, whole_file


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """One HTML page that needs no other file, and no network.

    Examples
    --------
    >>> page = er.report(er.simulate(8, 200)[0], backtest=False, title="Eight stocks")
    >>> page.save("report.html")
    >>> "<h1>Eight stocks</h1>" in Path("report.html").read_text(encoding="utf-8")
    True
    """

    title: str
    """The heading."""
    scope: str
    """A sentence on the assets and dates covered."""
    notice: str
    """The highlighted line under the heading, or an empty string."""
    sections: Sequence[Section]
    """The page's content, in order."""
    notes: tuple[Note, ...]
    """How the inputs were read, and whatever was dropped or assumed."""

    @property
    def answers(self) -> dict[str, str]:
        """The sentences that the page opens with, by topic."""
        return {topic: answer for section in self.sections for topic, answer in section.answers.items()}

    @cached_property
    def html(self) -> str:
        """The whole page as text."""
        return render({**vars(self), "version": __version__})

    @property
    def content(self) -> bytes:
        """The file's bytes, in UTF-8."""
        return self.html.encode("utf-8", "replace")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to an ``.html`` file, whole or not at all. Returns nothing."""
        require_ending(path, "a report is written as HTML", ".html", ".htm")
        with whole_file(path) as draft:
            draft.write_bytes(self.content)

    def __repr__(self) -> str:
        answers = (f"{topic}: {answer}" for topic, answer in self.answers.items())
        return "\n".join([f"{self.title}. {self.scope} {self.notice}".strip(), *answers])


def report(
    returns: Returns,
    groups: Groups | None = None,
    holdings: ByAsset | None = None,
    benchmark: ByAsset | None = None,
    *,
    uncovered: Uncovered = "error",
    window: int | None = None,
    hold: int | str | None = None,
    long_only: bool = False,
    backtest: bool = True,
    periods_per_year: float | None = None,
    title: str = "Risk and structure of a market",
    notice: str = "",
    command: str | None = None,
    n_jobs: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Report:
    """A portfolio's risk, the market's structure and components, checks, a backtest and an audit, as one page.

    Parameters
    ----------
    returns
        Dates x assets. Structure, components and checks use all the dates, of the assets that still trade.
    groups
        Assets x levels, coarse to fine.
    holdings, benchmark, uncovered
        Fractions by asset, and what to do with those outside the model, as for `risk`.
    window
        Rows that each fit of the backtest sees. The portfolio's risk model is fitted on as many of the latest.
        By default two years of days, three of weeks or five of months. With less than twice that, the backtest fits
        on half of the rows and the risk model on all.
    hold, long_only, n_jobs
        As for `backtest`.
    backtest
        ``False`` leaves it out, and saves most of the time.
    title, notice
        The heading, and a highlighted line under it.
    command
        What the page gives as the way to make it again. By default, this call.
    progress
        A function of (step, done, total), where a total of 0 is unknown.

    Returns
    -------
    Report
        The page, to ``save``, and its main ``answers`` as sentences. It shows risks in percent a year or, for levels,
        in the data's units a year.

    Examples
    --------
    >>> returns, groups = er.simulate(8, 200, ragged=False)
    >>> list(er.report(returns, groups, {"TEC01": 0.6, "FIN01": 0.4}, backtest=False).answers)
    ['Portfolio risk', 'Market drivers', 'Data']
    """
    if benchmark is not None and holdings is None:
        raise SettingError("A benchmark needs holdings to compare with it. Give both, or give it as the holdings.")
    moved = progress or (lambda step, done, total: None)
    moved("Fitting", 0, 0)
    panel = examine(returns, periods_per_year)
    model = fit(_latest(panel, window, hold), groups)
    held = None if holdings is None else risk(model, holdings, benchmark, uncovered=uncovered, groups=groups)
    live = usable(panel)
    market = Market.of(live, groups)

    def own(notes: Sequence[Note]) -> list[Note]:
        return [note for note in notes if note not in panel.notes]

    notes = {"Risk model": own(model.notes), "Structure and components": own(market.panel.notes)}
    backtest_notes: list[Note] = []

    def tested() -> Section:
        if not backtest:
            return Section("Backtest", "Left out, as it was turned off.")
        result = walk_forward.backtest(
            panel,
            groups=groups,
            window=window,
            hold=hold,
            n_jobs=n_jobs,
            progress=lambda done, total: moved("Backtest", done, total),
            long_only=long_only,
        )
        backtest_notes.extend(own(result.notes))
        return backtest_section(result, model.estimator, backtest_notes)

    builders = {
        "Structure": lambda: structure_section(market, model),
        "Components": lambda: components_section(market, model),
        "Checks": lambda: checks_section(market),
        "Backtest": tested,
    }
    sections = [portfolio_section(held)]
    for name, build in builders.items():
        moved(name, 0, 0)
        try:
            if len(live.assets) < 2:
                raise DataError("It takes at least two assets.")
            sections.append(build())
        except DataError as error:
            sections.append(Section(name, f"Left out. {error}"))

    moved("Writing", 0, 0)
    inputs: Inputs = {"Returns": returns, "Groups": groups, "Holdings": holdings, "Benchmark": benchmark}
    settings = [
        f"Risk model: {model.estimator}, with {counted(len(model.factors), 'factor')} for "
        f"{counted(len(model.assets), 'asset')}, fitted on the {span(model.history)}.",
        f"Structure, components and checks: {counted(len(market.panel.assets), 'asset')}, over the {span(panel)}.",
        f"Annual figures count {panel.periods_per_year:g} periods a year.",
        f"Version: eigenrisk {__version__}.",
    ]
    chosen = {"uncovered": uncovered, "window": window, "hold": hold, "long_only": long_only, "backtest": backtest}
    command = command or _call(inputs, chosen | {"periods_per_year": periods_per_year})
    sections.append(data_section(panel, findings_in(panel), inputs, notes, settings, command))

    scope = f"{counted(len(panel.assets), 'asset')}, over {span(panel)}."
    if len(live.assets) < len(panel.assets):
        scope += f" Of those, {len(live.assets):,} still trade and can be modelled."
    said = [*(line for given in inputs.values() for line in how_read(given)), *panel.notes]
    said += held.notes if held else ()
    by_part = notes | {"Backtest": backtest_notes}
    said += [note.prefixed(f"{part}: ") for part, lines in by_part.items() for note in lines]
    return Report(str(title), scope, notice, sections, tuple(dict.fromkeys(said)))


def _latest(panel: Panel, window: int | None, hold: int | str | None) -> Panel:
    """The rows of the current model. It also refuses a bad schedule, before any long step."""
    count, usual = len(panel.dates), default_window(panel)
    rows = Schedule(usual if window is None else window, default_hold(panel) if hold is None else hold, False, 0).window
    if rows > count:
        raise SettingError(
            f"A window of {rows:,} is more than the {counted(count, 'row')} of returns. Give a shorter one."
        )
    return panel if window is None and usual >= count // 2 else panel.rows(count - rows, count)


def _call(inputs: Inputs, settings: Mapping[str, str | float | None]) -> str:
    defaults = report.__kwdefaults__ or {}
    given = [f"{name.lower()}={name.lower()}" for name, frame in list(inputs.items())[1:] if frame is not None]
    given += [f"{name}={value!r}" for name, value in settings.items() if value != defaults[name]]
    return f'eigenrisk.report({", ".join(["returns", *given])}).save("report.html")'
