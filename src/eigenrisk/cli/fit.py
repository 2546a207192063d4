from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenrisk.cli.holdings import HOLDINGS
from eigenrisk.cli.options import AS_FOUND, MODEL_HELP, Groups, Json, LastRows, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.data.record import how_read
from eigenrisk.errors import SettingError
from eigenrisk.estimators.catalogue import estimator_named
from eigenrisk.estimators.default import fit
from eigenrisk.model.export import export_csv
from eigenrisk.model.risk_model import FACTORS_SHOWN, load


def run(
    *prices: Prices,
    groups: Groups = None,
    fund: list[str] | None = None,
    find_funds: Annotated[bool, Parameter(negative="--no-find-funds")] = True,
    model: Annotated[str | None, Parameter(help=MODEL_HELP)] = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    csv: Path | None = None,
    previous: Path | None = None,
    horizon: int | None = None,
    window: LastRows = None,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> None:
    """Fit a risk model and save it.

    Parameters
    ----------
    fund
        A fund and the file of its holdings, as in SPY=holdings.csv. Give it once for each fund.
    find_funds
        Whether the default model treats a column that is a mix of other columns as a fund.
    output
        The model file to write, such as model.zip.
    csv
        Write the model's tables as CSV files in this folder.
    previous
        An earlier model file, whose factors' names and signs are kept where they still apply.
    horizon
        Forecast this many rows ahead. By default a month.
    """
    files = _fund_files(fund or [])
    if files and not find_funds:
        raise SettingError("--no-find-funds turns off all funds, so it does not go with --fund. Leave one out.")
    inputs = [*prices, reading.splits, groups, *files.values()]
    require_not_an_input(output, *inputs)
    fitting = fit if model is None else estimator_named(model).fit
    earlier = None if previous is None else load(previous)
    returns, labels = reading.returns(prices, window), groups_in(groups)
    funds = {name: HOLDINGS.weights(file, returns.additive) for name, file in files.items()}
    fitted = fitting(returns, labels, funds=(funds or None) if find_funds else False, previous=earlier)
    fitted = fitted if horizon is None else fitted.for_horizon(horizon)
    if output:
        fitted.save(output)
    if csv:
        export_csv(fitted, csv, inputs)
    unsaved = () if output or csv else ("Nothing was saved. To keep the model, add -o model.zip.",)
    print_notes(how_read(returns), how_read(labels), *map(how_read, funds.values()), fitted.notes, unsaved)
    if json:
        described = ("estimator", "settings", "as_of", "periods_per_year", "assets", "factors", "volatilities", "notes")
        print_json({name: getattr(fitted, name) for name in described})
    else:
        table = fitted.summary().head(FACTORS_SHOWN)
        print_table(table, fitted.title, dict.fromkeys(table.columns, ".2%"))


def _fund_files(given: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for text in given:
        # A name may have "=" in it, as ES=F does, and so may a path.
        splits = [(text[:at].strip(), text[at + 1 :].strip()) for at, letter in enumerate(text) if letter == "="]
        if not (readings := [(name, Path(file).expanduser()) for name, file in splits if name and file]):
            raise SettingError(f"--fund needs a name and a file of holdings, as in SPY=holdings.csv, not {text}.")
        name, file = next((reading for reading in readings if reading[1].is_file()), readings[0])
        if name in files:
            raise SettingError(f"--fund names {name} twice. Keep one.")
        files[name] = file
    return files
