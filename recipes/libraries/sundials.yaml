name: sundials
description: Integrators for differential equations and nonlinear solvers, with MPI and with vectors on the GPU
homepage: https://computing.llnl.gov/projects/sundials
license: BSD-3-Clause
category: misc
gpu_code: options.hip
cpu_seconds: 200
versions:
  7.1.1:
    source:
      git: https://github.com/LLNL/sundials.git
      commit: c28eaa3764a03705d61decb6025b409360e9d53f
    distro:
      when: os == debian
      apt: sundials
      suite: trixie
      sha256: 8ed409272af77e958d0ac02fd72199d8643063faf2aa61811e5c615d7db5cf8e
    proof: {distro: built}
  7.6.0:
    preferred: rocm >= 7
    source:
      git: https://github.com/LLNL/sundials.git
      commit: ddf5daba8397ea89287a0fec6f1b3bc3fe6c548b
built_on: {7.1.1: 6.4.3}
options:
  hip: {default: true, help: Build the vector for the GPU}
  int64: {default: false, help: 'Use 64-bit indices. The LAPACK solvers need 32-bit ones, so they are left out'}
requires:
  - that: not options.hip or not gfx has gfx1*
    message: its reductions take a wavefront to be 64 wide, and a Radeon's is 32; use hip=false
depends:
  - mpi
  - {name: blas-lapack, when: not options.int64}
  - {name: rocm, when: options.hip}
build_depends:
  - c
  - {name: cmake, when: not host.cmake >= 3.18}
build:
  - cmake:
      args:
        - -DBUILD_SHARED_LIBS=ON
        - -DBUILD_STATIC_LIBS=OFF
        - -DEXAMPLES_ENABLE_C=OFF
        - -DEXAMPLES_ENABLE_CXX=OFF
        - -DEXAMPLES_INSTALL=OFF
        - -DENABLE_MPI=ON
        - -DMPI_C_COMPILER={{ deps.mpi.cc }}
        - {value: -DSUNDIALS_INDEX_SIZE=64, when: options.int64}
        - {value: -DSUNDIALS_INDEX_SIZE=32, when: not options.int64}
        - {value: -DENABLE_LAPACK=ON, when: not options.int64}
        - {value: -DBLA_VENDOR=OpenBLAS, when: not options.int64}
        # Without these, it needs a Fortran compiler to find out how LAPACK's names are spelt.
        - {value: -DSUNDIALS_LAPACK_CASE=lower, when: not options.int64}
        - {value: -DSUNDIALS_LAPACK_UNDERSCORES=one, when: not options.int64}
        - {value: -DENABLE_HIP=ON, when: options.hip}
        - {value: "-DCMAKE_CXX_COMPILER={{ deps.rocm.prefix }}/bin/hipcc", when: options.hip}
        - {value: "-DMPI_CXX_COMPILER={{ deps.mpi.cxx }}", when: options.hip}
        # The default is /opt/rocm/hip, which may belong to another ROCm.
        - {value: "-DHIP_PATH={{ deps.rocm.prefix }}", when: options.hip}
        - {value: "-DAMDGPU_TARGETS={{ gfx.semicolon }}", when: options.hip}
        - {value: "-DGPU_TARGETS={{ gfx.semicolon }}", when: options.hip}
checks:
  - name: two ranks integrate an equation
    files: [sundials-decay.cpp]
    compile: >-
      {{ deps.mpi.cxx }} sundials-decay.cpp -o decay
      -lsundials_cvode -lsundials_nvecmpiplusx -lsundials_nvecserial -lsundials_core
    run: &decay |
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_TLS=self,sm OPENBLAS_NUM_THREADS=1
      export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe MPIR_CVAR_ENABLE_GPU=0
      timeout 300 {{ deps.mpi.launcher | default(value="mpirun") }} -n 2 ./decay
    expect: "ranks: 2, sum: 750.000"
  - name: it has the LAPACK solvers
    when: not options.int64
    run: ldd "$PREFIX/lib/libsundials_sunlinsollapackdense.so"
    expect: libopenblas
  - name: two ranks integrate an equation on the GPU
    when: options.hip
    gpu: true
    files: [sundials-decay.cpp]
    compile: >-
      {{ deps.mpi.cxx }} -DON_GPU -D__HIP_PLATFORM_AMD__ sundials-decay.cpp -o decay
      -lsundials_cvode -lsundials_nvecmpiplusx -lsundials_nvechip -lsundials_core
      -L"$ROCM_PATH/lib" -lamdhip64 -Wl,--allow-shlib-undefined
    run: *decay
    expect: "ranks: 2, sum: 750.000"
module:
  env:
    SUNDIALS_PATH: "{{ prefix }}"
    SUNDIALS_ROOT: "{{ prefix }}"
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
