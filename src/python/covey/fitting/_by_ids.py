"""The likelihood of an imported model, whose values, data and estimates go by its ids."""

import math
from typing import Any

import numpy as np

from covey.fitting._plan_likelihood import PlanLikelihood
from covey.fitting._request import Request
from covey.imported import _queues
from covey.imported._plan import ModelPlan
from covey.imported._prepared import Prepared

# A fit cannot lengthen the queues of delayed events as it goes, so it takes this many times what one run
# needs.
QUEUE_MARGIN = 2


def request_of(plan: ModelPlan, values: Any, keywords: dict[str, Any], *, searches: bool) -> Request:
    return Request.of(plan._ids.names.keys() - {"times"}, values, keywords, searches)


def likelihood_of(plan: ModelPlan, request: Request) -> PlanLikelihood:
    if table := {name: one for name, one in request.table.items() if one is not None}:
        plan, request.table = (
            ModelPlan(plan._translation, plan._given_settings | table),
            dict.fromkeys(request.table),
        )
    ids = plan._ids
    request.observed = {label: ids.expression(label) for label in request.data}
    known = {*ids.names, *plan._request.words}
    values = {
        key: value for key, value in request.values.items() if key in known or key not in request.noise_names
    }
    centres = {
        one.name: math.sqrt(one.low * one.high) if one.is_log else (one.low + one.high) / 2
        for one in request.estimated
        if one.name in known or one.name not in request.noise_names
    }
    asked = plan._request_with(tuple(request.noise_names & ids.names.keys()), request.observed.values())

    def prepare() -> Prepared:
        return plan._prepare(centres | values, {}, asked, times=request.times)

    prepared = prepare()
    if prepared.equations.overflows:
        _queues.until_they_fit(plan._translation, prepare, _queues._trial)
        plan._translation.lengthen(prepared.equations.overflows, QUEUE_MARGIN, are_full=False)
        prepared = prepare()
    keys = [*centres, *(request.noise_names & ids.names.keys())]
    request.names = {key: plan._input_name(key, prepared.equations) for key in keys}
    inputs: dict[str, Any] = dict(prepared.inputs)
    if "samples" not in request.values:
        inputs.pop("samples", None)
    # The one default that is no number is the draw that settles ties between events.
    inputs |= {
        name: 0.5
        for name, value in prepared.equations.defaults.items()
        if name in inputs and not np.isscalar(value) and inputs[name] is value
    }
    return request.likelihood(prepared.plan, inputs)
