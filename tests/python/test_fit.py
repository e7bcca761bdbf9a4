"""`plan.fit` and `plan.likelihood`, against closed forms and SciPy."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import covey

DECAY = covey.Plan("x' = -k * x; C = x / 2")
TIMES = np.array([3, 0.25, 0.5, 1, 1, 1.5, 2, 2.5, 4, 5, 0, 0.75])
NOISE = np.random.default_rng(3).normal(size=len(TIMES))
OBSERVED = 5 * np.exp(-0.7 * TIMES) * (1 + 0.05 * NOISE)
UNKNOWN = {"k": (1e-3, 1e2, "log"), "x": (1, 100)}
LINE = covey.Plan("y' = slope")
ON_LINE = 1 + 2 * TIMES + 0.3 * NOISE


def decay(k, x):
    return x / 2 * np.exp(-k * TIMES)


def fit_line(**more):
    usual = {
        "times": TIMES,
        "data": {"y": ON_LINE},
        "estimate": {"y": (-10, 10), "slope": (-10, 10)},
        "starts": 4,
    }
    return LINE.fit(**usual | more)


@pytest.mark.parametrize(
    ("noise", "density"),
    [
        (covey.additive("s"), lambda y, s: stats.norm(y, s)),
        (covey.proportional("s"), lambda y, s: stats.norm(y, s * y)),
        (covey.combined(0.02, "s"), lambda y, s: stats.norm(y, np.hypot(0.02, s * y))),
        (covey.log_additive("s"), lambda y, s: stats.lognorm(s, scale=y)),
    ],
)
def test_each_noise_has_its_density_gradient_and_optimum(noise, density):
    def exact(values):
        return -density(decay(*values[:2]), values[2]).logpdf(OBSERVED).sum()

    estimate = UNKNOWN | {"s": (1e-3, 1, "log")}
    likelihood = DECAY.likelihood(times=TIMES, data={"C": OBSERVED}, estimate=estimate, noise={"C": noise})
    point = np.array([0.6, 11, 0.2])
    # One set spreads its sensitivities over the lanes, and many do not.
    for sets in (point[None], np.tile(point, (300, 1))):
        nllh, gradient = likelihood.nllh_and_gradient(sets)
        assert nllh[-1] == pytest.approx(exact(point), abs=1e-5)
        assert gradient[-1] == pytest.approx(optimize.approx_fprime(point, exact, 1e-8), 1e-4)
    fit = likelihood.fit(starts=8, seed=1)
    wanted = optimize.minimize(exact, [0.7, 10, 0.05], method="Nelder-Mead", tol=1e-10)
    assert fit.nllh.min() == pytest.approx(wanted.fun, abs=1e-5)
    assert list(fit.best.values()) == pytest.approx(wanted.x, 1e-3)
    steps = 1e-3 * np.diag(wanted.x)
    corners = [
        [[exact(wanted.x + a + s * b) + exact(wanted.x - a - s * b) for b in steps] for a in steps]
        for s in (1, -1)
    ]
    hessian = np.subtract(*corners) / np.outer(2e-3 * wanted.x, 2e-3 * wanted.x)
    assert list(fit.standard_errors.values()) == pytest.approx(np.sqrt(np.diag(np.linalg.inv(hessian))), 1e-3)


def test_a_line_has_the_errors_and_the_profile_of_least_squares():
    fit, wanted, count = fit_line(), stats.linregress(TIMES, ON_LINE), len(TIMES)
    shrunk = np.sqrt((count - 2) / count)  # Maximum likelihood divides by the count itself.
    sigma = np.std(ON_LINE - wanted.intercept - wanted.slope * TIMES)
    assert fit.best == pytest.approx({"y": wanted.intercept, "slope": wanted.slope, "sigma(y)": sigma}, 1e-4)
    errors = [wanted.intercept_stderr * shrunk, wanted.stderr * shrunk, sigma / np.sqrt(2 * count)]
    assert list(fit.standard_errors.values()) == pytest.approx(errors, 1e-3)
    assert fit.reached == 4
    profile = fit.profile("slope", level=0.9)
    half = errors[1] * np.sqrt(count * np.expm1(stats.chi2.ppf(0.9, 1) / count))
    assert np.array(profile.interval) - wanted.slope == pytest.approx([-half, half], 2e-3)
    assert profile.is_open == (False, False)


def test_what_the_data_leave_open_has_no_error_bar():
    plan = covey.Plan("x' = -a * b * x; C = x / 2")
    estimate = {"a": (0.01, 100, "log"), "b": (0.01, 100, "log"), "x": (1, 100)}
    fit = plan.fit(times=TIMES, data={"C": OBSERVED}, estimate=estimate, noise=0.1, starts=4)
    plain = DECAY.fit(times=TIMES, data={"C": OBSERVED}, estimate=UNKNOWN, noise=0.1, starts=4)
    assert fit.standard_errors == pytest.approx(
        {"a": np.inf, "b": np.inf, "x": plain.standard_errors["x"]}, 1e-3
    )
    assert "not determined" in repr(fit)
    profile = fit.profile("a")
    assert profile.is_open == (True, False)
    assert profile.interval == pytest.approx((0.01, 100 * plain.profile("k").interval[1]), 1e-3)


def test_a_bound_holds_and_is_reported():
    fit = fit_line(estimate={"y": (-10, 10), "slope": (0, 1.5)}, noise=0.3)
    assert fit.best == pytest.approx({"y": np.mean(ON_LINE - 1.5 * TIMES), "slope": 1.5}, 1e-5)
    assert fit.at_bounds == ("slope",)
    assert np.isnan(fit.standard_errors["slope"])
    assert fit.standard_errors["y"] == pytest.approx(0.3 / np.sqrt(len(TIMES)))


def test_the_unit_of_the_data_does_not_matter():
    """With a sigma of 1, data of 1e-9 change the likelihood only far beyond its last digit."""
    estimate = {"k": (1e-2, 10, "log"), "x": (1e-10, 1e-6, "log")}
    tiny = DECAY.fit(times=TIMES, data={"C": 1e-9 * OBSERVED}, estimate=estimate, noise=1, starts=8)
    wanted, _ = optimize.curve_fit(lambda _, k, x: decay(k, x), TIMES, OBSERVED, [1, 10])
    assert list(tiny.best.values()) == pytest.approx(wanted * [1, 1e-9], 1e-3)


def test_a_start_that_fails_harms_no_other():
    def fit(rates):
        data, estimate = {"x": 1 / (1 - 0.1 * TIMES) + 0.01 * NOISE}, {"k": (0.01, 10)}
        return covey.Plan("x' = k * x^2").fit(
            x=1, times=TIMES, data=data, estimate=estimate, noise=0.01, starts={"k": rates}
        )

    mixed, alone = fit([0.05, 5, 0.15]), fit([0.05, 0.15])
    assert mixed.status.tolist() == ["converged", "failed", "converged"]
    assert mixed.nllh.tolist() == [alone.nllh[0], np.inf, alone.nllh[1]]
    with pytest.raises(ValueError, match="none of the 2 starts has a likelihood: 2 ended as"):
        fit([5, 6])


def test_a_start_that_needs_many_steps_gets_them():
    plan = covey.Plan("x' = v; v' = -omega^2 * x", method="dopri5")
    times = np.sqrt(TIMES)  # Even times could not tell this frequency from a low one.
    data, starts = {"x": np.cos(400 * times) + 0.01 * NOISE}, {"omega": [1, 2, 3, 4, 400.05]}
    fit = plan.fit(
        x=1, v=0, times=times, data=data, estimate={"omega": (0.1, 500)}, noise=0.01, starts=starts
    )
    assert fit.best_start == 4
    assert fit.best["omega"] == pytest.approx(400, abs=0.02)


def test_more_starts_than_slots_and_the_same_seed():
    few, many = fit_line(seed=5, starts=3), fit_line(seed=5, starts=2 * fit_line().likelihood._slots() + 1)
    assert many.starts["slope"][:3].tolist() == few.starts["slope"].tolist()
    assert many.reached == len(many.nllh)
    assert fit_line(seed=6, starts=3).starts["slope"].tolist() != few.starts["slope"].tolist()
    assert fit_line(slope=3).starts["slope"][0] == 3


def test_a_coarse_plan_still_gives_the_right_optimum():
    arguments = {
        "times": TIMES,
        "data": {"C": decay(0.7, 10) + 1e-4 * NOISE},
        "estimate": UNKNOWN,
        "noise": 1e-4,
    }
    wanted = DECAY.fit(**arguments, starts=4)
    for settings in ({"rtol": 0.1, "atol": 0.1}, {"dt": 0.5, "precision": "float32"}):
        fit = covey.Plan("x' = -k * x; C = x / 2", **settings).fit(**arguments, starts=4)
        assert fit.best_nllh == pytest.approx(wanted.best_nllh, abs=2e-3)


def test_experiments_missing_data_and_arrays_for_other_optimisers():
    doses = np.array([10.0, 20.0])
    data = np.outer(OBSERVED, [1, 2])
    data[3, 1] = np.nan
    likelihood = DECAY.likelihood(
        x=doses, k=0.5, times=TIMES, data={"C": data}, estimate={"k": (0, 5)}, noise=0.1 + TIMES
    )
    is_present, exact = ~np.isnan(data), np.outer(decay(0.5, 1), doses)
    assert likelihood.residuals() == pytest.approx(
        ((exact - data) / (0.1 + TIMES[:, None]))[is_present], abs=1e-5
    )
    assert likelihood.sensitivities()[:, 0] == pytest.approx((-TIMES[:, None] * exact)[is_present], 1e-5)
    assert likelihood.predictions({"k": [[0.1, 0.2, 0.3]]}).shape == (1, 3, 23)
    copy = pickle.loads(pickle.dumps(likelihood))
    found = optimize.least_squares(copy.residuals, [1.0], copy.jacobian)
    assert likelihood.fit(starts=2).best["k"] == pytest.approx(found.x[0], 1e-4)


def test_a_name_in_the_equations_wins_over_a_keyword():
    plan = covey.Plan("y' = seed * starts")
    arguments = {"times": TIMES, "data": {"y": 1 + 6 * TIMES}, "noise": 1, "y": 1}
    assert plan.fit(seed=2, estimate={"starts": (0, 9)}, starts=2, **arguments).best[
        "starts"
    ] == pytest.approx(3)
    assert len(plan.fit({"starts": 3}, estimate={"seed": (0, 9)}, starts=7, **arguments).nllh) == 7


def test_ctrl_c_leaves_the_fit_so_far():
    shares = []

    def interrupt(share):
        shares.append(share)
        if len(shares) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        fit_line(progress=interrupt)
    partial = caught.value.fit
    assert partial.status_counts == {"unfinished": 4}
    assert partial.likelihood.fit(starts=partial.ends, progress=shares.append).reached == 4
    assert shares[-1] == 1


def test_the_plots():
    pytest.importorskip("matplotlib").use("agg")
    fit = fit_line()
    curve, losses = fit.plot().axes
    times, values = curve.lines[1].get_data()
    assert values == pytest.approx(fit.best["y"] + fit.best["slope"] * times)
    assert len(losses.lines[0].get_xdata()) == 4
    assert losses.get_ylim() == (-0.1, 1)
    assert fit.profile("y").plot().axes[0].get_xlabel() == "y"


def test_a_model_in_sbml_goes_by_its_ids(tmp_path):
    import sbml_models  # which skips without libSBML

    plan = sbml_models.from_file(sbml_models.decay().constants(error=0.1), tmp_path).plan()
    estimate = {"k": UNKNOWN["k"], "[A]": (0.5, 50)}
    fit = plan.fit(times=TIMES, data={"[A]": OBSERVED}, estimate=estimate, noise="error", starts=4)
    wanted = DECAY.fit(times=TIMES, data={"C": OBSERVED}, estimate=UNKNOWN, noise=0.1, starts=4)
    assert fit.best == pytest.approx({"k": wanted.best["k"], "[A]": wanted.best["x"] / 2}, 1e-4)
    assert fit.best_nllh == pytest.approx(wanted.best_nllh)
    table = {"TIME": np.append(0, np.sort(TIMES)), "AMT": np.append(6, 0 * TIMES)}
    table["DV"] = 5 * np.exp(-0.7 * table["TIME"])
    dosed = plan.fit(
        records=covey.records(table), doses={1: "A"}, data={"[A]": "DV"}, estimate={"k": (0, 2)}, noise=1
    )
    assert dosed.best["k"] == pytest.approx(0.7, 1e-4)


def trial_of(subjects=3):
    """Each subject has its own dose, weight and times. A row that is left out has a wild datum."""
    rows = []
    for subject in range(1, subjects + 1):
        rows.append((subject, 0, 1, 100 * subject, 50 + 10 * subject, 0, 0.0))
        for time, error in zip(np.sort(TIMES)[subject:] + 0.5, np.roll(NOISE, subject), strict=False):
            exact = 100 * subject / 20 * np.exp(-(50 + 10 * subject) * 0.1 / 20 * (time - 0.4))
            rows.append((subject, time, 0, 0, 50 + 10 * subject, 0, exact * np.exp(0.05 * error)))
        rows.append((subject, 9, 0, 0, 50 + 10 * subject, 1, 1e3))
    return dict(zip(("ID", "TIME", "EVID", "AMT", "WT", "MDV", "DV"), np.array(rows).T, strict=True))


def test_records_are_pooled_over_their_subjects():
    table = trial_of()
    plan = covey.Plan("CP = cent / V; cent' = -CL * WT * CP")
    estimate = {"CL": (0.01, 1, "log"), "V": (1, 100, "log"), "s": (0.01, 1, "log")}
    arguments = {
        "records": covey.records(table),
        "doses": {1: covey.dose("cent", lag="LAG")},
        "cent": 0,
        "LAG": 0.4,
    }
    fit = plan.fit(data={"CP": "DV"}, estimate=estimate, noise=covey.log_additive("s"), starts=8, **arguments)
    own = {title: column[(table["EVID"] == 0) & (table["MDV"] == 0)] for title, column in table.items()}
    line = stats.linregress(own["WT"] * (own["TIME"] - 0.4), np.log(own["DV"] / (100 * own["ID"])))
    volume = np.exp(-line.intercept)
    assert [fit.best["CL"], fit.best["V"]] == pytest.approx([-line.slope * volume, volume], 1e-4)
    assert fit.likelihood.data.experiments.tolist() == [f"{one:.0f}" for one in own["ID"]]
    assert fit.sensitivities[:, 0] == pytest.approx(
        -own["WT"] * (own["TIME"] - 0.4) / volume * fit.predictions, 1e-3
    )
    with pytest.raises(ValueError, match="no column 'DW'"):
        plan.fit(data={"CP": "DW"}, estimate=estimate, noise="s", **arguments)
    with pytest.raises(ValueError, match="has a datum at time 3, after t_end"):
        plan.fit(data={"CP": "DV"}, estimate=estimate, noise="s", t_end=2.9, **arguments)
    with pytest.raises(ValueError, match="'WT' cannot be estimated"):
        plan.fit(data={"CP": "DV"}, estimate=estimate | {"WT": (1, 99)}, noise="s", **arguments)


def test_a_large_parameter_has_its_sensitivity_at_a_slow_steady_state():
    plan = covey.Plan("x' = 1e4 * (1 - x); y' = 1e-3 * (a * b / 1e10 - y)", steady_start=True)
    estimate = dict.fromkeys("ab", (0.1, 1e11))
    likelihood = plan.likelihood(x=0, y=1, times=[0], data={"y": [1]}, estimate=estimate, noise=1)
    assert likelihood.sensitivities([1e5, 1e5])[0] * 1e5 == pytest.approx([1, 1], 1e-4)


def test_a_fit_from_a_steady_state():
    plan = covey.Plan("x' = kin - kout * x", steady_start={"values": {"kin": "before"}})
    estimate = dict.fromkeys(("kin", "kout", "before"), (0.01, 100, "log"))
    fit = plan.fit(
        x=0, times=TIMES, data={"x": 4 - 3 * np.exp(-0.5 * TIMES)}, estimate=estimate, noise=0.1, starts=8
    )
    assert fit.best == pytest.approx({"kin": 2, "kout": 0.5, "before": 0.5}, 1e-4)
    assert fit.sensitivities[:, 0] == pytest.approx(2 - 2 * np.exp(-0.5 * TIMES), abs=1e-3)


def test_the_bounds_suit_each_of_scipys_optimisers():
    """With two parameters, an array of them could be read by rows or by columns."""
    likelihood = DECAY.likelihood(times=TIMES, data={"C": OBSERVED}, estimate=UNKNOWN, noise=0.1)
    wanted, bounds = list(likelihood.fit(starts=4).best.values()), likelihood.bounds
    assert np.array([*bounds]).tolist() == [[1e-3, 1], [1e2, 100]]
    for found in (
        optimize.minimize(likelihood.nllh_and_gradient, [1, 8], jac=True, bounds=bounds),
        optimize.least_squares(likelihood.residuals, [1, 8], likelihood.jacobian, bounds=bounds),
    ):
        assert found.x == pytest.approx(wanted, 1e-3)


def test_a_start_that_is_slow_to_reach_its_steady_state_gets_the_steps():
    table = {"TIME": [0, 1, 6, 11], "AMT": [1, 0, 0, 0], "II": [12, 0, 0, 0], "SS": [1, 0, 0, 0]}
    exact = np.exp(-0.3 * np.array(table["TIME"])) / -np.expm1(-0.3 * 12)
    arguments = {"records": covey.records(table), "data": {"x": exact}, "estimate": {"k": (1e-4, 1, "log")}}
    fit = DECAY.fit(x=0, noise=0.1, starts={"k": [0.2, 0.4, 0.5, 3e-4]}, **arguments)
    assert fit.ends["k"] == pytest.approx([0.3] * 4, 1e-3)


def test_a_start_that_only_the_coarse_tolerance_fails_goes_on():
    """The root is undefined once the solver's error is above 1e-7."""
    plan = covey.Plan("x' = -k * x; C = x + 1e-9 * sqrt(1e-7 - abs(x - exp(-k * t)))", rtol=1e-3)
    data, estimate = {"C": np.exp(-2 * TIMES)}, {"k": (1, 5)}
    fit = plan.fit(x=1, times=TIMES, data=data, estimate=estimate, noise=0.1, starts=4)
    assert fit.ends["k"] == pytest.approx([2] * 4, 1e-3)


