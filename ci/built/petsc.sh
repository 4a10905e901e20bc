# PETSc, solving a system on two ranks with hypre's preconditioner.
# shellcheck shell=bash

# Debian's ROCm has none of the libraries that hip=true needs. The other options shorten the builds.
install openblas,cpu=nehalem petsc,hip=false,fortran=false,debug=true
proves petsc 3.22.5 distro 5.2.3

with_modules <<'END'
module load rocm petsc

mpicc "$PROGRAMS/krylov.c" $(pkg-config --cflags --libs petsc) -o krylov
two_ranks ./krylov -pc_type hypre -ksp_rtol 1e-10 | grep 'largest: 1275.0'
END
