#!/bin/bash
# Runs the flame under its run rules on a square of SIDE cells, and writes flame-JOB.json and flame-JOB.html.
# Usage: sbatch [SLURM OPTIONS] flame.sbatch SIDE [covey options]
# On GPUs, give one task for each, as in --ntasks-per-node=4 --gpus-per-node=4.
#SBATCH --job-name=covey-flame
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

if [[ ! ${1:-} =~ ^[0-9]+$ ]]; then
  echo "usage: sbatch flame.sbatch SIDE [covey options], where SIDE is a number of cells, such as 1024" >&2
  exit 2
fi
side=$1
shift
command -v covey >/dev/null || { echo "covey: it is not on PATH; load it before sbatch, as by spack load covey" >&2 && exit 127; }
# Ranks join through the plugin that SLURM_MPI_TYPE names, or else the site's default. If there is none, try PMIx.
if [[ -z ${SLURM_MPI_TYPE:-} && $(scontrol show config) =~ MpiDefault\ +=\ (none|\(null\)) ]]; then
  if [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then export SLURM_MPI_TYPE=pmix; fi
fi
# Some releases of Slurm 23.02 do not set SLURM_NTASKS for --ntasks-per-node.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}
cores=${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES / tasks))}
if [[ -n ${SLURM_CPUS_PER_TASK:-} ]]; then export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$cores}; fi
# Ranks end together unless one dies, and the rest would wait for that one for ever.
exec srun --ntasks="$tasks" --cpus-per-task="$cores" --kill-on-bad-exit=0 --wait=3 \
  covey flame --set "grid.cells=[$side,$side]" --repeat 3 \
  --report "flame-$SLURM_JOB_ID.json" --plot "flame-$SLURM_JOB_ID.html" "$@"
