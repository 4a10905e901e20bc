# As a package of their own, these libraries build beside UCX, and stay when Open MPI is rebuilt. Each gets the
# arguments that Open MPI's configure would pass to it.
name: openmpi-pmix
description: The PMIx that Open MPI bundles, with the hwloc and libevent that both share
homepage: https://www.open-mpi.org
license: BSD-3-Clause-Open-MPI AND BSD-3-Clause
category: ROCmPlus-MPI
cpu_seconds: 200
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
depends: [rocm]
build_depends: [c, cxx]
os_packages:
  - {name: [perl, python3]}
  - {apt: [zlib1g-dev, pkg-config], dnf: [zlib-devel, pkgconf-pkg-config], zypper: [zlib-devel, pkg-config]}
build:
  - name: unpack libevent and hwloc
    dir: 3rd-party
    run: |
      for name in libevent hwloc; do
        mkdir -p $name
        tar -xf $name-*.tar.gz -C $name --strip-components=1 --no-same-owner
      done
  # Only Bash accepts this form of redirection.
  - name: make configure work in dash
    when: version == 5.0.7
    dir: 3rd-party/openpmix
    run: |
      sed 's,1>&/dev/null,>/dev/null,' configure >fixed
      touch -r configure fixed
      install -p fixed configure
  - name: libevent
    dir: 3rd-party/libevent
    autotools:
      - --enable-thread-support
      - --disable-openssl
      - --disable-gcc-warnings
      - --disable-libevent-regress
      - --disable-samples
      - --disable-dependency-tracking
  - name: hwloc
    dir: 3rd-party/hwloc
    autotools:
      - --enable-plugins
      - --with-rocm={{ deps.rocm.prefix }}
      - --without-cuda
      - --disable-dependency-tracking
  - name: PMIx
    dir: 3rd-party/openpmix
    autotools:
      - --with-libevent={{ prefix }}
      - --with-hwloc={{ prefix }}
      - --without-tests-examples
      - --enable-pmix-binaries
      - --disable-visibility
      - --disable-devel-check
      - --disable-sphinx
      - --disable-dependency-tracking
tuning:
  - {value: dash, when: version == 5.0.7}
  - compile_ahead
  - parallel_install
checks:
  - name: PMIx links to this hwloc and libevent
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/libpmix.so"
    expect: ["=> {{ prefix }}/lib/libhwloc.so", "=> {{ prefix }}/lib/libevent_core"]
  - name: PMIx can compress its data
    run: env -u LD_LIBRARY_PATH pmix_info
    expect: "MCA pcompress: zlib"
  # The ROCm SMI back end is built only if that component of ROCm is installed.
  - name: hwloc reports each GPU that HIP finds
    gpu: true
    files: [hwloc-gpus.c]
    compile: |
      # An adopted ROCm need not have HIP's headers.
      if [ -e "$ROCM_PATH/include/hip/hip_runtime_api.h" ]; then
        cc -D__HIP_PLATFORM_AMD__ -DPCI_ONLY hwloc-gpus.c -o gpus -lhwloc -L"$ROCM_PATH/lib" -lamdhip64 \
          -Wl,--allow-shlib-undefined
      fi
    run: ./gpus
    expect: hwloc reports every GPU
module:
  # PMIx finds its plug-ins and help files through this variable. It would mislead any other PMIx, so it is set only
  # after relocation.
  moved_env:
    PMIX_PREFIX: "{{ prefix }}"
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
