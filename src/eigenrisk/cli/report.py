import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, cast

from cyclopts import Parameter

from eigenrisk.cli.holdings import BENCHMARK, HOLDINGS_BESIDE_PRICES, BenchmarkOptions, HoldingsOptionsBesidePrices
from eigenrisk.cli.options import AS_FOUND, Groups, Json, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_line, print_notes
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.display import progress_bar
from eigenrisk.estimators.catalogue import setting_value
from eigenrisk.portfolio.proxies import Uncovered
from eigenrisk.reporting.page import Report, report
from eigenrisk.writing import require_ending, whole_file

Output = Annotated[Path, Parameter(alias="-o", help="The HTML file to write.")]
Portfolio = Parameter(group="Portfolio")
Backtest = Parameter(group="Backtest")


def run(
    *prices: Prices,
    groups: Groups = None,
    output: Output = Path("report.html"),
    title: str | None = None,
    json: Json = False,
    holdings: Annotated[Path | None, Portfolio] = None,
    benchmark: Annotated[Path | None, Portfolio] = None,
    uncovered: Annotated[Uncovered, Portfolio] = "error",
    holdings_file: HoldingsOptionsBesidePrices = HOLDINGS_BESIDE_PRICES,
    benchmark_file: BenchmarkOptions = BENCHMARK,
    window: Annotated[int | None, Backtest] = None,
    hold: Annotated[str | None, Backtest] = None,
    long_only: Annotated[bool, Backtest] = False,
    no_backtest: Annotated[bool, Backtest] = False,
    jobs: Annotated[int | None, Backtest] = None,
    reading: Reading = AS_FOUND,
) -> None:
    """Write a report on a price file: risk, components, checks and a backtest.

    Parameters
    ----------
    title
        The page's heading. By default the first file's name.
    holdings
        A table of assets with their weights or market values.
    benchmark
        The same for a benchmark. Adds tracking error, beta and active risk.
    uncovered
        What to do with holdings outside the model: stop, leave them out, or stand in their group's average.
    window
        Rows that each fit sees, today's too. By default two years of days, three of weeks or five of months.
    hold
        Rows between refits, by default a month's; or week, month, quarter or year.
    long_only
        Allow the backtest's portfolios no short positions.
    no_backtest
        Leave out the backtest, which takes most of the time.
    jobs
        How many processes to use. By default one for each core, if the run is long enough to gain.
    """
    files = {"groups": groups, "holdings": holdings, "benchmark": benchmark}
    require_not_an_input(output, *prices, reading.splits, *files.values())
    options = {
        **files,
        "uncovered": None if uncovered == "error" else uncovered,
        **holdings_file.flags(),
        **benchmark_file.flags(),
        "window": window,
        "hold": hold,
        "long_only": long_only or None,
        "no_backtest": no_backtest or None,
        **vars(reading),
        "title": title,
        "output": output,
    }

    def build(moved: Callable[[str, int, int], None]) -> Report:
        returns = reading.returns(prices)
        levels = returns.additive
        return report(
            returns,
            groups_in(groups),
            holdings_file.weights(holdings, levels),
            benchmark_file.beside(holdings_file, levels).weights(benchmark, levels),
            uncovered=uncovered,
            window=window,
            hold=None if hold is None else cast(int | str, setting_value(hold)),
            long_only=long_only,
            backtest=not no_backtest,
            title=title or prices[0].resolve().name + (f" and {len(prices) - 1} more" if len(prices) > 1 else ""),
            command=shlex.join(["eigenrisk", "report", *map(str, prices), *_flags(options)]),
            n_jobs=jobs,
            progress=moved,
        )

    publish(build, output, json)


def publish(build: Callable[[Callable[[str, int, int], None]], Report], output: Path, json: bool) -> None:
    require_ending(output, "a report is written as HTML", ".html", ".htm")
    # Opened first, so that a bad path does not cost a long run its results.
    with whole_file(output) as draft, _steps() as moved:
        page = build(moved)
        draft.write_bytes(page.content)
    print_notes(page.notes)
    if json:
        print_json({"output": str(output), "answers": page.answers, "notes": page.notes})
        return
    for topic, answer in page.answers.items():
        print_line(f"{topic}: {answer}")
    print_line(f"Wrote {output}. Open it in a browser.")


@contextmanager
def _steps() -> Iterator[Callable[[str, int, int], None]]:
    """One progress bar for each step, in turn."""
    with ExitStack() as stack:
        bars: dict[str, Callable[[int, int], None]] = {}

        def moved(step: str, done: int, total: int) -> None:
            if step not in bars:
                stack.close()
                bars[step] = stack.enter_context(progress_bar(step))
            if total:
                bars[step](done, total)

        moved("Reading", 0, 0)
        yield moved


def _flags(options: Mapping[str, Path | str | float | list[str] | None]) -> Iterator[str]:
    for name, given in options.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                yield f"--{flag}" if value else f"--no-{flag}"
            elif value is not None:
                yield from [f"--{flag}={value}"] if str(value).startswith("-") else [f"--{flag}", str(value)]
