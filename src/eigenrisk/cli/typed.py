"""Numbers and pairs as people type them in options."""

from eigenrisk.errors import SettingError


def fraction(option: str, text: str) -> float:
    """``0.05`` or ``5%``."""
    try:
        return float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        raise SettingError(f'{option} needs a number such as 0.05 or 5%, not "{text}".') from None


def by_name(option: str, texts: list[str] | None, example: str) -> dict[str, str]:
    """Options of the form ``NAME=VALUE``."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name:
            raise SettingError(f'{option} takes the form "{example}", not "{text}".')
        if name in found:
            raise SettingError(f"{option} names {name} twice. Keep one.")
        found[name] = value
    return found
