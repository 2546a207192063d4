"""The section on the data: how it was read, what looks wrong, and how to make the page again."""

from collections.abc import Mapping, Sequence

from eigenrisk.data.auditing import finding_table
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.record import how_read
from eigenrisk.data.weights import ByAsset
from eigenrisk.findings import Finding, counted, listing, summarised
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.reporting.blocks import Block, Code, Notes, Section
from eigenrisk.reporting.tables import Table
from eigenrisk.reporting.wording import joined

type Inputs = Mapping[str, Returns | Groups | ByAsset | None]

_ROUTINE = ("late_start", "delisted", "gap")
_MOST_KINDS = 4


def data_section(
    panel: Panel,
    findings: list[Finding],
    inputs: Inputs,
    notes: Mapping[str, Sequence[str]],
    settings: Sequence[str],
    command: str,
) -> Section:
    """``findings`` is the audit, ``inputs`` are the frames given, and ``notes`` are by the part that made them."""
    read = [f"{name}: {' '.join(lines)}" for name, given in inputs.items() if (lines := how_read(given))]
    blocks: list[Block] = [Notes("How the files were read", read), Notes("What the audit found", summarised(findings))]
    if len(findings):
        columns = {"date": ("Date", ""), "what": ("Finding", ""), "action": ("What was done", "")}
        guide = "One row for each finding. Whatever was kept though it looks wrong is worth checking at its source."
        blocks.append(Table("Audit of the data", guide, finding_table(findings, panel).set_index("asset"), columns))
    blocks += [
        *(Notes(f"{part}: left out or assumed", lines) for part, lines in notes.items()),
        Notes("Settings", settings),
        Code("To make this page again", command),
    ]
    lead = "How the inputs were read, what looks wrong in them, and what was done about it."
    return Section("Data", lead, blocks, {"Data": _answer(findings)})


def _answer(findings: list[Finding]) -> str:
    if not findings:
        return "The audit found nothing wrong."
    faults = [each for each in findings if each.code not in _ROUTINE]
    ragged, parts = len({each.asset for each in findings if each.code in _ROUTINE}), []
    for fault in dict.fromkeys(each.fault for each in faults):
        assets = [each.asset for each in faults if each.fault == fault]
        parts.append(f"{fault} ({listing(dict.fromkeys(filter(None, assets)), 2) or counted(len(assets), 'case')})")
    if len(parts) > _MOST_KINDS:
        parts[_MOST_KINDS:] = [counted(len(parts) - _MOST_KINDS, "other kind")]
    answer = "The audit found no suspect values."
    if parts:
        answer = f"The audit has {counted(len(faults), 'finding')} worth a look: {joined(parts)}."
        answer += " The Data section gives the dates, and what was done."
    if ragged:
        answer += f" The history starts late, ends early or has gaps for {counted(ragged, 'asset')}."
    return answer
