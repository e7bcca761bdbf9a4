"""Models that are long or deep run, or meet a limit that is named."""

import cProfile
import os
import pstats
import signal
import subprocess

import pytest
from conftest import needs_cpu
from sbml_models import Sbml, decay, from_file, with_rate

import covey
from covey.imported._translation import Request

pytestmark = [needs_cpu, pytest.mark.filterwarnings("error::covey.CoveyWarning")]
K = "<ci>k</ci>"


def chain(count, link):
    model = Sbml().variables(**{f"a{n}": 0.0 for n in range(count + 1)})
    for n in range(count):
        link(model, f"a{n + 1}", f"a{n} + 1")
    return with_rate(f"<ci>a{count}</ci>", model)


def rules(count):
    return chain(count, Sbml.assign)


def initial_assignments(count):
    return chain(count, Sbml.initial)


def reactions(count):
    model = Sbml().species("S", 0.0).constants(r0=0.0)
    for n in range(count):
        model.reaction(f"r{n + 1}", {"S": 1}, f"r{n} + 1")
    return with_rate(f"<ci>r{count}</ci>", model)


def piece(n, count):
    return f"<piece><cn>{n}</cn><apply><leq/>{K}<cn>{n / count}</cn></apply></piece>"


def pieces(count):
    return with_rate(f"<piecewise>{''.join(piece(n, count) for n in range(1, count + 9))}</piecewise>")


def nested_pieces(count):
    opening = "".join(f"<piecewise>{piece(n, count)}<otherwise>" for n in range(1, count + 1))
    return with_rate(opening + K + "</otherwise></piecewise>" * count)


def terms(count):
    return with_rate(f"<apply><plus/>{K * count}</apply>")


def nested_terms(count):
    return with_rate(f"<apply><plus/>{K}" * count + "<cn>0</cn>" + "</apply>" * count)


def exclusive_ors(count):
    test = f"<apply><xor/>{f'<apply><gt/>{K}<cn>0</cn></apply>' * (count + 1)}</apply>"
    return with_rate(f"<piecewise><piece><cn>{count}</cn>{test}</piece></piecewise>")


def remainders(count):
    return with_rate(
        "<apply><rem/>" * count
        + f"<apply><times/>{K}<cn>{count}</cn></apply>"
        + "<cn>1e6</cn></apply>" * count
    )


def functions(count, body="{f}(a) + 1"):
    model = Sbml().function("f0", "lambda(a, a - 1)")
    for n in range(count):
        model.function(f"f{n + 1}", f"lambda(a, {body.format(f=f'f{n}')})")
    return with_rate(f"<apply><ci>f{count}</ci>{K}</apply>", model)


def repeated_calls(count):
    return functions(count, "({f}(a) + {f}(a)) / 2 + 1")


def repeated_arguments(count):
    return functions(count, "{f}((a + a) / 2) + 1")


def events(count):
    model = Sbml().variables(**{f"y{n}": 0.0 for n in range(count)})
    for n in range(count):
        model.event(f"time >= {n / count}", priority="1", **{f"y{n}": "1"})
    return with_rate(K, model)


SHAPES = [rules, initial_assignments, reactions, pieces, nested_pieces, terms, nested_terms, exclusive_ors]
SHAPES += [remainders, functions, repeated_calls, repeated_arguments]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_model_has_the_right_rate(tmp_path, shape):
    result = from_file(shape(1200), tmp_path).solve(times=[1], accuracy=False)
    assert result.x == pytest.approx(1200)


@pytest.mark.parametrize("shape", [*SHAPES, events])
def test_work_and_text_grow_in_step_with_the_model(tmp_path, shape):
    def costs(count):
        text = shape(count)
        with cProfile.Profile() as profile:
            model = from_file(text, tmp_path)
        equations = model._translation.equations(model._translation.form({}, Request()))
        return pstats.Stats(profile).total_calls, len(equations.text + str(equations.events))

    (calls, size), (more_calls, more_size) = costs(60), costs(600)
    assert more_calls < 12 * calls
    assert more_size < 25 * size  # Names and numbers get longer too.


