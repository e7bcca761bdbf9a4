"""The long table of pharmacometrics, against sums of closed forms."""

import pickle

import numpy as np
import pytest

import covey

pytestmark = pytest.mark.filterwarnings("error::covey.CoveyWarning")
MODEL = "CP = cent / V; gut' = -KA * gut; cent' = KA * gut - CL * CP"
VALUES = {"gut": 0, "cent": 0, "KA": 1.3, "CL": 2.0, "V": 25.0}
TITLES = ("ID", "TIME", "EVID", "AMT", "CMT", "RATE", "II", "ADDL", "SS")


def table_of(*rows):
    """Each row is a time, or a dictionary of the cells that are not 0."""
    whole = [{"ID": 1, "CMT": 2} | (row if isinstance(row, dict) else {"TIME": row}) for row in rows]
    for row in whole:
        row.setdefault("EVID", int("AMT" in row))
    titles = dict.fromkeys([*TITLES, *(title for row in whole for title in row)])
    return {title: [row.get(title, 0 if title in TITLES else np.nan) for row in whole] for title in titles}


def concentrations(table, equations=MODEL, values=VALUES, covariates=None, **more):
    trial = covey.records(table, covariates=covariates)
    return covey.solve(equations, values, records=trial, outputs=["CP"], **more).at_records["CP"]


def response(compartment, since, amount, duration, cl=2.0):
    """The concentration so long after one dose."""
    k, ka = cl / 25, 1.3
    rates, weights = ([k], [1]) if compartment == 2 else ([k, ka], [ka / (ka - k), -ka / (ka - k)])
    if since < 0:
        return 0.0
    ran = min(since, duration)
    shares = [
        np.exp(-r * (since - ran)) * (-np.expm1(-r * ran) / (r * duration) if duration else 1) for r in rates
    ]
    return amount / 25 * np.dot(weights, shares)


def superposed(table, lag=0.0, fraction=1.0, duration=None, rate=None, cl=2.0):
    """Each row's concentration, as a sum over the doses since the last reset. The options are for CMT 2."""
    found, doses, subject = [], [], None
    for cells in zip(*table.values(), strict=True):
        row = dict(zip(table, cells, strict=True))
        if row["ID"] != subject or row["EVID"] >= 3 or row["SS"] == 1:
            doses, subject = [], row["ID"]
        own_lag, amount = (lag, fraction * row["AMT"]) if row["CMT"] == 2 else (0, row["AMT"])
        speed = rate if row["RATE"] == -1 else row["RATE"]
        length = duration if speed == -2 else amount / speed if speed else 0
        if row["SS"] and not row["II"]:
            doses.append((row["CMT"], row["TIME"] - 1e4, speed * 1e4, 1e4))
        elif row["EVID"] in (1, 4):
            repeats = range(-120 if row["SS"] else 0, row["ADDL"] + 1)
            doses += [(row["CMT"], row["TIME"] + own_lag + n * row["II"], amount, length) for n in repeats]
        found.append(sum(response(cmt, row["TIME"] - time, *dose, cl) for cmt, time, *dose in doses))
    return np.array(found)


def random_table(seed, subjects=6):
    rng = np.random.default_rng(seed)
    rows = []
    for subject in rng.permutation(subjects) * 3 + 1:
        for time in np.sort(rng.uniform(0, 120, rng.integers(1, 25))):
            row = {"ID": subject, "TIME": time}
            kind = rng.choice(
                ["observe", "dose", "repeat", "steady", "infuse", "reset"],
                p=[0.45, 0.25, 0.1, 0.1, 0.05, 0.05],
            )
            if kind in ("dose", "repeat", "steady"):
                route = rng.choice([0, 0, rng.uniform(15, 80), -1, -2])
                row |= {
                    "AMT": rng.uniform(50, 150),
                    "CMT": 2 if route < 0 else rng.integers(1, 3),
                    "RATE": route,
                }
                row |= {"EVID": 4} if rng.random() < 0.1 else {}
            row |= {
                "repeat": {"II": rng.uniform(3, 12), "ADDL": rng.integers(1, 6)},
                "steady": {"II": rng.uniform(14, 24), "SS": rng.integers(1, 3), "ADDL": rng.integers(0, 2)},
                "infuse": {"AMT": 0, "RATE": rng.choice([5, -1]), "SS": 1},
                "reset": {"EVID": 3},
            }.get(kind, {})
            rows.append(row)
    return table_of(*rows)


