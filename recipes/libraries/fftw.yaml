name: fftw
description: Fast Fourier transforms on the CPU
homepage: https://www.fftw.org
license: GPL-2.0-or-later
category: misc
cpu_seconds: 150
versions:
  3.3.10:
    source:
      url: https://www.fftw.org/fftw-3.3.10.tar.gz
      sha256: 56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467
    distro:
      when: os == debian
      apt: fftw3
      suite: trixie
      sha256: 56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467
    proof: {distro: built}
built_on: {3.3.10: 5.2.3}
options:
  precisions:
    default: [single, double, long-double]
    choices: [single, double, long-double]
    help: The precisions to build. Each is a separate library, and adds one pass to the build
  mpi: {default: true, help: Also build the distributed transforms}
  simd: {default: true, help: 'Build SSE2, AVX and AVX2 kernels, selected at run time. This triples the build time'}
  static: {default: false, help: Also build static libraries}
requires:
  - that: options.precisions
    message: it needs at least one precision
depends:
  - {name: mpi, when: options.mpi}
build_depends: [c, fortran]
build:
  - name: double precision
    when: options.precisions has double
    autotools:
      out_of_tree: true
      args:
        - --enable-shared
        - &static {value: --disable-static, when: not options.static}
        - --enable-threads
        - --enable-openmp
        - --disable-dependency-tracking
        - &mpi {value: --enable-mpi, when: options.mpi}
        - &sse2 {value: --enable-sse2, when: options.simd and arch == x86_64}
        - &avx {value: --enable-avx, when: options.simd and arch == x86_64}
        - &avx2 {value: --enable-avx2, when: options.simd and arch == x86_64}
  - name: single precision
    when: options.precisions has single
    autotools:
      out_of_tree: true
      args: [--enable-float, --enable-shared, *static, --enable-threads, --enable-openmp,
             --disable-dependency-tracking, *mpi, *sse2, *avx, *avx2]
  - name: long double precision
    when: options.precisions has long-double
    autotools:
      out_of_tree: true
      args: [--enable-long-double, --enable-shared, *static, --enable-threads, --enable-openmp,
             --disable-dependency-tracking, *mpi]
tuning:
  - {value: dash, when: version == 3.3.10}
  - compile_ahead
checks:
  - name: each precision transforms correctly
    run: |
      cat >dft.c <<'END'
      #include <fftw3.h>
      #define JOIN(a, b) a##_##b
      #define NAMED(a, b) JOIN(a, b)
      #define F(name) NAMED(STEM, name)
      int main(void) {
        F(complex) x[4] = { {1, 0}, {2, 0}, {3, 0}, {4, 0} };
        F(execute)(F(plan_dft_1d)(4, x, x, FFTW_FORWARD, FFTW_ESTIMATE));
        return !(x[0][0] == 10 && x[1][0] == -2 && x[1][1] == 2);
      }
      END
      for precision in {{ options.precisions | join(sep=" ") }}; do
        case $precision in single) s=f ;; double) s= ;; long-double) s=l ;; esac
        cc -DSTEM=fftw$s dft.c -lfftw3$s -o dft
        ./dft
        ldd dft | grep "$PREFIX/lib"
        {% if options.mpi %}test -e "$PREFIX/lib/libfftw3${s}_mpi.so"{% endif %}
      done
module:
  env:
    FFTW_PATH: "{{ prefix }}"
    FFTW_ROOT: "{{ prefix }}"
    FFTW_MPI_MODULE: {value: "{{ deps.mpi.name }}", when: options.mpi}
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
    LIBRARY_PATH: "{{ prefix }}/lib"
    C_INCLUDE_PATH: "{{ prefix }}/include"
    CPLUS_INCLUDE_PATH: "{{ prefix }}/include"
