"""The fields of a pydantic model as options of the same names, with hyphens."""

import argparse
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from pydantic import BaseModel

_Schema = dict[str, Any]
_METAVARS = {"integer": "N", "number": "NUMBER"}


def add(group: argparse._ActionsContainer, model: type[BaseModel], names: Collection[str] = ()) -> None:
    """All its fields, or those with these names."""
    for name, field in model.model_json_schema()["properties"].items():
        if name in names or not names:
            group.add_argument(
                f"--{name.replace('_', '-')}", dest=name, help=_help(field), **_parsing(name, field)
            )


def given(
    arguments: argparse.Namespace, model: type[BaseModel], names: Collection[str] = ()
) -> dict[str, Any]:
    """Options that were left out stay out, so that the defaults are the model's."""
    found = {}
    for name, field in model.model_json_schema()["properties"].items():
        if name in arguments and (name in names or not names):
            value = getattr(arguments, name)
            is_one = isinstance(value, list) and len(value) == 1 and _types(_choices(field)) != {"array"}
            found[name] = value[0] if is_one else value
    return found


def _parsing(name: str, field: _Schema) -> dict[str, Any]:
    choices = list(_choices(field))
    if _types(choices) == {"boolean"}:
        return {"action": argparse.BooleanOptionalAction}
    if "object" in _types(choices):
        return {"type": _word_or_pairs, "metavar": "KEY=VALUE"}
    if members := choices[0].get("prefixItems"):
        return {"nargs": len(members), "type": _number_or_word, "metavar": "NUMBER"}
    items = [each for choice in choices if "items" in choice for each in _choices(choice["items"])]
    types = _types([*choices, *items])
    parsing: dict[str, Any] = {
        "metavar": next((_METAVARS[each] for each in _METAVARS if each in types), name.upper())
    }
    if types & _METAVARS.keys():
        number = int if "integer" in types else float
        parsing["type"] = partial(_number_or_word, number=number) if "string" in types else number
    return parsing | ({"nargs": "*" if len(choices) == 1 else "+", "action": "extend"} if items else {})


def _help(field: _Schema) -> str:
    words = [word for choice in _choices(field) for word in choice.get("enum", [])]
    default = field.get("default")
    sentences = [
        field.get("description", ""),
        f"Takes {' | '.join(words)}." if words else "",
        "" if default in (None, [], {}) else f"({default})",
    ]
    return " ".join(sentences).replace("%", "%%")


def _choices(schema: _Schema) -> Iterator[_Schema]:
    for choice in schema.get("anyOf", ()):
        yield from _choices(choice)
    if schema.get("type", "null") != "null":
        yield schema


def _types(choices: Collection[_Schema] | Iterator[_Schema]) -> set[str]:
    return {choice["type"] for choice in choices}


def _word_or_pairs(text: str) -> str | dict[str, object]:
    """`time=sold`, or `global=0.2,neighbor_mean=0.1`."""
    if "=" not in text:
        return text
    pairs = (pair.partition("=") for pair in re.split(r",(?=\w+=)", text))
    return {
        key: float(value) if re.fullmatch(r"[01]|[01]?\.\d+", value) else value for key, _, value in pairs
    }


def _number_or_word(text: str, number: Callable[[str], float] = float) -> float | str | None:
    try:
        return number(text)
    except ValueError:
        return None if text == "none" else text
