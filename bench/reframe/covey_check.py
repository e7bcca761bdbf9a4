"""covey's benchmark as a ReFrame test, under the rules of docs/benchmark/run-rules.md."""

import json
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, performance_function, run_after, sanity_function, variable

SAMPLES = {"core": 10**6, "node": 10**8, "weak": 10**8, "strong": 10**9}
REPEATS = 5


@rfm.simple_test
class CoveyCheck(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    size = parameter(list(SAMPLES))

    program = variable(str, value="covey")
    nodes = variable(int, value=1)  # for the sizes weak and strong
    ranks_per_node = variable(int, value=1)
    threads = variable(int, value=0)  # of each rank; 0 leaves them to covey
    loop = variable(str, value="")  # settings of [loop], as in "variant=binned chunk_size=512"

    @run_after("init")
    def describe_job(self) -> None:
        is_one_core = self.size == "core"
        nodes = self.nodes if self.size in ("weak", "strong") else 1
        self.tags = {self.size}
        self.num_tasks_per_node = 1 if is_one_core else self.ranks_per_node
        self.num_tasks = nodes * self.num_tasks_per_node
        if threads := 1 if is_one_core else self.threads:
            self.num_cpus_per_task = threads
            self.env_vars["OMP_NUM_THREADS"] = str(threads)
        self.samples = SAMPLES[self.size] * (nodes if self.size == "weak" else 1)
        settings = [f"ensemble.samples={self.samples}", *(f"loop.{pair}" for pair in self.loop.split())]
        self.executable = self.program
        self.executable_opts = [f"--repeat={REPEATS}", "--report=report.json"]
        self.executable_opts += [f"--set={setting}" for setting in settings]
        self.keep_files = ["report.json"]

    def report(self) -> Any:
        return json.loads((Path(self.stagedir) / "report.json").read_text())

    @sanity_function
    def every_sample_is_verified(self) -> Any:
        sn.evaluate(sn.assert_found(r"^FOM ", self.stdout))
        report = self.report()
        return sn.all(
            [
                sn.assert_true(report["verification"]["passed"]),
                sn.assert_true(report["run_rules"]["conforms"]),
                sn.assert_eq(report["verification"]["checked"], self.samples),
                sn.assert_eq(report["status_counts"]["finished"], self.samples),
                sn.assert_eq(report["ranks"], self.num_tasks),
            ]
        )

    @performance_function("sample-steps/s")
    def figure_of_merit(self) -> Any:
        return sn.extractsingle(r"^FOM +(\S+)", self.stdout, 1, float)

    @performance_function("%")
    def share_of_ceiling(self) -> Any:
        return 100 * self.report()["share_of_ceiling"]
