"""Find a DataFrame's columns and check their types on the driver, before any job starts."""

from typing import NamedTuple

from pyspark.sql import DataFrame, types

from textbayes.errors import DataError


class Role(NamedTuple):
    """What a column is for."""

    parameter: str
    types: tuple[type[types.DataType], ...]
    in_words: str


TEXT = Role("text", (types.StringType,), "strings")
LABEL = Role(
    "label",
    (types.StringType, types.IntegralType, types.BooleanType, types.FloatType, types.DoubleType),
    "strings, integers, booleans or floats, or arrays of them",
)
WEIGHT = Role("weight", (types.NumericType,), "numbers")


def position(df: DataFrame, name: str, role: Role) -> int:
    """As in Spark, a name may be in another letter case."""
    if not isinstance(df, DataFrame):
        raise DataError(
            f"Got a {type(df).__module__.partition('.')[0]} {type(df).__name__}, not a Spark "
            "DataFrame. For data on this machine, call the model's own `fit` or `predict`."
        )
    if not isinstance(name, str):
        raise DataError(f"{role.parameter}= is {name!r}. Give the name of a column.")
    names = df.columns
    found = [index for index, each in enumerate(names) if each == name]
    found = found or [index for index, each in enumerate(names) if each.lower() == name.lower()]
    if not found:
        raise DataError(
            f"The DataFrame has no column {name!r}. "
            f"Set {role.parameter}= to one of {', '.join(map(repr, names))}."
        )
    if len(found) > 1:
        raise DataError(f"The DataFrame has {len(found)} columns named {name!r}. Keep only one.")
    actual = df.schema[found[0]].dataType
    item = actual.elementType if role is LABEL and isinstance(actual, types.ArrayType) else actual
    if not isinstance(item, role.types):
        raise DataError(
            f"Column {name!r} is of type {actual.simpleString()}, but {role.parameter}= needs "
            f"{role.in_words}. Cast it, or choose another column."
        )
    return found[0]


def numbered(df: DataFrame) -> DataFrame:
    """The same columns under plain names, since Spark trips on repeated and dotted ones."""
    return df.toDF(*(f"c{index}" for index in range(len(df.columns))))