MODELLED = {1: "gut", 2: covey.dose("cent", lag="LAG", fraction="F", duration="DUR", rate="R")}


@pytest.mark.parametrize("seed", range(6))
def test_random_tables(seed):
    table, own = random_table(seed), {"LAG": [0, 1.7][seed % 2], "F": 0.8, "DUR": 2.5, "R": 30}
    found = concentrations(table, values=VALUES | own, doses=MODELLED, **({"rtol": 1e-9} if seed < 3 else {}))
    np.testing.assert_allclose(found[:, 0], superposed(table, *own.values()), atol=1e-6 if seed < 3 else 2e-4)


def test_derivatives_pass_through_lags_lengths_and_steady_states():
    table, own = random_table(11), {"LAG": 1.1, "F": 0.8, "DUR": 2.5, "R": 30, "CL": 2}
    trial = covey.records(table)
    result = covey.solve(
        MODEL, VALUES | own, records=trial, doses=MODELLED, outputs=["CP"], sensitivities=list(own), rtol=1e-9
    )
    for name, value in own.items():
        above, below = (superposed(table, *(own | {name: value + step}).values()) for step in (1e-6, -1e-6))
        found = [
            result[f"dCP@row{k + 1}/d{name}"][s]
            for k, s in zip(trial.place_of_row, trial.subject_of_row, strict=True)
        ]
        np.testing.assert_allclose(found, (above - below) / 2e-6, atol=1e-4)


def test_a_steady_dose_that_outlasts_its_interval():
    table = table_of({"TIME": 5, "AMT": 100, "RATE": -2, "II": 6, "SS": 1}, *np.arange(5.5, 50, 2.1))
    own = {"LAG": 7, "F": 1, "DUR": 15, "R": 1}
    found = concentrations(table, values=VALUES | own, doses=MODELLED)
    np.testing.assert_allclose(found[:, 0], superposed(table, *own.values()), rtol=1e-4)


def test_infusions_end_in_each_draws_own_order():
    table = table_of(
        {"TIME": 0, "AMT": 100, "RATE": 5},
        {"TIME": 4, "AMT": 50, "RATE": 10},
        {"TIME": 6, "AMT": 10, "RATE": 10},
        7,
        12,
        30,
        50,
    )
    fractions = np.array([0.1, 0.3, 0.6, 2])
    found = concentrations(
        table, values=VALUES | {"F": fractions[:, None]}, doses={2: covey.dose("cent", fraction="F")}
    )
    np.testing.assert_allclose(found.T, [superposed(table, fraction=one) for one in fractions], atol=1e-4)


def test_rows_of_one_time_keep_their_order():
    dose = {"TIME": 12, "AMT": 100}
    found = concentrations(table_of(0, {"TIME": 0, "AMT": 100}, 0, 12, dose, 12, dose, 12))[:, 0]
    trough = 4 * np.exp(-0.08 * 12)
    np.testing.assert_allclose(
        found, [0, 4, 4, trough, trough + 4, trough + 4, trough + 8, trough + 8], rtol=1e-5
    )


def test_a_repeat_comes_before_a_row_of_its_time():
    found = concentrations(table_of({"TIME": 0, "AMT": 100, "II": 0.1, "ADDL": 3}, 0.3))
    np.testing.assert_allclose(found[1], 4 * np.exp(-0.008 * np.arange(4)).sum(), rtol=1e-5)


def test_a_reset_may_put_the_time_back():
    table = table_of({"TIME": 0, "AMT": 100}, 8, {"TIME": 0, "AMT": 50, "EVID": 4}, 2)
    found = concentrations(
        table,
        "CP = cent + base + t; gut' = 0; cent' = -0.1 * cent; base' = -base",
        {"gut": 0, "cent": 0, "base": 3},
    )
    np.testing.assert_allclose(
        found[:, 0],
        [103, 100 * np.exp(-0.8) + 3 * np.exp(-8) + 8, 53, 50 * np.exp(-0.2) + 3 * np.exp(-2) + 2],
        rtol=1e-5,
    )


