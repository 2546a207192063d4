"""The command line. A command's module loads only when it runs, which keeps ``--help`` quick."""

import signal
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from cyclopts import App, CycloptsError, Parameter

from eigenrisk import __version__
from eigenrisk.errors import EigenriskError

_COMMANDS = {
    "demo": "Write a report on a simulated market.",
    "report": "Write a report on a price file: risk, components, checks and a backtest.",
    "check": "Show how a price file is read, and what looks wrong in it.",
    "pca": "Show the principal components.",
    "cluster": "Group the assets by how they move.",
    "fit": "Fit a risk model and save it.",
    "risk": "Show a portfolio's risk and where it comes from.",
    "optimize": "Find the weights with the least risk, under constraints.",
    "backtest": "Compare models out of sample.",
}
_BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # run as a program, which then clears away its drafts when it is told to stop
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, TextIOWrapper):  # its encoding may lack a letter of some name
        sys.stdout.reconfigure(errors="backslashreplace")
    app = App(
        "eigenrisk",
        "Statistical risk models of asset returns.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        help_format="plaintext",
        result_action="return_none",
    )
    for rank, (name, purpose) in enumerate(_COMMANDS.items()):
        app.command(f"eigenrisk.cli.{name}:run", name=name, help=purpose, sort_key=rank)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (EigenriskError, CycloptsError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(_BAD_INPUT) from None
