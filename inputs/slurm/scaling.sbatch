#!/bin/bash
# Measures strong and weak scaling on 1, 2, 4, ... of the job's tasks, into scaling-JOB/.
# Usage: sbatch [SLURM OPTIONS] scaling.sbatch DECK SAMPLES_PER_RANK [covey options]
#SBATCH --job-name=covey-scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

if (($# < 2)) || ! per_rank=$(LC_ALL=C printf '%.0f' "$2" 2>/dev/null); then
  echo "usage: sbatch scaling.sbatch DECK SAMPLES_PER_RANK [covey options], as in spread1000 1e8" >&2
  exit 2
fi
deck=$1
shift 2
for word; do
  [[ ${word%%=*} != --report ]] || { echo "covey: leave out --report, since each run has its own in scaling-JOB/" >&2 && exit 2; }
done
command -v covey >/dev/null || { echo "covey: it is not on PATH; load it before sbatch, as by spack load covey" >&2 && exit 127; }
# Ranks join through the plugin that SLURM_MPI_TYPE names, or else the site's default. If there is none, try PMIx.
if [[ -z ${SLURM_MPI_TYPE:-} && $(scontrol show config) =~ MpiDefault\ +=\ (none|\(null\)) ]]; then
  if [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then export SLURM_MPI_TYPE=pmix; fi
fi
# Some releases of Slurm 23.02 do not set SLURM_NTASKS for --ntasks-per-node.
most=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}
per_node=$(((most + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))
cores=${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE / per_node))}
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$cores} # the same on any number of ranks
folder=scaling-$SLURM_JOB_ID
mkdir -p "$folder"

# measure RANKS SAMPLES [covey options]
reports=()
measure() {
  local report=$folder/$1-ranks-$2-samples.json status=0
  # Ranks end together unless one dies, and the rest would wait for that one for ever.
  srun --ntasks="$1" --nodes=$((($1 + per_node - 1) / per_node)) --cpus-per-task="$cores" --wait=3 \
    covey run "$deck" --repeat 5 "${@:3}" --set "ensemble.samples=$2" --report "$report" || status=$?
  if ((status != 0)); then
    echo "covey: the study ends, since srun gave status $status for $2 samples on $1 of $most ranks" >&2
    exit "$status"
  fi
  reports=("$report" "${reports[@]}")
}

for ((ranks = 1; ranks < most; ranks *= 2)); do
  measure "$ranks" $((per_rank * most)) "$@"
  measure "$ranks" $((per_rank * ranks)) "$@"
done
measure "$most" $((per_rank * most)) "$@"
# Each report is compared with the first, which is the last point of both series.
covey report "${reports[@]}" --output "$folder/scaling.html"
