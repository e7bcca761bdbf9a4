"""A file's own ids, such as "Y[CH2(S)]", and the names that they have in the equations."""

import difflib
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

LONGEST_LABEL = 200  # A name in the equations has at most 255 bytes.
BRACKETED = re.compile(r"\w*\[[^\]]*\]")


def labels_of(ids: Iterable[str]) -> dict[str, str]:
    """For each id, letters, digits and "_" that can end a name.

    They differ by more than letter case, because the columns of a file of samples match in any case.
    """
    labels: dict[str, str] = {}
    used: set[str] = set()
    for key in ids:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", key).strip("_")[:LONGEST_LABEL]
        label, count = stem, 1
        while label.lower() in used:
            count += 1
            label = f"{stem}_{count}"
        labels[key] = label
        used.add(label.lower())
    return labels


def unknown(kind: str, key: str, known: Iterable[str]) -> str:
    """The message for a misspelt id. One that differs only in letter case is the nearest."""
    by_letters = {one.lower(): one for one in known}
    near = difflib.get_close_matches(str(key).lower(), by_letters, 1, 0.5)
    return f"the model has no {kind} {key!r}" + "".join(f"; the nearest is {by_letters[x]!r}" for x in near)


def split_sensitivity(key: str) -> tuple[str, str | None]:
    """The two sides of "dT/dX[H2]". Any other key is its own first side."""
    subject, mark, by = key.rpartition("/d")
    return (subject[1:], by) if mark and subject.startswith("d") else (key, None)


@dataclass(frozen=True)
class Ids:
    """`names` has the name of each id. A group, such as "Y", stands for ids that lie along a last axis."""

    names: Mapping[str, str]
    groups: Mapping[str, Sequence[str]]
    states: Mapping[str, str]  # by a species' bare name, the id of the state that holds it

    @functools.cached_property
    def ids(self) -> dict[str, str]:
        """For each name, the first id that has it."""
        return {name: key for key, name in reversed(list(self.names.items()))}

    def expression(self, text: str) -> str:
        """With a name in the place of each id. Anything but text is left for the plan to refuse."""
        if not isinstance(text, str):
            return text
        translated = self._replaced(text)
        if stray := BRACKETED.search(translated):
            raise ValueError(f"in {text!r}: {unknown('id', stray[0], self.names)}")
        return translated

    def column(self, key: str, inputs: Mapping[str, str]) -> str:
        """A result's column, such as "max(Y[OH])". In "dT/dX[H2]" the last id is one of the `inputs`."""
        subject, by = (key, None) if key in self.names else split_sensitivity(key)
        value, mark, time = subject.rpartition("@")
        name = self.names[value] + mark + time if value in self.names else self._replaced(subject)
        return name if by is None else f"d{name}/d{inputs.get(by) or self._replaced(by)}"

    def expanded(self, keys: Iterable[str]) -> list[str]:
        return [
            one for key in keys for one in (self.groups.get(key, [key]) if isinstance(key, str) else [key])
        ]

    def _replaced(self, text: str) -> str:
        if text in self.names:
            return self.names[text]
        # One id may begin another, so the longest is tried first.
        present = sorted((key for key in self.names if key in text), key=len, reverse=True)
        if not present:
            return text
        pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, present))})(?!\w)"
        return re.sub(pattern, lambda found: self.names[found[0]], text)
