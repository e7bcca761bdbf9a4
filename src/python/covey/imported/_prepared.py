"""One run in the names of the equations, and how a call's arguments are told from a model's values."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from covey import _arguments, _plan
from covey._plan import Plan
from covey.imported._ids import Ids
from covey.imported._translation import Equations

RUN_ARGUMENTS = frozenset({"t0", "t_end", "steps", *_arguments.SAMPLING_ARGUMENTS})
# Nearly every call has `times`, so that word stays the setting even if it is an id too.
GIVE_WAY_TO_IDS = (RUN_ARGUMENTS | _plan.KEYWORDS | {"out"}) - {"times"}


class Prepared(NamedTuple):
    plan: Plan
    form: Hashable
    equations: Equations
    inputs: dict[str, Any]
    values: dict[str, Any]  # as the caller gave them, by id


def claimed(ids: Ids, values: Any, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The dictionary and the keywords of a call. An id wins over a keyword, unless the dictionary has it."""
    given = _arguments.gathered(values, {})
    moved = {
        key: keywords[key] for key in keywords.keys() & GIVE_WAY_TO_IDS - given.keys() if key in ids.names
    }
    return given | moved, {key: value for key, value in keywords.items() if key not in moved}
