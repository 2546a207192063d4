from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenrisk.cli.options import AS_FOUND, Groups, Json, LastRows, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.components.principal import pca
from eigenrisk.data.panel import UNDATED
from eigenrisk.data.record import how_read
from eigenrisk.errors import require_count
from eigenrisk.findings import counted
from eigenrisk.writing import write_csv


def run(
    *prices: Prices,
    groups: Groups = None,
    components: Annotated[int, Parameter(alias="-n")] = 10,
    scale: Annotated[bool | None, Parameter(name="--correlation", negative="--covariance")] = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    window: LastRows = None,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> None:
    """Show the principal components.

    Parameters
    ----------
    components
        How many to show.
    scale
        Which matrix to take them from. By default the correlation matrix, and the covariance matrix for levels.
    output
        Write the eigenportfolios' weights to this CSV file.
    """
    require_count("--components", components)
    require_not_an_input(output, *prices, reading.splits, groups)
    returns, labels = reading.returns(prices, window, UNDATED), groups_in(groups)
    found = pca(returns, min(components, len(returns.assets)), scale=scale, groups=labels)
    if output:
        write_csv(found.portfolios, output)
    print_notes(how_read(returns), how_read(labels), found.notes)
    if json:
        tables = {"components": found.summary(), "vectors": found.vectors, "portfolios": found.portfolios}
        print_json({**tables, "notes": found.notes})
    else:
        title = f"{counted(len(found.history.assets), 'asset')}, {counted(len(found.history.dates), 'date')}"
        print_table(found.summary(), title, {"explained": ".2%", "cumulative": ".2%"})
