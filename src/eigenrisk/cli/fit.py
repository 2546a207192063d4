from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenrisk.cli.options import AS_FOUND, MODEL_HELP, Groups, Json, LastRows, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.data.record import how_read
from eigenrisk.estimators.catalogue import estimator_named
from eigenrisk.estimators.default import fit
from eigenrisk.model.export import export_csv
from eigenrisk.model.risk_model import FACTORS_SHOWN, load


def run(
    *prices: Prices,
    groups: Groups = None,
    model: Annotated[str | None, Parameter(help=MODEL_HELP)] = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    csv: Path | None = None,
    previous: Path | None = None,
    window: LastRows = None,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> None:
    """Fit a risk model and save it.

    Parameters
    ----------
    output
        The model file to write, such as model.zip.
    csv
        Write the model's tables as CSV files in this folder.
    previous
        An earlier model file, whose factors' names and signs are kept where they still apply.
    """
    require_not_an_input(output, *prices, groups)
    fitting = fit if model is None else estimator_named(model).fit
    earlier = None if previous is None else load(previous)
    returns, labels = reading.returns(prices, window), groups_in(groups)
    fitted = fitting(returns, labels, previous=earlier)
    if output:
        fitted.save(output)
    if csv:
        export_csv(fitted, csv, [*prices, groups])
    unsaved = () if output or csv else ("Nothing was saved. To keep the model, add -o model.zip.",)
    print_notes(how_read(returns), how_read(labels), fitted.notes, unsaved)
    if json:
        described = ("estimator", "settings", "as_of", "periods_per_year", "assets", "factors", "volatilities", "notes")
        print_json({name: getattr(fitted, name) for name in described})
    else:
        table = fitted.summary().head(FACTORS_SHOWN)
        print_table(table, fitted.title, dict.fromkeys(table.columns, ".2%"))
