"""Flags that name classes, as the library takes them."""

from typing import TYPE_CHECKING

from textbayes.errors import SettingsError

if TYPE_CHECKING:
    from textbayes.inputs.labels import Label


def numbers_by_class(
    flag: str, values: list[str] | None, classes: "list[Label]", *, bare: bool = False
) -> "dict[Label | None, float]":
    """From LABEL=NUMBER. Where a `bare` number is allowed, None is its key."""
    from textbayes.files.reading.spellings import class_named

    numbers: dict[Label | None, float] = {}
    for value in values or ():
        name, equals, number = value.rpartition("=")
        try:
            amount = float(number)
        except ValueError:
            amount = None
        if amount is None or not (equals or bare):
            form = "a number such as 0.95, or LABEL=0.95" if bare else "LABEL=P, as in spam=0.2"
            raise SettingsError(f"{flag} is {value!r}. Give {form}.")
        label = class_named(name, classes) if equals else None
        if numbers.setdefault(label, amount) is not amount:
            raise SettingsError(f"{flag} is given twice for {name or 'all classes'}. Give it once.")
    return numbers
