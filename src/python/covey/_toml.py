"""Python's values as the library's keys take them. The standard library reads TOML, but writes none."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from covey._distributions import Distribution


def inline(value: Any, key: str) -> str:
    """One line of TOML. `key` is for the message if it has no such form."""
    if isinstance(value, Distribution):
        value = value.as_table()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        # A resolved deck is JSON, which has these numbers only as text.
        is_number = key.startswith("values.") and value in ("inf", "-inf", "nan")
        return str(value) if is_number else _quoted(os.fspath(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_entries(value, f"{key}.")) + " }"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return "[" + ", ".join(inline(item, key) for item in value) + "]"
    raise TypeError(f"{key} cannot be {type(value).__name__}: give a number, a text, a list or a dictionary")


def document(deck: Mapping[str, Any]) -> str:
    return "".join(f"{entry}\n" for entry in _entries(deck, ""))


def for_people(deck: Mapping[str, Any]) -> str:
    """With a heading for each section, and text of several lines as it stands."""
    blocks = []
    for name, section in deck.items():
        is_list = isinstance(section, list)
        for table in section if is_list else [section] if section else []:
            lines = [f"{_key(key)} = {_in_lines(item, f'{name}.{key}')}" for key, item in table.items()]
            blocks.append("\n".join([f"[[{name}]]" if is_list else f"[{name}]", *lines, ""]))
    return "\n".join(blocks)


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _quoted(name)


def _in_lines(value: Any, key: str) -> str:
    text = inline(value, key)
    return (
        f'"""\n{value}\n"""'
        if isinstance(value, str) and "\n" in value and text == '"{}"'.format(value.replace("\n", "\\n"))
        else text
    )


def _entries(table: Mapping[Any, Any], prefix: str) -> list[str]:
    return [f"{_quoted(str(name))} = {inline(item, f'{prefix}{name}')}" for name, item in table.items()]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
