"""covey's two benchmarks as a Ramble application, under the rules of docs/benchmark/run-rules.md."""

from ramble.appkit import (
    ExecutableApplication,
    executable,
    figure_of_merit,
    software_spec,
    success_criteria,
    tags,
    workload,
    workload_variable,
)

LOG = "{experiment_run_dir}/{experiment_name}.out"
OPTIONS = "--report {experiment_run_dir}/report.json {options}"


class Covey(ExecutableApplication):
    """Millions of small, independent ODEs on Kokkos: damped oscillators, and a hydrogen flame."""

    name = "covey"

    tags("mini-app", "kokkos", "chemistry")

    software_spec("covey", pkg_spec="covey@0.2.0", package_manager="spack*")

    executable("oscillators", "covey --repeat 5 --set ensemble.samples={samples} " + OPTIONS, use_mpi=True)
    executable("flame", "covey flame --repeat 3 --set 'grid.cells=[{side},{side}]' " + OPTIONS, use_mpi=True)
    workload("oscillators", executables=["oscillators"])
    workload("flame", executables=["flame"])

    workload_variable("samples", default="100000000", description="Over all ranks", workloads=["oscillators"])
    workload_variable(
        "side", default="1024", description="Cells along a side of the grid", workloads=["flame"]
    )
    workload_variable(
        "options",
        default="",
        description="More options for covey, such as --variant plain",
        workloads=["oscillators", "flame"],
    )

    figure_of_merit(
        "Oscillators FOM",
        log_file=LOG,
        fom_regex=r"FOM +(?P<rate>\S+) sample-steps",
        group_name="rate",
        units="sample-steps/s",
    )
    figure_of_merit(
        "Flame FOM",
        log_file=LOG,
        fom_regex=r"FOM +(?P<rate>\S+) cell-steps",
        group_name="rate",
        units="cell-steps/s",
    )
    figure_of_merit(
        "Energy",
        log_file=LOG,
        fom_regex=r"energy +(?P<joules>\S+) J a sample",
        group_name="joules",
        units="J/sample",
    )
    figure_of_merit(
        "Checksum", log_file=LOG, fom_regex=r".*; checksum (?P<checksum>\w+)", group_name="checksum", units=""
    )

    success_criteria("conforms", mode="string", match=r"FOM .*; conforms to the run rules", file=LOG)
