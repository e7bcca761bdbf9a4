"""The arrays of a result, laid out by the library's schema."""

from collections.abc import Collection
from typing import Any

from covey import _arrays, _core
from covey._result import Result


class Schema:
    def __init__(self, core: _core.Plan) -> None:
        self.columns = [(name, role, _arrays.TYPES[number]) for name, role, number in core.columns()]
        self.states = tuple(name for name, role, _ in self.columns if role == "state")
        self.parameters = tuple(name for name, role, _ in self.columns if role == "parameter")
        self.saved_names = [name for name, role, _ in self.columns if role == "saved"]
        self.saved_values = list(dict.fromkeys(name.partition("@")[0] for name in self.saved_names))
        labels = dict.fromkeys(name.partition("@")[2] for name in self.saved_names)
        self.saved_rows = len(labels)
        # Where each sample has its own times, the labels are as in "row1".
        self.times = tuple(float(label) for label in labels if not label.startswith("row"))
        self.outputs = frozenset(name for name, role, _ in self.columns if role == "output")
        self.stop_names = ("none", *core.stops())
        # Those at a sample's end that have derivatives.
        self.final_values = (
            *self.states,
            *(["t"] if core.stops() else []),
            *(
                name
                for name, role, _ in self.columns
                if role == "output" and "@" not in name and not name.startswith("count(")
            ),
        )

    def saved_name(self, value: str, row: int) -> str:
        return self.saved_names[row * len(self.saved_values) + self.saved_values.index(value)]

    def allocate(
        self,
        shape: tuple[int, ...],
        parameters: Collection[str],
        targets: dict[str, Any],
        saved: dict[str, Any],
        tensor: Any,
    ) -> Result:
        """With these of the parameters. `targets` and `saved` are arrays to use in place of new ones."""
        targets = dict(targets)
        columns = {
            name: targets.pop(name) if name in targets else _arrays.empty(shape, dtype, tensor)
            for name, role, dtype in self.columns
            if role != "saved" and (role != "parameter" or name in parameters)
        }
        if saved and list(targets) == self.saved_names:
            columns |= targets
        elif targets:
            raise ValueError(f"cannot write into {next(iter(targets))!r}: out may have {', '.join(columns)}")
        elif self.saved_rows:
            precision = self.columns[0][2]
            saved = {
                name: _arrays.empty((self.saved_rows, *shape), precision, tensor)
                for name in self.saved_values
            }
            rows = (saved[name][row] for row in range(self.saved_rows) for name in saved)
            columns.update(zip(self.saved_names, rows, strict=True))
        result = Result(columns, self.times, saved, self.stop_names)
        result._outputs = self.outputs
        return result
