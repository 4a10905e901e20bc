# UCX, Open MPI and each mpi4py, with two ranks started by mpirun and by Slurm.
# shellcheck shell=bash disable=SC2154 # ci/catalogue.sh sets $stackup, $site and $work.

install openmpi mpi4py@4.0.1 mpi4py@4.0.3 mpi4py@4.1.0 slurm
proves ucx 1.13.1 distro 5.2.3
proves openmpi-pmix 5.0.7 distro 5.2.3
proves openmpi 5.0.7 distro 5.2.3
proves mpi4py-c 4.0.3 upstream
proves mpi4py-c 4.1.0 upstream
proves mpi4py 4.0.1 upstream 5.2.3
proves mpi4py 4.0.3 upstream 5.2.3
proves mpi4py 4.1.0 upstream 5.2.3

with_modules <<'END'
module load rocm openmpi slurm
# The verbose output shows which transport Open MPI selected.
export OMPI_MCA_pml_base_verbose=10
two_ranks() {
  timeout 300 "$@" >output 2>&1 || { cat output && false; }
  grep 'select: component ucx selected' output
  grep 'rank 1 received 42' output
}
mpirun=(mpirun --allow-run-as-root --oversubscribe -n 2)
mpicc "$PROGRAMS/ranks.c" -o ranks
two_ranks "${mpirun[@]}" ./ranks

cat >ranks.py <<'PYTHON'
import sys
import mpi4py
from mpi4py import MPI
assert mpi4py.__version__ == sys.argv[1]
world = MPI.COMM_WORLD
if world.rank == 0:
    world.send(42, dest=1)
else:
    print("rank 1 received %d" % world.recv(source=0))
PYTHON
for version in 4.0.1 4.0.3 4.1.0; do
  module load mpi4py/$version
  two_ranks "${mpirun[@]}" python3 ranks.py $version
done

trap 'slurm-local stop mpi-cluster' EXIT
variables=$(SLURM_LOCAL_PORT=26819 slurm-local start mpi-cluster)
eval "$variables"
two_ranks srun --mpi=pmix --overcommit -n 2 ./ranks
if grep -i 'not found\|PMIX ERROR' output; then exit 1; fi
two_ranks salloc --overcommit -n 2 "${mpirun[@]}" ./ranks
END

for package in rocm ucx openmpi-pmix openmpi; do asks_for_a_gpu $package; done
