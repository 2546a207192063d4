"""Sections as one HTML file that needs nothing else."""

import json
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eigenrisk.plot.chart import Chart
from eigenrisk.plot.style import TEMPLATE


def render(page: Mapping[str, object]) -> str:
    environment = Environment(
        loader=PackageLoader("eigenrisk.reporting", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "payload": _payload}
    return environment.get_template("page.html").render(
        page,
        look=_json(TEMPLATE),
        style=_included("eigenrisk.reporting", "assets/page.css"),
        script=_included("eigenrisk.reporting", "assets/page.js"),
        plotly=_included("plotly", "package_data/plotly.min.js"),
    )


def _included(package: str, name: str) -> Markup:
    return Markup(files(package).joinpath(name).read_text(encoding="utf-8"))


def _payload(chart: Chart) -> Markup:
    return _json({"data": chart.data, "layout": chart.layout, "narrow": chart.narrow})


def _json(value: object) -> Markup:
    """Without a single ``<``, no name can end the script element that holds it."""
    return Markup(json.dumps(value, separators=(",", ":"), allow_nan=False, default=_packed).replace("<", "\\u003c"))


def _packed(value: object) -> object:
    """Arrays in Plotly's binary form. Single precision is finer than any screen."""
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A chart cannot hold a {type(value).__name__}.")
    kind = "i1" if value.dtype == np.int8 else "f4"
    with np.errstate(over="ignore"):
        packed = b64encode(value.astype(f"<{kind}").tobytes()).decode()
    return {"dtype": kind, "bdata": packed, "shape": ",".join(map(str, value.shape))}
