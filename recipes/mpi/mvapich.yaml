# This is the open-source MVAPICH. MVAPICH-Plus is available only as binaries for specific ROCm, GCC and RHEL releases.
name: mvapich
description: GPU-aware MVAPICH, built with HIP and UCX
homepage: https://mvapich.cse.ohio-state.edu
license: BSD-3-Clause AND mpich2
category: ROCmPlus-MPI
provides: [mpi]
gpu_code: true
cpu_seconds: 7000
memory_per_job: 2G
versions:
  4.1:
    source:
      url: https://mvapich.cse.ohio-state.edu/download/mvapich/mv2/mvapich-4.1.tar.gz
      sha256: 25a53d3725b669e2c648158fb7c9fc5b1388953f3a2f949748586c447d0e43ee
    proof: {upstream: rehearsed}
options:
  fortran: {default: true, help: Build the Fortran bindings}
depends: [rocm, ucx]
build_depends:
  - c
  - cxx
  - {name: fortran, when: options.fortran}
os_packages:
  - {name: [bison, perl, python3]}
  - {apt: pkg-config, dnf: pkgconf-pkg-config, zypper: pkg-config}
exports:
  launcher: mpirun
  cc: "{{ prefix }}/bin/mpicc"
  cxx: "{{ prefix }}/bin/mpicxx"
  fc: {value: "{{ prefix }}/bin/mpifort", when: options.fortran}
env:
  # The compiler's module sets F90, and configure fails if it is not empty.
  F90: ""
build:
  - autotools:
      args:
        - --with-device=ch4:ucx
        - --with-ucx={{ deps.ucx.prefix }}
        - --with-hip={{ deps.rocm.prefix }}
        - --with-hip-sm={{ gfx.comma }}
        - --without-cuda
        - --without-ze
        - --with-pm=hydra
        - --enable-romio
        - --enable-shared
        - --disable-static
        - --disable-dependency-tracking
        - {value: --enable-fortran=all, when: options.fortran}
        - {value: --disable-fortran, when: not options.fortran}
checks:
  - name: the library links to this ROCm and UCX
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libmpi.so"
    expect: ["=> {{ deps.rocm.prefix }}/lib/libamdhip64.so", "=> {{ deps.ucx.prefix }}/lib/libucp.so"]
  - name: two ranks talk
    files: [mpi-sum.c]
    run: |
      mpicc mpi-sum.c -o sum
      MPIR_CVAR_ENABLE_GPU=0 UCX_TLS=self,sm timeout 120 mpiexec -n 2 ./sum
    expect: "ranks: 2"
  - name: the Fortran module compiles
    when: options.fortran
    run: |
      printf 'use mpi\ninteger e\ncall MPI_Init(e)\ncall MPI_Finalize(e)\nend\n' >hello.f90
      mpifort hello.f90 -o hello
  # The strided datatype is packed by MVAPICH's own kernels.
  - name: two ranks exchange device buffers
    gpu: true
    files: [mpi-exchange.c]
    compile: |
      # An adopted ROCm need not have the headers.
      if [ -e "$ROCM_PATH/include/hip/hip_runtime_api.h" ]; then
        mpicc -D__HIP_PLATFORM_AMD__ mpi-exchange.c -o exchange -L"$ROCM_PATH/lib" -lamdhip64 \
          -Wl,--allow-shlib-undefined
      fi
    run: timeout 120 mpiexec -n 2 ./exchange strided reduce
    expect: both ranks received the right device buffers
module:
  family: MPI
  env:
    MV2_PATH: "{{ prefix }}"
    MPI_PATH: "{{ prefix }}"
    MPICC: "{{ exports.cc }}"
    MPICXX: "{{ exports.cxx }}"
    MPIFORT: {value: "{{ exports.fc }}", when: options.fortran}
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
