# FFTW and hypre, each with a program whose answer is known.
# shellcheck shell=bash

# Debian's ROCm has none of the libraries that hip=true needs. FFTW's SIMD kernels would triple its build.
install fftw,simd=false hypre,hip=false
proves fftw 3.3.10 distro 5.2.3
proves hypre 2.32.0 distro 5.2.3

with_modules <<'END'
module load rocm fftw hypre

for suffix in f '' l; do
  mpicc -DSTEM=fftw$suffix "$PROGRAMS/transform-mpi.c" -lfftw3${suffix}_mpi -lfftw3$suffix -o transform-mpi
  two_ranks ./transform-mpi | grep 'rows: 4, sum: 64'
done

mpicc "$PROGRAMS/multigrid.c" -lHYPRE -o multigrid
two_ranks ./multigrid | grep -F 'x[50] = 1275.0'
END
