"""Estimators by the names that the command line knows them by."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace

from eigenrisk.errors import SettingError, require_choice
from eigenrisk.estimators.base import Estimator
from eigenrisk.estimators.hpca import HPCA
from eigenrisk.estimators.nested.estimator import NestedFactors
from eigenrisk.estimators.orthogonal import OrthogonalFactors
from eigenrisk.estimators.spectral import LedoitWolf, NonlinearShrinkage, Sample
from eigenrisk.estimators.theory import TheoryImplied
from eigenrisk.findings import listing

MODELS: dict[str, type[Estimator]] = {
    "nested": NestedFactors,
    "hpca": HPCA,
    "pca": OrthogonalFactors,
    "theory": TheoryImplied,
    "sample": Sample,
    "ledoit-wolf": LedoitWolf,
    "nonlinear": NonlinearShrinkage,
}
_WORDS = {"none": None, "default": None, "true": True, "false": False}


def estimator_named(text: str) -> Estimator:
    """``hpca``, or with settings ``hpca:depth=1,blocks=shrunk``. The class's own name works too."""
    name, _, settings = (part.strip() for part in text.partition(":"))
    key = name.lower().replace("_", "-")
    key = {kind.__name__.lower(): short for short, kind in MODELS.items()}.get(key.replace("-", ""), key)
    require_choice("The model", key, MODELS)
    kind = MODELS[key]
    pairs = (setting.partition("=") for setting in settings.split(",") if setting)
    given = {setting.strip().replace("-", "_"): setting_value(value) for setting, _, value in pairs}
    known = [field.name for field in fields(kind)]
    if unknown := [setting for setting in given if setting not in known]:
        offer = f"Its settings are {listing(known, 20)}, as in {key}:{known[0]}=..." if known else "It has none."
        joining = " Join several values of one setting with +." if "" in (given[name] for name in unknown) else ""
        raise SettingError(f"The model {key} has no setting {listing(unknown)}. {offer}{joining}")
    return with_settings(kind(), given)


def setting_value(text: str) -> object:
    """A number, a percentage, a word, or several words joined by ``+``. The setting's owner checks it."""
    word = text.strip().lower()
    with suppress(ValueError):
        return int(word)
    with suppress(ValueError):
        return float(word.removesuffix("%")) / (100 if word.endswith("%") else 1)
    return tuple(word.split("+")) if "+" in word else _WORDS.get(word, word)


def with_settings(estimator: Estimator, settings: Mapping[str, object]) -> Estimator:
    """A copy with other settings. None stands for a setting's default."""
    defaults = {field.name: field.default for field in fields(estimator)}
    return replace(estimator, **{name: defaults[name] if value is None else value for name, value in settings.items()})
