name: mpich
description: GPU-aware MPICH, built with HIP, over UCX or libfabric
homepage: https://www.mpich.org
license: mpich2
category: ROCmPlus-MPI
provides: [mpi]
gpu_code: options.hip
cpu_seconds: 1500
versions:
  4.2.1:
    source:
      url: https://www.mpich.org/static/downloads/4.2.1/mpich-4.2.1.tar.gz
      sha256: 23331b2299f287c3419727edc2df8922d7e7abbb9fd0ac74e03b9966f9ad42d7
    distro:
      when: os == debian
      apt: mpich
      suite: trixie
      sha256: 336c6609d6f9f5b6a668d9d8654f26eb381552de08ff853f41e6af27f5a99b9f
    proof: {distro: built}
built_on: {4.2.1: [5.2.3 without HIP, 6.4.3 with device=ofi and nesting=0]}
options:
  fortran: {default: true, help: Build the Fortran bindings}
  hip: {default: true, help: Accept GPU buffers. This compiles a kernel for each datatype and takes much longer}
  nesting:
    default: "3"
    choices: ["0", "1", "2", "3"]
    help: >-
      With hip, how many levels of a derived datatype one kernel packs. A lower number builds much faster, and a
      deeper datatype is then packed in pieces
  device:
    default: ucx
    choices: [ucx, ofi]
    help: Communicate through UCX or libfabric. With libfabric, GPU buffers reach other nodes through host memory
depends:
  - rocm
  - {name: ucx, when: options.device == ucx}
  - {name: libfabric, when: options.device == ofi}
build_depends:
  - c
  - cxx
  - {name: fortran, when: options.fortran}
os_packages:
  - {name: [perl, python3]}
  - {apt: pkg-config, dnf: pkgconf-pkg-config, zypper: pkg-config}
  - {name: [autoconf, automake, libtool], when: &shallow options.hip and options.nesting != "3"}
exports:
  launcher: mpirun
  cc: "{{ prefix }}/bin/mpicc"
  cxx: "{{ prefix }}/bin/mpicxx"
  fc: {value: "{{ prefix }}/bin/mpifort", when: options.fortran}
env:
  # The compiler's module sets F90, and configure fails if it is not empty.
  F90: ""
  # This release predates GCC 15, which defaults to C23.
  MPICHLIB_CFLAGS: {value: -std=gnu17, when: gcc >= 15}
build:
  - name: use the name that ROCm 6 gave to hipPointerAttribute_t's memoryType
    when: options.hip and rocm >= 6
    run: sed -i 's/\.memoryType\b/.type/' src/mpl/src/gpu/mpl_gpu_hip.c modules/yaksa/src/backend/hip/pup/yaksuri_hipi_get_ptr_attr.c
  # ROCm 5 returned an error for such a pointer. ROCm 6 returns a new type, for which MPICH leaves its own undefined.
  - name: recognize ordinary host memory
    when: options.hip and rocm >= 6
    run: |
      file=src/mpl/src/gpu/mpl_gpu_hip.c
      sed -i '/switch (attr->device_attr.type)/i attr->type = MPL_GPU_POINTER_UNREGISTERED_HOST; attr->device = -1;' $file
      grep -q 'UNREGISTERED_HOST; attr->device' $file
  # MPICH turns its GPU support off if there is no device, but with HIP it fails before it gets that far.
  - name: let MPI_Init succeed on a node without a GPU
    when: options.hip
    run: |
      sed -i '/ret = hipGetDeviceCount(&device_count);/a if (ret == hipErrorNoDevice) { device_count = 0; goto fn_exit; }' \
        src/mpl/src/gpu/mpl_gpu_hip.c
  # MPICH replaces hipFree with a function that locks a mutex again where it should unlock it.
  - name: keep hipFree from deadlocking
    when: options.hip
    run: sed -i '/result = sys_hipFree(dptr);/,/return result;/s/MPL_initlock_lock/MPL_initlock_unlock/' src/mpl/src/gpu/mpl_gpu_hip.c
  # The script compiles each kernel a second time for a static library, which is not built.
  - name: compile each kernel once
    when: options.hip
    run: sed -i 's/^CMD="${@} -o $NPIC_FILEPATH"/CMD="cp $PIC_FILEPATH $NPIC_FILEPATH"/' modules/yaksa/src/backend/hip/hiplt.sh
  - name: generate fewer kernels
    when: *shallow
    dir: modules/yaksa
    run: ./autogen.sh --pup-max-nesting={{ options.nesting }}
  - autotools:
      args:
        - --with-device=ch4:{{ options.device }}
        - {value: "--with-ucx={{ deps.ucx.prefix }}", when: deps.ucx}
        - {value: "--with-libfabric={{ deps.libfabric.prefix }}", when: deps.libfabric}
        - {value: "--with-hip={{ deps.rocm.prefix }}", when: options.hip}
        - {value: "--with-hip-sm={{ gfx.comma }}", when: options.hip}
        - {value: --without-hip, when: not options.hip}
        # Only GPU buffers need the other engine, Yaksa, which is far larger.
        - {value: --with-datatype-engine=dataloop, when: not options.hip}
        - --without-cuda
        - --without-ze
        - --with-hwloc=embedded
        - --with-pm=hydra
        - --enable-romio
        - --enable-shared
        - --disable-static
        - --disable-dependency-tracking
        - {value: --disable-fortran, when: not options.fortran}
checks:
  - name: the library links to this UCX
    when: deps.ucx
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libmpi.so"
    expect: "=> {{ deps.ucx.prefix }}/lib/libucp.so"
  - name: the library links to this libfabric
    when: deps.libfabric
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libmpi.so"
    expect: "=> {{ deps.libfabric.prefix }}/lib/libfabric.so"
  - name: the library links to HIP
    when: options.hip
    run: readelf -d "$PREFIX/lib/libmpi.so"
    expect: libamdhip64.so
  - name: two ranks talk
    files: [mpi-sum.c]
    run: |
      mpicc mpi-sum.c -o sum
      MPIR_CVAR_ENABLE_GPU=0 UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo \
        timeout 120 mpiexec -launcher fork -hosts localhost -n 2 ./sum
    expect: "ranks: 2"
  - name: its replacement for hipFree returns
    when: options.hip
    run: |
      printf '#include <stdio.h>\nint hipFree(void *);\nint main(void) { hipFree(0); hipFree(0); puts("freed"); }\n' >free.c
      mpicc free.c -o free
      timeout 120 ./free
    expect: freed
  # configure omits mpi_f08 if the compiler lacks assumed-rank arrays, so this checks the older module.
  - name: the Fortran module compiles
    when: options.fortran
    run: |
      printf 'use mpi\ninteger e\ncall MPI_Init(e)\ncall MPI_Finalize(e)\nend\n' >hello.f90
      mpifort hello.f90 -o hello
  - name: two ranks exchange device buffers
    when: options.hip
    gpu: true
    files: [mpi-exchange.c]
    compile: |
      mpicc -D__HIP_PLATFORM_AMD__ mpi-exchange.c -o exchange -L"$ROCM_PATH/lib" -lamdhip64 -Wl,--allow-shlib-undefined
    run: timeout 120 mpiexec -launcher fork -hosts localhost -n 2 ./exchange strided reduce
    expect: both ranks received the right device buffers
module:
  suffix: {value: -ofi, when: options.device == ofi}
  family: MPI
  env:
    MPI_PATH: "{{ prefix }}"
    MPICC: "{{ exports.cc }}"
    MPICXX: "{{ exports.cxx }}"
    MPIFORT: {value: "{{ exports.fc }}", when: options.fortran}
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
