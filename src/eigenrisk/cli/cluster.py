from pathlib import Path
from typing import Annotated

import pandas as pd
from cyclopts import Parameter

from eigenrisk.cli.options import AS_FOUND, Groups, Json, LastRows, Prices, Reading, groups_in
from eigenrisk.cli.output import print_json, print_line, print_notes, print_table
from eigenrisk.cli.overwriting import require_not_an_input
from eigenrisk.data.panel import UNDATED
from eigenrisk.data.record import how_read
from eigenrisk.errors import SettingError
from eigenrisk.findings import counted, listing
from eigenrisk.hierarchy.clustering import Method, cluster
from eigenrisk.hierarchy.comparison import compare_groups
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.writing import write_csv


def run(
    *prices: Prices,
    clusters: Annotated[list[str] | None, Parameter(alias="-n")] = None,
    method: Method = "ward",
    groups: Groups = None,
    tilt: float = 0.0,
    refine: bool = False,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    window: LastRows = None,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> None:
    """Group the assets by how they move.

    Parameters
    ----------
    clusters
        How many, or several numbers for nested levels, as in 9,40. By default, as many as stand out from noise.
    method
        A linkage, the tree that respects --groups (theory), or the sign patterns of the eigenvectors (signs).
    tilt
        How far to lean toward --groups: from 0, the data alone, to 1, the groups alone.
    refine
        Then move assets between clusters while that explains more variance.
    output
        Write each asset's clusters to this CSV file, which --groups reads.
    """
    require_not_an_input(output, *prices, reading.splits, groups)
    counts = _counts(clusters) if clusters else None
    returns, taxonomy = reading.returns(prices, window, UNDATED), groups_in(groups)
    found = cluster(returns, counts, method=method, groups=taxonomy, tilt=tilt, refine=refine)
    if output:
        write_csv(found.rename_axis("asset"), output)
    print_notes(how_read(returns), how_read(taxonomy), how_read(found))
    comparison = None if taxonomy is None else compare_groups(Hierarchy.matched(taxonomy, found.index), found)
    if json:
        agreement = {"adjusted_rand": comparison.adjusted_rand} if comparison else {}
        print_json({"clusters": found, **agreement, "notes": how_read(found)})
        return
    for level in found:
        members = pd.Series(found.index, found.index).groupby(found[level])
        table = pd.DataFrame({"assets": members.size(), "members": members.agg(listing)}).rename_axis("cluster")
        title = f"{counted(len(found), 'asset')} in {counted(len(table), 'cluster')}"
        print_table(table.sort_values("assets", ascending=False, kind="stable"), title)
    if comparison:
        given, made = comparison.labels.nunique()
        print_line(f"Compared at the coarsest level: {counted(given, 'group')} and {counted(made, 'cluster')}.")
        print_line(comparison.verdict)


def _counts(given: list[str]) -> list[int]:
    try:
        return [int(count) for count in ",".join(given).split(",")]
    except ValueError:
        raise SettingError(f"--clusters takes whole numbers, as in 9 or 9,40, not {listing(given)}.") from None
