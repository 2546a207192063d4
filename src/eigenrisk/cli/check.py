from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eigenrisk.cli.options import AS_FOUND, Json, LastRows, Prices, Reading
from eigenrisk.cli.output import print_json, print_line, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.data.auditing import finding_table, findings_in
from eigenrisk.data.panel import UNDATED
from eigenrisk.data.record import how_read
from eigenrisk.findings import counted, summarised
from eigenrisk.writing import write_csv

_MOST_LISTED = 25


def run(
    *prices: Prices,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    window: LastRows = None,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> None:
    """Show how a price file is read, and what looks wrong in it.

    Parameters
    ----------
    output
        Write every finding to this CSV file.
    """
    require_not_an_input(output, *prices, reading.splits)
    returns = reading.returns(prices, window, UNDATED, fewest_rows=1)
    findings = finding_table(found := findings_in(returns), returns)
    if output:
        write_csv(findings.set_index("asset"), output)
    if json:
        print_json({"reading": how_read(returns), "findings": findings.to_dict("records")})
        return
    for line in [*how_read(returns), ""]:
        print_line(line)
    if findings.empty:
        print_line("Nothing looks wrong.")
    elif len(findings) <= _MOST_LISTED:
        print_table(findings.set_index("asset"), counted(len(findings), "finding"))
    else:
        print_line(f"{counted(len(findings), 'finding')}; -o findings.csv writes them all.")
        for line in summarised(found):
            print_line(f"- {line}")
