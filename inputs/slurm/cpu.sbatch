#!/bin/bash
# Runs a deck on CPU nodes. Two minutes before the time limit it saves a checkpoint and requeues itself.
# If a rank dies it requeues too, up to three times in a row.
# Usage: sbatch [SLURM OPTIONS] cpu.sbatch DECK [covey options]
# In a job array, %a in the arguments stands for the task's index.
#SBATCH --job-name=covey
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  set -- "${@//%a/$SLURM_ARRAY_TASK_ID}"
  # One task has the array's own number, which would requeue all of them.
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
else
  job=$SLURM_JOB_ID
fi
[[ ${1:--} != -* ]] || { echo "usage: sbatch cpu.sbatch DECK [covey options], as in spread1000" >&2 && exit 2; }
deck=$1
shift
command -v covey >/dev/null || { echo "covey: it is not on PATH; load it before sbatch, as by spack load covey" >&2 && exit 127; }
# Named after the work and not the job, so that a new job with the same arguments resumes it too.
text=$deck
[[ -f $deck ]] || text=/dev/null # covey finds an installed deck by its name, or says what is wrong.
key=$({ cat "$text" && printf '%s\n' "$@"; } | cksum) || exit 2
checkpoint=$(basename "$deck" .toml)-${key%% *}${SLURM_ARRAY_TASK_ID:+-$SLURM_ARRAY_TASK_ID}.checkpoint

command=(covey run "$deck" --checkpoint "$checkpoint" "$@")
repeats=1 previous=
for word in "$@"; do
  if [[ $previous == --repeat || $word == --repeat=* ]]; then repeats=${word#--repeat=}; fi
  previous=$word
done
if [[ $repeats != 1 ]]; then
  echo "covey: --repeat times whole runs, so this job saves no checkpoint and must fit its time limit" >&2
  command=(sh -c 'trap "" USR1; exec "$@"' sh covey run "$deck" "$@")
  checkpoint=
fi

# Ranks join through the plugin that SLURM_MPI_TYPE names, or else the site's default. If there is none, try PMIx.
if [[ -z ${SLURM_MPI_TYPE:-} && $(scontrol show config) =~ MpiDefault\ +=\ (none|\(null\)) ]]; then
  if [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then export SLURM_MPI_TYPE=pmix; fi
fi
# Some releases of Slurm 23.02 do not set SLURM_NTASKS for --ntasks-per-node.
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}
cores=${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE * SLURM_JOB_NUM_NODES / tasks))}
if [[ -n ${SLURM_CPUS_PER_TASK:-} ]]; then export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$cores}; fi
# If covey aborts its ranks it leaves its status here, since srun may report only that they were killed.
export COVEY_ABORT_FILE=$PWD/.covey-abort-$job
: >"$COVEY_ABORT_FILE"
# Ranks end together unless one dies, and the rest would wait for that one for ever. --kill-on-bad-exit would also
# kill ranks that are about to exit with 2 or 75, and srun could then give their signal in place of that status.
srun --ntasks="$tasks" --cpus-per-task="$cores" --kill-on-bad-exit=0 --wait=3 "${command[@]}" &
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
if read -r abort_status <"$COVEY_ABORT_FILE"; then status=$abort_status; fi
rm -f "$COVEY_ABORT_FILE"

# SLURM_RESTART_COUNT also counts the requeues at the time limit, so a file carries the count of deaths in a row.
most_retries=3
retries_file=.covey-retries-$job
retries=$(cat "$retries_file" 2>/dev/null || echo 0)
rm -f "$retries_file"

if ((status == 0)) && [[ -n $checkpoint ]]; then rm -rf -- "$checkpoint"; fi
# With 1 or 2, covey has said what is wrong, and would say it again. With 126 or 127, it could not be started.
if "$cancelled" || [[ $status =~ ^(0|1|2|126|127)$ ]]; then exit "$status"; fi

died="covey: a rank died, and srun gave status $status"
if ((status == 75)); then
  # covey gives 75 only after progress, so the job cannot come back for ever.
  scontrol requeue "$job"
elif [[ -z $checkpoint ]]; then
  echo "$died; there is no checkpoint to resume" >&2
elif ((retries < most_retries)) && echo $((retries + 1)) >"$retries_file"; then
  echo "$died; the job requeues from its checkpoint (retry $((retries + 1)) of $most_retries)" >&2
  scontrol requeue "$job" || rm -f "$retries_file"
else
  echo "$died; giving up after $retries retries. A new job with the same arguments resumes the checkpoint" >&2
fi
exit "$status"
