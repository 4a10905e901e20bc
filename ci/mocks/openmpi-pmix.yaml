options_source: Open MPI 5.0.7, the configure scripts in 3rd-party
cases:
  - tests_version: 5.0.7
    calls: ["configure .*--enable-plugins --with-rocm=/", "configure .*--with-libevent=/.* --with-hwloc=/"]
    without: [--with-libevent=, --with-hwloc=]
    use: module load rocm openmpi-pmix; pmix_info
  - tests_version: 5.0.10
    rocm: 7.2.0
installed: |
  for name in libpmix.so.2 libhwloc.so.15 libevent_core-2.1.so.7; do library lib/$name; done
sources:
  openmpi-.*tar:
    setup_script: |
      cd 3rd-party
      for name in libevent-2.1.12-stable-ompi hwloc-2.7.1; do
        tar -czf $name.tar.gz $name
        rm -r $name
      done
    3rd-party/libevent-2.1.12-stable-ompi/configure:
      accepts: [--enable-thread-support, --enable-openssl, --enable-gcc-warnings, --enable-libevent-regress, --enable-samples]
      script: library lib/libevent_core-2.1.so.7
    3rd-party/hwloc-2.7.1/configure:
      accepts: [--enable-plugins, --with-rocm, --with-cuda]
      script: library lib/libhwloc.so.15
    3rd-party/openpmix/configure:
      accepts: [
        --with-libevent, --with-hwloc, --with-tests-examples, --enable-pmix-binaries, --enable-visibility,
        --enable-devel-check, --enable-sphinx,
      ]
      script: |
        given --with-libevent && libraries=(-l:libevent_core-2.1.so.7)
        given --with-hwloc && libraries+=(-l:libhwloc.so.15)
        library lib/libpmix.so -Llib "${libraries[@]}"
        program bin/pmix_info "echo 'MCA pcompress: zlib'"