@pytest.mark.parametrize(
    ("carry", "areas"), [("previous", [0, 2, 2, 12]), ("next", [0, 6, 6, 20]), ("linear", [0, 4, 4, 16])]
)
def test_covariates_that_change(carry, areas):
    table = {"id": ["b"] * 4 + ["a"], "time": [1, 3, 3, 5, 2], "WT": [1, 3, 5, 7, 9]}
    result = covey.solve(
        "x' = WT; x(t0) = 10 * WT; CP = 2 * WT",
        records=covey.records(table, covariates={"WT": carry}),
        outputs=["CP"],
    )
    np.testing.assert_allclose(result.at_records["x"][:, 0], [*np.add(areas, 10), 90], rtol=1e-9)
    np.testing.assert_allclose(
        result.at_records["CP"][:, 0], [2, 6, 10, 14, 18], rtol=0.4 if carry == "linear" else 1e-12
    )


def test_a_dose_reads_the_columns_of_its_own_row():
    table = table_of(
        {"TIME": 0, "AMT": 100, "RATE": -2, "DUR": 9, "FORM": 1},
        {"TIME": 1, "AMT": 100, "RATE": -2, "DUR": 2, "FORM": 2},
        2,
        5,
        20,
    )
    doses = {2: covey.dose("cent", duration="DUR", fraction="F")}
    found = concentrations(table, MODEL + "; F = FORM == 1 ? 1 : half", VALUES | {"half": 0.5}, doses=doses)[
        2:, 0
    ]
    np.testing.assert_allclose(
        found, [response(2, t, 100, 9) + response(2, t - 1, 50, 2) for t in (2, 5, 20)], rtol=1e-4
    )


def test_a_steady_dose_has_its_rows_covariates_and_spares_an_area():
    table = table_of(
        {"TIME": 0, "AMT": 100, "II": 12, "SS": 1, "CL": 1}, {"TIME": 1, "CL": 2}, {"TIME": 2, "CL": 2}
    )
    values = {"gut": 0, "cent": 0, "auc": 0, "KA": 1, "V": 25}
    result = covey.solve(MODEL + "; auc' = CP", values, records=covey.records(table), outputs=["CP"])
    peak = 4 / (1 - np.exp(-0.48))
    np.testing.assert_allclose(result.at_records["CP"][:, 0], peak * np.exp([0, -0.04, -0.12]), rtol=1e-4)
    np.testing.assert_allclose(
        result.at_records["auc"][:2, 0], [0, peak * -np.expm1(-0.04) / 0.04], rtol=1e-4, atol=1e-9
    )


def test_outputs_begin_in_a_first_rows_steady_state():
    table = table_of(
        {"TIME": 0, "AMT": 100, "II": 12, "SS": 1}, 5, {"ID": 2, "TIME": 0, "AMT": 100}, {"ID": 2, "TIME": 5}
    )
    result = covey.solve(MODEL, VALUES, records=covey.records(table), outputs=["min(CP)"])
    np.testing.assert_allclose(result["min(CP)"], [4 / np.expm1(0.96), 4 * np.exp(-0.4)], rtol=1e-4)


def test_a_reset_works_out_a_start_again():
    table = table_of(
        {"TIME": 0, "BASE": 3}, {"TIME": 5, "AMT": 1, "CMT": 1, "EVID": 4, "BASE": 7}, {"TIME": 6, "BASE": 7}
    )
    found = concentrations(table, "CP = 1 * R; R' = BASE - R; R(t0) = BASE", {})
    np.testing.assert_allclose(found[:, 0], [3, 8, 7 + np.exp(-1)], rtol=1e-5)


def test_a_dose_without_a_steady_state_fails_its_subject_alone():
    dose = {"TIME": 0, "II": 1, "SS": 1}
    table = table_of(dose | {"AMT": 20}, 1, dose | {"ID": 2, "AMT": 1}, {"ID": 2, "TIME": 1})
    with pytest.warns(covey.CoveyWarning, match="1 of 2 samples ended with status unsteady"):
        found = concentrations(
            table,
            "CP = 1 * cent; gut' = 0; cent' = -10 * cent / (5 + cent)",
            {"gut": 0, "cent": 0},
            max_steps=20_000,
        )
    assert np.isnan(found[:, 0]).tolist() == [True, True, False, False]


