name: hypre
description: Multigrid solvers and preconditioners for sparse linear systems, on the GPU through HIP
homepage: https://github.com/hypre-space/hypre
license: Apache-2.0 OR MIT
category: misc
gpu_code: options.hip
cpu_seconds: 1500
memory_per_job: 2G
versions:
  2.32.0:
    # Its kernels take a wavefront to be 64 wide, and a Radeon's is 32.
    when: not options.hip or rocm < 7 and not gfx has gfx1*
    source:
      url: https://github.com/hypre-space/hypre/archive/v2.32.0.tar.gz
      sha256: 2277b6f01de4a7d0b01cfe12615255d9640eaa02268565a7ce1a769beab25fa1
    distro:
      when: os == debian
      apt: hypre
      suite: trixie
      sha256: 2277b6f01de4a7d0b01cfe12615255d9640eaa02268565a7ce1a769beab25fa1
    proof: {upstream: rehearsed, distro: built}
  3.1.0:
    source:
      url: https://github.com/hypre-space/hypre/archive/v3.1.0.tar.gz
      sha256: a6879ae9375d95c26afd97141d61e7a8092807333bf40cd180b385aed7351b2d
    proof: {upstream: rehearsed}
built_on: {2.32.0: [5.2.3 without HIP, 6.4.3]}
options:
  hip: {default: true, help: Solve on the GPU. Its programs then need one}
  unified_memory: {default: false, help: 'With hip, use managed memory, which some solvers need on the GPU'}
requires:
  - that: not (options.hip and gfx has gfx9* and gfx has gfx1*)
    message: a build has one wavefront size, so it cannot serve Instinct and Radeon GPUs together
depends:
  - mpi
  - {name: rocm, components: [rocblas, rocprim, rocrand, rocsolver, rocsparse, rocthrust], when: options.hip}
build_depends:
  - c
  - cxx
  - {name: cmake, when: version >= 3 and not host.cmake >= 3.21}
build:
  # CMake has no HIP in this version.
  - when: version < 3
    dir: src
    autotools:
      args:
        - CC={{ deps.mpi.cc }}
        - CXX={{ deps.mpi.cxx }}
        - --enable-shared
        # It would serve only the tests. The Fortran interface is written in C.
        - --disable-fortran
        # It defines `bool`, which is a keyword in C23, the default language of GCC 15.
        - {value: --with-extra-CFLAGS=-std=gnu17, when: gcc >= 15}
        - {value: --with-hip, when: options.hip}
        - {value: "--with-gpu-arch={{ gfx.space }}", when: options.hip}
        - {value: "--with-extra-CUFLAGS=-I{{ deps.mpi.prefix }}/include", when: options.hip}
        - {value: --enable-rocblas, when: options.hip}
        - {value: --enable-rocsolver, when: options.hip}
        - {value: --enable-gpu-aware-mpi, when: options.hip}
        - {value: --enable-unified-memory, when: options.hip and options.unified_memory}
  - when: version >= 3
    dir: src
    cmake:
      args:
        - -DCMAKE_C_COMPILER={{ deps.mpi.cc }}
        - -DCMAKE_CXX_COMPILER={{ deps.mpi.cxx }}
        - -DCMAKE_CXX_STANDARD=17
        - -DBUILD_SHARED_LIBS=ON
        - -DHYPRE_ENABLE_MPI=ON
        - -DHYPRE_ENABLE_UMPIRE=OFF
        - {value: -DHYPRE_ENABLE_HIP=ON, when: options.hip}
        - {value: "-DCMAKE_HIP_COMPILER={{ deps.rocm.prefix }}/llvm/bin/clang++", when: options.hip}
        - {value: "-DCMAKE_HIP_ARCHITECTURES={{ gfx.semicolon }}", when: options.hip}
        # Left alone, it asks the build machine's GPU.
        - value: -DHYPRE_WARP_SIZE={% if "gfx9" in gfx.first %}64{% else %}32{% endif %}
          when: options.hip
        - {value: -DHYPRE_ENABLE_GPU_AWARE_MPI=ON, when: options.hip}
        - {value: -DHYPRE_ENABLE_UNIFIED_MEMORY=ON, when: options.hip and options.unified_memory}
checks:
  - name: it is this version, with MPI
    run: |
      test -e "$PREFIX/lib/libHYPRE.so"
      grep -F 'HYPRE_RELEASE_VERSION "{{ version }}"' "$PREFIX/include/HYPRE_config.h"
      if grep '^#define HYPRE_SEQUENTIAL' "$PREFIX/include/HYPRE_config.h"; then exit 1; fi
  - name: it has HIP
    when: options.hip
    run: grep -w '^#define HYPRE_USING_HIP' "$PREFIX/include/HYPRE_config.h"
  - name: it solves a system on the GPU
    when: options.hip
    gpu: true
    files: [hypre-solve.c]
    compile: >-
      {{ deps.mpi.cc }} -D__HIP_PLATFORM_AMD__ hypre-solve.c -o solve
      -L"$PREFIX/lib" -lHYPRE -L"$ROCM_PATH/lib" -lamdhip64 -Wl,--allow-shlib-undefined
    run: UCX_TLS=self,sm,rocm timeout 300 ./solve
    expect: the GPU found the right solution
module:
  env:
    HYPRE_PATH: "{{ prefix }}"
    HYPRE_ROOT: "{{ prefix }}"
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
