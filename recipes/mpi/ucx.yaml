name: ucx
description: Point-to-point communication, with transports for GPU memory
homepage: https://openucx.org
license: BSD-3-Clause
category: ROCmPlus-MPI
cpu_seconds: 300
versions:
  1.18.0:
    source:
      url: https://github.com/openucx/ucx/releases/download/v1.18.0/ucx-1.18.0.tar.gz
      sha256: fa75070f5fa7442731b4ef5fc9549391e147ed3d859afeb1dad2d4513b39dc33
    proof: {upstream: rehearsed}
  1.19.1:
    preferred: rocm >= 7 or gcc >= 15
    source:
      url: https://github.com/openucx/ucx/releases/download/v1.19.1/ucx-1.19.1.tar.gz
      sha256: dea5d821fce05b6ffe175a74e6e148386dd85791409fc71242f3d1369100fd8a
    proof: {upstream: rehearsed}
  1.13.1:
    distro:
      when: os == debian
      apt: ucx
      suite: bookworm
      sha256: 1a88e09ca1b406c046a469c2ae271d2c330050b5664c0bcd9890e26c6ef09f3c
    proof: {distro: built}
built_on: {1.13.1: [5.2.3, 6.4.3]}
options:
  verbs: {default: true, help: 'Support InfiniBand and RoCE through verbs. Without it, nodes communicate over TCP'}
  xpmem: {default: false, help: Use the XPMEM kernel module for shared memory}
depends:
  - rocm
  - {name: xpmem, when: options.xpmem}
build_depends: [c, cxx]
os_packages:
  - {apt: libnuma-dev, dnf: numactl-devel, zypper: libnuma-devel, when: version < 1.15}
  - {apt: [libibverbs-dev, librdmacm-dev], name: rdma-core-devel, when: options.verbs}
  - {apt: [autoconf, automake, libtool, pkg-config], when: sources == distro}
# Clang and newer GCC versions report new warnings in this source, and GCC 15 defaults to C23. configure also passes
# CFLAGS to the C++ compiler, where Clang rejects a C standard.
env:
  CFLAGS:
    - {value: -Wno-error, when: deps.c.name != gcc}
    - {value: -std=gnu17 -Wno-error, when: version < 1.15 and gcc >= 13 or gcc >= 15}
  CXXFLAGS: {value: -Wno-error, when: deps.cxx.name != gcc or version < 1.15 and gcc >= 13 or gcc >= 15}
build:
  # Debian's tarball has no configure script, and automake needs a directory that Debian renamed.
  - name: generate configure
    when: sources == distro
    run: |
      mv debian.upstream debian
      ./autogen.sh
  - name: include what GCC 13 no longer includes by itself
    when: version < 1.15 and gcc >= 13
    run: |
      sed -i '1i #include <cstdint>' test/apps/sockaddr/sa_util.h
  - autotools:
      script: contrib/configure-release
      args:
        - --with-rocm={{ deps.rocm.prefix }}
        - {value: --with-verbs, when: options.verbs}
        # configure looks for this library only in the given prefix, or in /usr.
        - when: options.verbs
          value: >-
            --with-rdmacm{% if "librdmacm-dev" in private.packages or "rdma-core-devel" in private.packages
            %}={{ private.prefix }}{% endif %}
        - {value: --without-verbs, when: not options.verbs}
        - {value: --without-rdmacm, when: not options.verbs}
        - {value: "--with-xpmem={{ deps.xpmem.prefix }}", when: options.xpmem}
        - {value: --without-xpmem, when: not options.xpmem}
        - --without-bfd
        - --without-fuse3
        - --without-cuda
        - --without-java
        - --without-go
        - --enable-mt
        # Only UCX's benchmark uses OpenMP. It includes omp.h as C, but from GCC 15 that header contains templates.
        - {value: --disable-openmp, when: version < 1.19 and gcc >= 15}
        - --disable-static
        - --disable-dependency-tracking
tuning:
  - {value: dash, when: version == 1.13.1}
  - compile_ahead
  - parallel_install
checks:
  - name: ucx_info runs
    run: ucx_info -v
    expect: "{{ version }}"
  # Without a GPU, `ucx_info -d` lists no ROCm transport, so check the plug-in files instead.
  - name: the ROCm plug-ins link to this ROCm
    run: |
      for plugin in libuct_rocm.so libucm_rocm.so; do
        env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/ucx/$plugin" |
          grep 'libhsa-runtime64.* => {{ deps.rocm.prefix }}\|libhsa-runtime64.* => /lib'
      done
  # configure only warns if it cannot find verbs or XPMEM.
  - name: the verbs plug-ins are built
    when: options.verbs
    run: ldd "$PREFIX/lib/ucx/libuct_ib.so" "$PREFIX/lib/ucx/libuct_rdmacm.so"
    expect: [libibverbs.so.1 => /, librdmacm.so.1 => /]
  - name: the XPMEM plug-in is built
    when: options.xpmem
    run: env -u LD_LIBRARY_PATH ldd "$PREFIX/lib/ucx/libuct_xpmem.so"
    expect: "=> {{ deps.xpmem.prefix }}/lib/libxpmem.so"
  - name: it moves device buffers
    gpu: true
    files: [ucx-loopback.hip]
    compile: |
      # An adopted ROCm need not have the compiler or the headers.
      if [ -e "$ROCM_PATH/bin/hipcc" ] && [ -e "$ROCM_PATH/include/hip/hip_runtime.h" ]; then
        hipcc ucx-loopback.hip -o loopback -L"$PREFIX/lib" -lucp -lucs -Wl,--allow-shlib-undefined
      fi
    run: UCX_TLS=self,sm,rocm timeout 120 ./loopback
    expect: the device buffers arrived
module:
  suffix: {value: "-xpmem-{{ deps.xpmem.version }}", when: options.xpmem}
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