def test_draws_and_arrays_go_by_subject():
    table = table_of(
        {"TIME": 0, "AMT": 100},
        3,
        {"ID": 5, "TIME": 1, "AMT": 50},
        {"ID": 5, "TIME": 2},
        {"ID": 5, "TIME": 4},
    )
    trial = covey.records(table)
    drawn = covey.solve(
        MODEL, VALUES | {"CL": covey.lognormal(2, 0.3)}, records=trial, draws=40, outputs=["CP"]
    )
    clearances = drawn.CL.reshape(40, 2)
    assert len(set(clearances.ravel())) == 80
    np.testing.assert_allclose(drawn.at_records["CP"][4], 2 * np.exp(-3 * clearances[:, 1] / 25), rtol=1e-4)
    assert np.array_equal(concentrations(table, values=VALUES | {"CL": clearances}), drawn.at_records["CP"])
    assert concentrations(table, values=VALUES | {"CL": [1, 2]}, draws=3).shape == (5, 3)
    assert np.array_equal(pickle.loads(pickle.dumps(drawn)).at_records["CP"], drawn.at_records["CP"])


def test_new_data_need_no_new_code(tmp_path, monkeypatch):
    monkeypatch.setenv("COVEY_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("COVEY_COMPILE", "always")
    for subjects in (30, 41):
        concentrations(
            random_table(subjects, subjects),
            MODEL + " + 1e-30 * cent",  # No other test has left this model's code in the process.
            values=VALUES | {"LAG": 1, "F": 1, "DUR": 1, "R": 9},
            doses=MODELLED,
        )
    assert len(list(tmp_path.rglob("*.so"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "ID,TIME,AMT,CMT,DV\nA,0,100,cent,.\nA,1.5,.,.,3\n",
        "Study 12, as exported\n\nid;time;amt;cmt;note\r\n7;0;100;2;\r\n\r\n7;1,5;;;seen\r\n",
        "#ID TIME AMT CMT\n1 0 100 2\n1 1.5 NA NA\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "trial.csv").write_text(text)
    np.testing.assert_allclose(
        concentrations(tmp_path / "trial.csv")[:, 0], [4, 4 * np.exp(-0.12)], rtol=1e-5
    )


def test_a_data_frame_with_points_and_gaps():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {
            "Subject": ["x", "x"],
            "Hour": [0, 1.5],
            "amt": ["100", "."],
            "cmt": pandas.array([2, None], "Int64"),
        }
    )
    result = covey.solve(MODEL, VALUES, records=covey.records(frame, id="Subject", time="Hour"))
    np.testing.assert_allclose(result.at_records["cent"][:, 0], [100, 100 * np.exp(-0.12)], rtol=1e-5)


def test_ids_and_dates_of_a_data_frame(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"#ID": ["a", "b", "b"], "TIME": [0, 1, 2], "AMT": [1, 2, 0]})
    frame.to_csv(tmp_path / "trial.csv", index=False)
    for table in (frame, tmp_path / "trial.csv"):
        result = covey.solve("x' = -k * x", x=0, k=covey.uniform(0, 0), records=covey.records(table), draws=2)
        assert result.to_pandas()[["ID", "x"]].to_numpy().tolist() == [["a", 1], ["b", 2]] * 2
    again = covey.run(result.deck, output=tmp_path / "results.csv")
    assert again.checksum == result.checksum
    np.testing.assert_array_equal(covey.load(tmp_path / "results.csv").saved["x"], result.saved["x"])
    with pytest.raises(ValueError, match='give id = "SUBJ"'):
        covey.records(frame.rename(columns={"#ID": "SUBJ"}))
    with pytest.raises(ValueError, match="is not a number"):
        covey.records(frame.assign(TIME=pandas.to_timedelta(frame.TIME, "h")))


def test_rows_are_an_axis_in_xarray():
    pytest.importorskip("xarray")
    result = covey.solve("x' = 1", x=0, records=covey.records({"TIME": [0, 2]}))
    np.testing.assert_allclose(result.to_xarray()["x@row"].isel(row=1), 2)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,0.5,0,.,2,0,0,0,0,25", "TIME 0.5 is out of order"),
        ("2,2,0,.,2,0,0,0,0,25", "ID 2 is out of order"),
        ("1,2,7,.,2,0,0,0,0,25", "EVID is 7"),
        ("1,2,1,9,2,0,12,0,3,25", "SS is 3"),
        ("1,2,1,9,2,-3,0,0,0,25", "RATE is -3"),
        ("1,2,1,9,2,-1,0,0,0,25", "gives the compartment '2' no rate"),
        ("1,2,1,.,2,0,0,0,0,25", "AMT is empty"),
        ("1,2,1,ten,2,0,0,0,0,25", "'ten' is not a number"),
        ("1,.,0,.,2,0,0,0,0,25", "TIME is empty"),
        ("1,2,0,9,2,0,0,0,0,25", "EVID is 0"),
        ("1,2,1,9,3,0,0,0,0,25", "the compartment '3'"),
        ("1,2,1,9,2,0,0,4,0,25", "need their interval"),
        ("1,2,1,9,2,0,0,0,1,25", "needs its interval"),
        ("1,2,0,.,2,0,0,0,0,.", "V is empty"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, row, words):
    (tmp_path / "bad.csv").write_text(
        f"{','.join(TITLES)},V\n2,0,0,.,2,0,0,0,0,25\n1,1,1,100,2,0,0,0,0,25\n\n{row}\n"
    )
    with pytest.raises(ValueError, match=f"bad.csv:5: .*{words}"):
        concentrations(tmp_path / "bad.csv", values={"gut": 0, "cent": 0, "KA": 1, "CL": 2})


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"times": [1]}, "saved at its own rows"),
        ({"precision": "float32"}, "need float64"),
        ({"t0": 0}, "starts at its first row"),
        ({"doses": {2: "centr"}}, "did you mean 'cent'"),
    ],
)
def test_refusals(more, words):
    with pytest.raises(ValueError, match=words):
        concentrations(table_of({"TIME": 0, "AMT": 1}, 1), **more)


