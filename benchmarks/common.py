"""What the benchmarks share: the independent judge, and the tables that they write into the docs."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).resolve().parents[1] / "docs"


def shared_folder() -> Path | None:
    folder = Path(os.environ.get("EIGENRISK_SHARED", ""))
    return folder if (folder / "judge" / "judge.py").is_file() else None


@cache
def judge(module: str = "judge"):
    folder = shared_folder()
    if folder is None:
        sys.exit("Set EIGENRISK_SHARED to the folder that holds judge/judge.py.")
    sys.path.insert(0, str(folder / "judge"))
    os.environ["PYTHONPATH"] = str(folder / "judge")  # for its workers
    return import_module(module)


def markdown(table: pd.DataFrame) -> str:
    rule = ["---"] * table.index.nlevels + ["--:"] * table.shape[1]
    table = table.reset_index()
    return "".join(f"| {' | '.join(row)} |\n" for row in [table.columns, rule, *table.to_numpy()])


def publish(tables: Mapping[str, Callable[[], pd.DataFrame]], page: str) -> None:
    """Prints the tables named on the command line, or all. With --write, each replaces its copy in the page."""
    for name in [word for word in sys.argv[1:] if word != "--write"] or tables:
        if name not in tables:
            sys.exit(f"There is no table {name!r}. Choose from {', '.join(tables)}.")
        text = markdown(tables[name]())
        print(text, flush=True)
        if "--write" in sys.argv:
            between = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
            (DOCS / page).write_text(between.sub(f"\n{text}\n", (DOCS / page).read_text("utf-8"), count=1), "utf-8")