def test_an_instant_is_noticed_at_the_end_of_a_long_chain(tmp_path):
    model = Sbml().variables(y=0.0, **{f"a{n}": 0.0 for n in range(1201)}).assign("a0", "time")
    for n in range(1200):
        model.assign(f"a{n + 1}", f"(a{n} + a{n}) / 2")
    with pytest.warns(covey.CoveyWarning, match="instant"):
        from_file(model.event("a1200 == 1", y="1"), tmp_path)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (lambda: nested_terms(30_000), "5,000 levels"),
        (lambda: terms(50_001), "50,000 terms"),
        (lambda: with_rate(f"<apply><max/>{K * 5001}</apply>"), "5,000 operands"),
        (lambda: functions(40, "{f}({f}(a + 1))"), "20,000 different calls"),
        (lambda: events(1400), "4096"),
    ],
)
def test_a_limit_is_named(tmp_path, text, limit):
    with pytest.raises(covey.sbml.UnsupportedError, match=f"beyond the limit of {limit}"):
        from_file(text(), tmp_path).solve(times=[1])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: decay().variables(a=0.0, b=0.0).assign("a", "b").assign("b", "a"), "'a' depends on itself"),
        (lambda: decay().variables(a=0.0).assign("a", "k").initial("k", "a"), "depends on itself"),
        (lambda: decay().reaction("S", {"A": -1}, "S"), "'S' depends on itself"),
        (lambda: decay().assign("cell", "A"), "'cell' depends on itself"),
        (lambda: decay().variables(a=0.0).rate("a", "rateOf(a)"), "'a' depends on itself"),
        (lambda: decay().function("f", "lambda(a, g(a))").function("g", "lambda(a, f(a))"), "calls itself"),
        (
            lambda: decay().function("f", "lambda(a, a)").initial("k", "f(1, 2)"),
            "f\\(1, 2\\)",
        ),
        (lambda: decay().function("f", "lambda(a, a * k)"), "'k'"),
        (lambda: decay().reaction("S", {"A": -1}, "2 * B"), "'B'"),
        (lambda: decay().variables(a=0.0).assign("a", "absent"), "'absent'"),
    ],
)
def test_a_fault_among_the_formulas_has_its_line(tmp_path, model, words):
    with pytest.raises(ValueError, match=rf"model\.xml:[1-9]\d*: .*{words}"):
        from_file(model(), tmp_path)


@pytest.mark.parametrize("level", [(2, 1), (2, 4), (3, 1)])
def test_a_function_that_calls_another_keeps_its_type(tmp_path, level):
    model = Sbml(level=level).function("above", "lambda(a, b, a > b)")
    model.function("positive", "lambda(a, above(a, 0))").function(
        "step", "lambda(a, piecewise(3, positive(a), 0))"
    )
    assert from_file(with_rate(f"<apply><ci>step</ci>{K}</apply>", model), tmp_path).solve(
        times=[1]
    ).x == pytest.approx(3)


def large(text):
    return text.replace("<model ", " " * (2 << 20) + "<model ")


def test_a_large_file_is_validated_too(tmp_path):
    assert from_file(large(decay().text()), tmp_path).defaults["k"] == 0.5
    with pytest.raises(ValueError, match=r"model\.xml:\d+: .*'C'"):
        from_file(large(decay().text().replace('species="B"', 'species="C"')), tmp_path)


def test_ctrl_c_ends_the_validation_of_a_large_file(tmp_path, monkeypatch):
    children = []

    def interrupted(child, *_):
        children.append(child)
        os.kill(child.pid, signal.SIGSTOP)  # It stands for checks that take long.
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess.Popen, "_communicate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        from_file(large(decay().text()), tmp_path)
    assert [child.wait(60) for child in children] == [-signal.SIGKILL]


def test_a_long_id_keeps_its_name(tmp_path):
    name = "a" * 255
    assert from_file(Sbml().variables(**{name: 0.0}).rate(name, "3"), tmp_path).solve(times=[1])[
        name
    ] == pytest.approx(3)
