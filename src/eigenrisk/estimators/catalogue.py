"""Estimators by the names that the command line knows them by."""

import ast
from dataclasses import fields

import eigenrisk
from eigenrisk.errors import SettingError, listing, require_choice
from eigenrisk.estimators.base import Estimator

MODELS = {
    "nested": "NestedFactors",
    "hpca": "HPCA",
    "pca": "OrthogonalFactors",
    "theory": "TheoryImplied",
    "sample": "Sample",
    "ledoit-wolf": "LedoitWolf",
    "nonlinear": "NonlinearShrinkage",
}


def estimator_named(text: str) -> Estimator:
    """``hpca``, or with settings ``hpca:depth=1,blocks=shrunk``. The class's own name works too."""
    name, _, settings = (part.strip() for part in text.partition(":"))
    key = name.lower().replace("_", "-")
    key = {title.lower(): short for short, title in MODELS.items()}.get(key.replace("-", ""), key)
    require_choice("The model", key, MODELS)
    kind: type[Estimator] = getattr(eigenrisk, MODELS[key])
    pairs = (setting.partition("=") for setting in settings.split(",") if setting)
    given = {setting.strip().replace("-", "_"): _value(value.strip()) for setting, _, value in pairs}
    known = [field.name for field in fields(kind)]
    if unknown := [setting for setting in given if setting not in known]:
        offer = f"Its settings are {listing(known, 20)}, as in {key}:{known[0]}=..." if known else "It has none."
        raise SettingError(f"The model {key} has no setting {listing(unknown)}. {offer}")
    return kind(**given)


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text.capitalize())
    except (ValueError, SyntaxError):
        return text
