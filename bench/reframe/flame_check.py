"""covey's flame as a ReFrame test, under the rules of docs/benchmark/flame.md."""

import json
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, performance_function, run_after, sanity_function, variable

SIDES = {"core": 128, "node": 1024, "gpu": 2048, "strong": 8192}
REPEATS = 3


@rfm.simple_test
class FlameCheck(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    size = parameter(list(SIDES))

    program = variable(str, value="covey")
    nodes = variable(int, value=1)  # for the size strong
    ranks_per_node = variable(int, value=1)
    threads = variable(int, value=0)  # of each rank; 0 leaves them to covey
    loop = variable(str, value="")  # settings of [loop], as in "variant=persistent policy=team"

    @run_after("init")
    def describe_job(self) -> None:
        self.tags = {self.size}
        self.num_tasks_per_node = 1 if self.size in ("core", "gpu") else self.ranks_per_node
        self.num_tasks = self.num_tasks_per_node * (self.nodes if self.size == "strong" else 1)
        if threads := 1 if self.size == "core" else self.threads:
            self.num_cpus_per_task = threads
            self.env_vars["OMP_NUM_THREADS"] = str(threads)
        side = SIDES[self.size]
        settings = [f"grid.cells=[{side},{side}]", *(f"loop.{pair}" for pair in self.loop.split())]
        self.executable = self.program
        self.executable_opts = ["flame", f"--repeat={REPEATS}", "--report=report.json"]
        self.executable_opts += [f"'--set={setting}'" for setting in settings]
        self.keep_files = ["report.json"]

    def report(self) -> Any:
        return json.loads((Path(self.stagedir) / "report.json").read_text())

    @sanity_function
    def it_is_verified_and_conforms(self) -> Any:
        sn.evaluate(sn.assert_found(r"^FOM ", self.stdout))
        report = self.report()
        return sn.all(
            [
                sn.assert_true(report["verification"]["passed"]),
                sn.assert_eq(report["run_rules"]["broken"], []),
                sn.assert_eq(report["ranks"], self.num_tasks),
            ]
        )

    @performance_function("cell-steps/s")
    def figure_of_merit(self) -> Any:
        return self.report()["figure_of_merit"]

    @performance_function("times the mean")
    def imbalance(self) -> Any:
        return self.report()["imbalance"]
