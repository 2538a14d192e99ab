#!/bin/bash
# One table, divided among the tasks of a Slurm array. From the checkout, on the login node:
#
#   make install TORCH_BUILD=cu130          # or cu126, as docs/install.md says
#   .venv/bin/fedshift table fedpte-1 --budget smoke   # fetches its data and weights
#   sbatch examples/slurm_array.sh fedpte-1            # any flags of `fedshift table` may follow
#
# Submit it again if it ran out of time, and it goes on. When all tasks have ended:
#
#   .venv/bin/fedshift table fedpte-1 --budget paper --device cuda --no-train
#
#SBATCH --job-name=fedshift
#SBATCH --array=0-7
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=12:00:00
set -euo pipefail

: "${1:?Name a table: sbatch examples/slurm_array.sh fedpte-1}"
: "${SLURM_ARRAY_TASK_ID:?Submit this with sbatch}"
# To repeat some tasks of an array, give its size: SHARDS=8 sbatch --array=3,5 ...
shards="${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"

# With exec, Slurm's signal at the time limit reaches fedshift, which stops cleanly.
exec "${FEDSHIFT:-.venv/bin/fedshift}" table --budget paper --device cuda \
    --shard "$SLURM_ARRAY_TASK_ID/$shards" "$@"