def test_a_name_in_the_equations_wins():
    assert (
        covey.solve("x' = records + draws + doses", x=0, records=1, draws=2, doses=3, t_end=1).x.round(9) == 6
    )


@pytest.mark.parametrize("settings", [{}, {"dt": 0.125}, {"precision": "float32"}])
def test_events_tables_and_times_by_sample(settings):
    rows = {"at": [3, 1, 2], "columns": {"d": [100, 10, 1000]}, "by": {"who": [7, 7, 2.5]}}
    result = covey.solve(
        "x' = feed(t)", x=0, who=[7, 2.5, 7], t_end=4, **settings,
        events=[covey.event("dose", do="x = x + d", **rows)],
        tables={"feed": {"x": [0, 0, 4], "y": [1, 0, 8], "by": {"who": [2.5, 7, 7]}}},
        times={"at": [3.5, 0.5, 2, 2.5], "by": {"who": [7, 7, 7, 2.5]}},
    )  # fmt: skip
    expected = [[0.25, 1002.5, 0.25], [14, np.nan, 14], [122.25, np.nan, 122.25]]
    np.testing.assert_allclose(result.saved["x"], expected, rtol=1e-5)
    assert result["x@row2"][0] == result.saved["x"][1, 0]


def test_a_reverse_gradient_through_a_samples_own_doses():
    dose = covey.event("dose", at=[1, 2], by={"who": [1, 2]}, do="x = x + 1")
    plan = covey.Plan("x' = -k * x", events=[dose], gradient_mode="reverse", rtol=1e-8)
    gradient = plan.gradient(x=0, k=0.5, who=[1, 2, 3], t_end=3, weights={"x": 1}, by=["k"])
    np.testing.assert_allclose(gradient["k"], [-2 * np.exp(-1), -np.exp(-0.5), 0], rtol=1e-5)


@pytest.mark.parametrize("design", ["random", "sobol", "lhs"])
def test_levels_can_share_their_draws(design):
    arguments = {"x": 0, "k": covey.uniform(1, 2), "t_end": 1, "dt": 0.1, "design": design}
    text = "x' = dose * k + noise(1)"
    shared = covey.solve(text, dose=covey.levels([0, 1, 2]), draws=16, common_draws=True, **arguments)
    alone = covey.solve(text, dose=1, samples=16, **arguments)
    assert np.array_equal(shared.k.reshape(16, 3), np.repeat(alone.k[:, None], 3, 1))
    assert np.array_equal(shared.x[1::3], alone.x)