def test_a_parameter_that_cancels_does_not_widen_the_other_errors():
    plan = covey.Plan("x' = -V * k * (x / V); C = x / 2")
    arguments = {"times": TIMES, "data": {"C": OBSERVED}, "noise": 0.1, "starts": 4}
    fit = plan.fit(estimate=UNKNOWN | {"V": (0.1, 10)}, **arguments)
    wanted = DECAY.fit(estimate=UNKNOWN, **arguments).standard_errors
    assert fit.standard_errors == pytest.approx(wanted | {"V": np.inf}, 1e-3)


@pytest.mark.parametrize(
    ("noise", "fault"),
    [(covey.proportional(0.1), "with a sigma of 0"), (covey.log_additive(0.1), "under log-normal noise")],
)
def test_the_datum_that_has_no_likelihood_is_named(noise, fault):
    likelihood = LINE.likelihood(
        y=0, times=TIMES, data={"y": ON_LINE}, estimate={"slope": (1, 3)}, noise=noise
    )
    with pytest.raises(ValueError, match=f"the prediction of 'y' at time 0 is 0.* {fault}"):
        likelihood.fit(starts=2)
    with pytest.warns(covey.CoveyWarning, match=fault):
        assert likelihood.nllh([2]) == np.inf


def test_the_missing_value_of_pandas_is_missing():
    frame = pytest.importorskip("pandas").DataFrame({"y": [None, *ON_LINE[1:]]}, dtype="Float64")
    assert fit_line(data=frame).best == fit_line(data={"y": [np.nan, *ON_LINE[1:]]}).best


