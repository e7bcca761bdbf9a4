"""POLLU (Verwer, SIAM J. Sci. Comput. 15, 1994), in ppm and minutes. Its rate constants span 15 decades."""

import statistics
import time

from figures import duration, number, publish

import covey

REACTIONS = (
    ("NO2", "NO O3P", 0.35),
    ("NO O3", "NO2", 26.6),
    ("HO2 NO", "NO2 OH", 12300),
    ("HCHO", "HO2 HO2 CO", 8.6e-4),
    ("HCHO", "CO", 8.2e-4),
    ("HCHO OH", "HO2 CO", 15000),
    ("ALD", "MEO2 HO2 CO", 1.3e-4),
    ("ALD OH", "C2O3", 24000),
    ("C2O3 NO", "NO2 MEO2 CO2", 16500),
    ("C2O3 NO2", "PAN", 9000),
    ("PAN", "C2O3 NO2", 0.022),
    ("MEO2 NO", "CH3O NO2", 12000),
    ("CH3O", "HCHO HO2", 1.88),
    ("NO2 OH", "HNO3", 16300),
    ("O3P", "O3", 4.8e6),
    ("O3", "O1D", 3.5e-4),
    ("O3", "O3P", 0.0175),
    ("O1D", "OH OH", 1e8),
    ("O1D", "O3P", 4.44e11),
    ("SO2 OH", "SO4 HO2", 1240),
    ("NO3", "NO", 2.1),
    ("NO3", "NO2 O3P", 5.78),
    ("NO2 O3", "NO3", 0.0474),
    ("NO3 NO2", "N2O5", 1780),
    ("N2O5", "NO3 NO2", 3.12),
)
SPECIES = "NO2 NO O3P O3 HO2 OH HCHO CO ALD MEO2 C2O3 CO2 PAN CH3O HNO3 O1D SO2 SO4 NO3 N2O5".split()
START = {"NO": covey.uniform(0.1, 0.3), "O3": 0.04, "HCHO": 0.1, "CO": 0.3, "ALD": 0.01, "SO2": 0.007}
MILD = {4.8e6: 4.8, 1e8: 1.0, 4.44e11: 4.44}
SAMPLES_A_CORE = 8192


def equations(replaced: dict[float, float]) -> str:
    """The light that splits NO2 differs by sample."""
    lines, changes = [], dict.fromkeys(SPECIES, "")
    for index, (reactants, products, constant) in enumerate(REACTIONS):
        factors = [*["light"] * (index == 0), str(replaced.get(constant, constant)), *reactants.split()]
        lines.append(f"r{index} = {' * '.join(factors)}")
        for sign, side in (("-", reactants), ("+", products)):
            for name in side.split():
                changes[name] += f" {sign} r{index}"
    return "\n".join([*lines, *(f"{name}' ={text.removeprefix(' +')}" for name, text in changes.items())])


def compare(cores: int) -> None:
    """The two take turns, so that a busy machine slows both."""
    values = dict.fromkeys(SPECIES, 0) | START | {"light": covey.uniform(0.5, 1.5), "t_end": 60}
    plans = [
        covey.Plan(equations(replaced), method="rodas4", rtol=1e-5, atol=1e-10, accuracy=False)
        for replaced in ({}, MILD)
    ]
    timings: list[list[float]] = [[], []]
    for _ in range(6):
        for plan, seconds in zip(plans, timings, strict=True):
            start = time.perf_counter()
            result = plan.run(values, samples=SAMPLES_A_CORE * cores)
            seconds.append((time.perf_counter() - start) / int(result.steps.sum() + result.rejected.sum()))
            if result.status_counts.keys() != {"finished"}:
                raise RuntimeError(f"POLLU ended as {result.status_counts}")
    stiff, mild = (statistics.median(seconds[1:]) for seconds in timings)
    header = ["a step of POLLU", "with mild rate constants", "ratio"]
    publish("pollu", header, [[duration(stiff), duration(mild), number(stiff / mild)]])
