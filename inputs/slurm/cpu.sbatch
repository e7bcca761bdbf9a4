#!/bin/bash
# Runs a deck on CPU nodes. Two minutes before the time limit it saves a checkpoint and requeues itself.
# Usage: sbatch [SLURM OPTIONS] cpu.sbatch DECK [covey options]
#SBATCH --job-name=covey
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

deck=${1:?usage: sbatch cpu.sbatch DECK [covey options]}
shift
# Named after the work and not the job, so that a new job with the same arguments resumes it too.
key=$({ cat "$deck" && printf '%s\n' "$@"; } | cksum) || exit 2
checkpoint=$(basename "$deck" .toml)-${key%% *}.checkpoint

cores=${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES / ${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}))}
if [[ -n ${SLURM_CPUS_PER_TASK:-} ]]; then export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$cores}; fi
srun --cpus-per-task="$cores" --wait=60 covey run "$deck" --checkpoint "$checkpoint" "$@" &
step=$!

# A signal for this script goes on to the ranks. After a SIGTERM, Slurm decides whether the job comes back.
cancelled=false
trap 'kill -USR1 "$step"' USR1
trap 'cancelled=true' TERM
until
  wait "$step"
  status=$?
  ! kill -0 "$step" 2>/dev/null
do :; done

if ((status == 0)); then rm -rf -- "$checkpoint"; fi
if ((status == 75)) && ! "$cancelled"; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
