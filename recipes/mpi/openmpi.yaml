name: openmpi
description: GPU-aware Open MPI, built with UCX and ROCm
homepage: https://www.open-mpi.org
license: BSD-3-Clause-Open-MPI
category: ROCmPlus-MPI
provides: [mpi]
cpu_seconds: 700
versions:
  5.0.7:
    source:
      url: https://download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.7.tar.bz2
      sha256: 119f2009936a403334d0df3c0d74d5595a32d99497f9b1d41e90019fee2fc2dd
    distro:
      when: os == debian
      apt: openmpi
      suite: trixie
      sha256: 97f10c04e9b9a1771db3fd005009e4c07afa3ce739f940e41eb0fc7397cb9473
    proof: {upstream: rehearsed, distro: built}
  5.0.10:
    preferred: rocm >= 7
    source:
      url: https://download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.10.tar.bz2
      sha256: 0acecc4fc218e5debdbcb8a41d182c6b0f1d29393015ed763b2a91d5d7374cc6
    proof: {upstream: rehearsed}
built_on: {5.0.7: [5.2.3, 6.4.3]}
options:
  fortran: {default: true, help: Build the Fortran bindings}
  ucc: {default: true, help: 'Use UCC for collectives on GPU memory. Ignored with --sources distro'}
  xpmem: {default: false, help: 'Use the XPMEM kernel module for shared memory, in both Open MPI and UCX'}
  libfabric: {default: false, help: "Also build the transports that use the system's libfabric"}
  slurm: {default: true, help: "Let mpirun take its nodes from a Slurm job and start ranks with srun"}
  pmix:
    default: separate
    help: >-
      `separate` (the bundled one, as the package openmpi-pmix), `internal` (the bundled one, in Open MPI's prefix),
      `external` (the distribution's) or the prefix of a PMIx of 4.2.4 or later
requires:
  - that: >-
      not (options.pmix == external and (os == debian and os.version <= 12 or os == ubuntu and os.version < 24.04
      or os.family == rhel and os.version <= 9 or os.family == suse and os.version <= 15))
    message: this distribution's PMIx is older than the 4.2.4 that mpirun needs; give pmix the prefix of a newer one
depends:
  - rocm
  - {name: ucx, when: not options.xpmem}
  - {name: ucx, options: {xpmem: true}, when: options.xpmem}
  - {name: xpmem, when: options.xpmem}
  - {name: ucc, when: options.ucc and sources != distro}
  - {name: openmpi-pmix, version: 5.0.7, when: options.pmix == separate and version <= 5.0.7}
  - {name: openmpi-pmix, version: 5.0.10, when: options.pmix == separate and version > 5.0.7}
build_depends:
  - c
  - cxx
  - {name: fortran, when: options.fortran}
os_packages:
  - {name: [perl, python3]}
  - {apt: [zlib1g-dev, pkg-config], dnf: [zlib-devel, pkgconf-pkg-config], zypper: [zlib-devel, pkg-config]}
  - {apt: libfabric-dev, name: libfabric-devel, when: options.libfabric}
  - {apt: libpmix-dev, name: pmix-devel, when: options.pmix == external}
  - apt: [libhwloc-dev, libevent-dev]
    name: [hwloc-devel, libevent-devel]
    when: &host_pmix options.pmix != internal and options.pmix != separate
exports:
  launcher: mpirun
  cc: "{{ prefix }}/bin/mpicc"
  cxx: "{{ prefix }}/bin/mpicxx"
  fc: {value: "{{ prefix }}/bin/mpifort", when: options.fortran}
env:
  # Without this rpath, the system's PMIx would be loaded instead of the one that the pmix option names.
  LDFLAGS:
    when: options.pmix != internal and options.pmix != separate and options.pmix != external and options.pmix != "/usr"
    value: -Wl,-rpath,{{ options.pmix }}/lib -Wl,-rpath,{{ options.pmix }}/lib64
build:
  # GCC 16 reaches its inlining limit here, which is an error for a function marked always_inline.
  - name: let GCC choose whether to inline mca_part_persist_start
    when: gcc >= 16
    run: sed -i -z 's/__opal_attribute_always_inline__ \(static inline int\nmca_part_persist_start\)/\1/' ompi/mca/part/persist/part_persist.h
  - name: make configure work in dash, and keep each build's own text out of common headers
    when: version == 5.0.7
    run: |
      edit() { sed -f - "$1" >fixed; touch -r "$1" fixed; install -p fixed "$1"; }
      # Only Bash accepts this form of redirection, or `+=`.
      for script in configure 3rd-party/prrte/configure; do
        edit $script <<'END'
      s,1>&/dev/null,>/dev/null,
      s/^\( *\)\(CPPFLAGS\|LDFLAGS\|LIBS\)+="/\1\2="$\2/
      END
      done
      # configure pauses after its warning that F77 is ignored.
      edit configure <<<'/^ *sleep 5$/d'
      # These macros contain the prefix or the date. In a common header, they would make a compiler cache preprocess
      # every file again.
      romio=ompi/mca/io/romio341/src prte_info=src/tools/prte_info
      edit configure <<<"/#define MCA_io_romio341_COMPLETE_CONFIGURE_FLAGS/s,>>confdefs.h,>$romio/flags.h,"
      edit 3rd-party/prrte/configure <<<"/#define PRTE_CONFIGURE_\(CLI\|DATE\)/s,confdefs.h,$prte_info/flags.h,"
      sed -i '1i #include "flags.h"' $romio/io_romio341_component.c 3rd-party/prrte/$prte_info/param.c
  - autotools:
      args:
        - --with-rocm={{ deps.rocm.prefix }}
        - --with-ucx={{ deps.ucx.prefix }}
        - {value: "--with-ucc={{ deps.ucc.prefix }}", when: deps.ucc}
        - {value: --without-ucc, when: not deps.ucc}
        - {value: "--with-xpmem={{ deps.xpmem.prefix }}", when: options.xpmem}
        - {value: --without-xpmem, when: not options.xpmem}
        - {value: --with-ofi, when: options.libfabric}
        - {value: --without-ofi, when: not options.libfabric}
        - {value: --with-slurm, when: options.slurm}
        - {value: --without-slurm, when: not options.slurm}
        - {value: "--with-pmix={{ options.pmix }}", when: options.pmix != separate}
        - {value: "--with-pmix={{ deps.openmpi_pmix.prefix }}", when: options.pmix == separate}
        - --with-prrte=internal
        # Despite --with-prrte=internal, configure prefers a PRRTE on the host unless it cannot find this header.
        - ac_cv_header_prte_h=no
        # Open MPI and PMIx must share one hwloc and one libevent.
        - {value: --with-hwloc=internal, when: options.pmix == internal}
        - {value: --with-libevent=internal, when: options.pmix == internal}
        - {value: "--with-hwloc={{ deps.openmpi_pmix.prefix }}", when: options.pmix == separate}
        - {value: "--with-libevent={{ deps.openmpi_pmix.prefix }}", when: options.pmix == separate}
        - {value: --with-hwloc=external, when: *host_pmix}
        - {value: --with-libevent=external, when: *host_pmix}
        - --without-cuda
        - --enable-mca-no-build=btl-uct
        - --disable-sphinx
        - --disable-oshmem
        - --disable-dependency-tracking
        - {value: --enable-mpi-fortran, when: options.fortran}
        - {value: --disable-mpi-fortran, when: not options.fortran}
    # ROMIO's configure does not get the argument.
    env: {enable_dependency_tracking: "no"}
  # By default, Open MPI selects UCX only on InfiniBand, but GPU buffers need UCX on every network.
  - name: make UCX the default
    run: |
      cat >>"$PREFIX/etc/openmpi-mca-params.conf" <<END
      pml = ucx
      osc = ucx
      opal_common_ucx_tls = any
      opal_common_ucx_devices = any
      END
  - name: turn UCC on
    when: deps.ucc
    run: printf '%s\n' 'coll_ucc_enable = 1' 'coll_ucc_priority = 100' >>"$PREFIX/etc/openmpi-mca-params.conf"
tuning:
  - {value: dash, when: version == 5.0.7}
  - compile_ahead
  - parallel_install
# The checks of atomics and of C11 are missing on purpose. With their results cached, configure omits -mcx16 and leaves
# some macros empty.
configure_cache:
  - when: version == 5.0.7
    value: >-
      ac_cv_alignof_* ac_cv_c_* ac_cv_func_* ac_cv_have_decl_* ac_cv_header_* ac_cv_lib_* ac_cv_member_* ac_cv_search_*
      ac_cv_sizeof_* ac_cv_type_* lt_cv_* ompi_cv_fortran_* pac_cv_func_decl_*
      opal_cv___attribute__* opal_cv_c_align_* opal_cv_c_compiler_vendor opal_cv_compiler_*
      prte_cv___attribute__* prte_cv_c_compiler_vendor prte_cv_compiler_*
checks:
  # Match the whole line, because `rocm` appears elsewhere in the output even if the plug-in cannot load.
  - name: the ROCm accelerator and UCX load
    run: env -u LD_LIBRARY_PATH ompi_info
    expect: ["MCA accelerator: rocm", "MCA pml: ucx"]
  - name: UCC loads and is turned on
    when: deps.ucc
    run: env -u LD_LIBRARY_PATH ompi_info --parsable --level 9 --param coll ucc
    expect: "coll_ucc_enable:value:1"
  - name: XPMEM is built
    when: options.xpmem
    run: env -u LD_LIBRARY_PATH ompi_info
    expect: "MCA smsc: xpmem"
  - name: libfabric is built
    when: options.libfabric
    run: env -u LD_LIBRARY_PATH ompi_info
    expect: ["MCA mtl: ofi", "MCA btl: ofi"]
  - name: it has its own launcher
    run: test -x "$PREFIX/bin/prterun"
  - name: mpirun knows Slurm
    when: options.slurm
    run: prte_info
    expect: ["MCA ras: slurm", "MCA plm: slurm"]
  - name: it uses the libraries of openmpi-pmix
    when: options.pmix == separate
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libmpi.so"
    expect:
      - "=> {{ deps.openmpi_pmix.prefix }}/lib/libpmix.so"
      - "=> {{ deps.openmpi_pmix.prefix }}/lib/libhwloc.so"
      - "=> {{ deps.openmpi_pmix.prefix }}/lib/libevent_core"
  - name: it uses the external PMIx
    when: *host_pmix
    run: |
      wanted={{ options.pmix | shell }}
      found=$(env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libmpi.so" | awk '/libpmix/ { print $3 }' | xargs realpath -e)
      if [ "$wanted" = external ]; then
        if [[ $found == /usr/* ]]; then wanted=/usr; else wanted={{ private.prefix }}; fi
      fi
      wanted=$(realpath "$wanted")
      echo "$found"
      [[ $found == "${wanted%/}"/* && $found != "$(realpath "$PREFIX")"/* ]]
  - name: two ranks talk
    files: [mpi-sum.c]
    run: |
      mpicc mpi-sum.c -o sum
      UCX_TLS=self,sm mpirun --allow-run-as-root --oversubscribe --timeout 120 -n 2 ./sum
    expect: "ranks: 2"
  - name: the Fortran module compiles
    when: options.fortran
    run: |
      printf 'use mpi_f08\ncall MPI_Init()\ncall MPI_Finalize()\nend\n' >hello.f90
      mpifort hello.f90 -o hello
  - name: two ranks exchange host buffers
    files: [mpi-exchange.c]
    run: |
      mpicc -DHOST_MEMORY mpi-exchange.c -o exchange
      UCX_TLS=self,sm mpirun --allow-run-as-root --oversubscribe --timeout 120 -n 2 ./exchange
    expect: both ranks received the right host buffers
  - name: two ranks exchange device buffers
    gpu: true
    files: [mpi-exchange.c]
    compile: |
      # An adopted ROCm need not have the headers.
      if [ -e "$ROCM_PATH/include/hip/hip_runtime_api.h" ]; then
        mpicc -D__HIP_PLATFORM_AMD__ mpi-exchange.c -o exchange -L"$ROCM_PATH/lib" -lamdhip64 \
          -Wl,--allow-shlib-undefined
      fi
    # Without UCC, Open MPI reduces with the CPU, which cannot read the memory of every GPU.
    run: mpirun --allow-run-as-root --oversubscribe --timeout 120 -n 2 ./exchange{% if deps.ucc %} reduce{% endif %}
    expect: both ranks received the right device buffers
module:
  suffix:
    - {value: "-ucc{{ deps.ucc.version }}", when: deps.ucc}
    - -ucx{{ deps.ucx.version }}
    - {value: "-xpmem-{{ deps.xpmem.version }}", when: options.xpmem}
  family: MPI
  env:
    MPI_PATH: "{{ prefix }}"
    MPICC: "{{ exports.cc }}"
    MPICXX: "{{ exports.cxx }}"
    MPIFORT: {value: "{{ exports.fc }}", when: options.fortran}
    MPI_CFLAGS: -I{{ prefix }}/include
    MPI_CXXFLAGS: -I{{ prefix }}/include
    MPI_LDFLAGS: -L{{ prefix }}/lib -lmpi
    MPI_FFLAGS: {value: "-I{{ prefix }}/include -I{{ prefix }}/lib", when: options.fortran}
    MPI_FLDFLAGS:
      when: options.fortran
      value: -L{{ prefix }}/lib -lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh -lmpi
    HSA_ENABLE_IPC_MODE_LEGACY: {value: 1, when: rocm == 7.1.0}
  # Open MPI's daemons on other nodes find a relocated installation through these variables. They break other MPIs, so
  # they are set only after relocation.
  moved_env:
    OPAL_PREFIX: "{{ prefix }}"
    PRTE_PREFIX: "{{ prefix }}"
    PMIX_PREFIX: {value: "{{ prefix }}", when: options.pmix == internal}
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
