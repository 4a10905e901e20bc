# The mpi stack on the distribution's ROCm, and then two maths libraries as components of it.
# shellcheck shell=bash
install --rocm distro --gfx gfx942 --stack mpi --yes
proves fftw 3.3.10 distro
proves ucx 1.13.1 distro 6.4.3
proves openmpi-pmix 5.0.7 distro 6.4.3
proves openmpi 5.0.7 distro 6.4.3
proves mpi4py 4.0.3 upstream 6.4.3
install rocblas rocthrust cmake
as_user stackup install --stack mpi rocblas 2>&1 | grep '^0 to build'
as_user stackup info rocm | grep -cE '^  (rocblas +installed|rocsparse +available)' | grep -x 2

in_lmod <<'END'
module load rocm openmpi mpi4py cmake
hipcc "$PROGRAMS/kernel.hip" -o kernel
grep -ao 'amdhsa--gfx[0-9a-z]*' kernel | sort -u | diff - <(echo amdhsa--gfx942)
./kernel | grep 'HIP runtime answered'

cmake -S "$PROGRAMS/libraries" -B build -DCMAKE_HIP_ARCHITECTURES=gfx942 >/dev/null 2>cmake.log || { cat cmake.log && exit 1; }
cmake --build build
ldd build/libraries | grep "librocblas.* => $ROCM_PATH/"
stackup inspect build/libraries | grep gfx942
build/libraries | grep '^rocBLAS 4\.'

mpicc "$PROGRAMS/ranks.c" -o ranks
mpirun --oversubscribe --timeout 120 --mca accelerator_base_verbose 10 -n 2 ./ranks >output 2>&1
grep -c 'component rocm open function successful' output | grep -x 2
grep 'rank 1 received 42' output
mpirun --oversubscribe --timeout 120 -n 2 python3 -c 'from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(21))' 2>&1 | grep -c '^42' | grep -x 2
END