def test_a_part_of_the_noise_that_vanishes_is_at_its_bound():
    """Its derivative is 0 there, although the data do determine it."""
    data, estimate = {"C": decay(0.7, 10) * (1 + 0.1 * NOISE * (TIMES < 3))}, {"a": (0, 3), "b": (0.01, 1)}
    fit = DECAY.fit(k=0.7, x=10, times=TIMES, data=data, estimate=estimate, noise=covey.combined("a", "b"))
    assert np.isnan(fit.standard_errors["a"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"estimate": {"slop": (0, 1)}}, "no parameter 'slop'; the nearest is 'slope'"),
        ({"estimate": {"slope": (0, 1)}}, "'y'"),
        ({"estimate": {"slope": (0, 1, "log")}}, "on a logarithmic scale they must be above 0"),
        ({"estimate": {"slope": (2, 1)}}, "the first must be below the second"),
        ({"estimate": {"slope": 1}}, r"must be \(low, high\)"),
        ({"data": {"y": [1, 2]}}, "need a first axis of 12 times"),
        ({"data": {"Y": ON_LINE}}, "no data of 'Y': it is no state or helper; the nearest is 'y'"),
        ({"data": {"t": TIMES, "y": ON_LINE}}, "give the times as `times`"),
        ({"data": {"max(y)": ON_LINE}}, "no state or helper"),
        ({"data": {0: ON_LINE}}, "0 is none"),
        ({"data": {"y": ON_LINE + 1j}}, "must be real numbers"),
        ({"times": np.arange(12).astype("timedelta64[h]")}, "not dates or durations"),
        ({"noise": "s"}, "the noise parameter 's' needs a value"),
        ({"noise": {"z": 1}}, "there is noise for 'z'"),
        ({"noise": 0}, "must be above 0 wherever it has data"),
        ({"noise": covey.lognormal(1, 0.1)}, "covey.log_additive"),
        ({"noise": covey.log_additive(1), "data": {"y": -ON_LINE}}, "under log-normal noise must be above 0"),
        ({"times": TIMES - 1}, "the time -0.75 lies outside the run"),
        ({"starts": {"slope": [1, 20]}}, "start 1 has 'slope' at 20"),
        ({"starts": 0}, "at least one start"),
        ({"t0": covey.uniform(0, 1)}, "'t0' is drawn"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit_line(**changes)
