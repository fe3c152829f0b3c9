#!/bin/sh
# One run as a SLURM job, with footfall installed in the virtual environment /opt/footfall.
# In the folder that holds footfall.toml:
#
#   sbatch footfall.sbatch [FILE...]
#
# Two cores and 8 GB are enough for 100,000 series.
#SBATCH --job-name=footfall
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=1:00:00

# A node may have no home folder, and the install may be read-only.
export NUMBA_CACHE_DIR="$PWD/.footfall/numba"
exec /opt/footfall/bin/footfall run "$@"
