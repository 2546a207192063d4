"""How results print, in a terminal and in a notebook."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

import pandas as pd


class Displayed(ABC):
    """A result that shows as a title, a table and its notes."""

    @abstractmethod
    def _display(self) -> tuple[str, pd.DataFrame]: ...

    def __repr__(self) -> str:
        title, table = self._display()
        return "\n".join([title, table.to_string(float_format=_number), *self._note_lines()])

    def _repr_html_(self) -> str:
        title, table = self._display()
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self._note_lines())
        return f"<p><strong>{escape(title)}</strong></p>{table.to_html(float_format=_number)}{notes}"

    def _note_lines(self) -> list[str]:
        return [f"Note: {note}" for note in getattr(self, "notes", ())]


def _number(value: float) -> str:
    return f"{value:.4g}"


@contextmanager
def progress_bar(description: str, shown: bool | None = None) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, and a function of (done, total) that moves it.

    By default it shows on a terminal alone, and vanishes when done.
    """
    if not (sys.stderr.isatty() if shown is None else shown):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=not shown) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
