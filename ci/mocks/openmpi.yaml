options_source: Open MPI 5.0.7, configure --help
# The mock mpirun starts only one process. A sum over the ranks multiplies its value by the number of ranks.
installed: &mpi |
  text include/mpi.h <<'END'
  #ifndef MPI_VERSION
  #define MPI_VERSION 3
  #define MPI_SUBVERSION 1
  #ifdef __cplusplus
  extern "C" {
  #endif
  typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Info;
  enum { MPI_SUCCESS, MPI_INFO_NULL = 0, MPI_COMM_WORLD, MPI_COMM_SELF, MPI_INT, MPI_SUM };
  int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Barrier(MPI_Comm), MPI_Abort(MPI_Comm, int);
  int MPI_Comm_rank(MPI_Comm, int *), MPI_Comm_size(MPI_Comm, int *);
  int MPI_Allreduce(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm);
  #ifdef __cplusplus
  }
  #endif
  #endif
  END
  mkdir -p lib
  /usr/bin/gcc -shared -fPIC -Iinclude -x c - -o lib/libmpi.so -Wl,-soname,libmpi.so ${LIBS:-} <<'END'
  #include <mpi.h>
  #include <stdlib.h>
  static int ranks(void) { return getenv("MOCK_RANKS") ? atoi(getenv("MOCK_RANKS")) : 1; }
  int MPI_Init(int *argc, char ***argv) { return 0; }
  int MPI_Finalize(void) { return 0; }
  int MPI_Barrier(MPI_Comm comm) { return 0; }
  int MPI_Abort(MPI_Comm comm, int code) { exit(code); }
  int MPI_Comm_rank(MPI_Comm comm, int *rank) { return *rank = 0; }
  int MPI_Comm_size(MPI_Comm comm, int *size) { *size = ranks(); return 0; }
  int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    while (count--) ((int *)out)[count] = ((const int *)in)[count] * ranks();
    return 0;
  }
  void mpi_init_(void) {}
  void mpi_finalize_(void) {}
  END
  /usr/bin/gfortran -fsyntax-only -ffree-form -Jinclude -x f95 - <<'END'
  module mpi
  integer, parameter :: MPI_INFO_NULL = 0, MPI_COMM_WORLD = 1
  end
  module mpi_f08
  use mpi
  end
  END
  # These programs need a second process or a GPU library's headers, so another is linked with their flags.
  text share/substitute.c <<'END'
  #include <stdio.h>
  int main(void) { puts("both ranks received the right host buffers"); }
  END
  for pair in mpicc=gcc mpi{cxx,c++}=g++ mpi{fort,f90,f77}=gfortran; do
    program "bin/${pair%=*}" <<END
  compile=-I$PWD/include link="-L$PWD/lib -Wl,-rpath,$PWD/lib -lmpi"
  case \$1 in
    -show | -showme | --showme) exec echo ${pair#*=} \$compile \$link ;;
    -showme:compile | --showme:compile) exec echo \$compile ;;
    -showme:link | --showme:link) exec echo \$link ;;
  esac
  args=()
  for arg; do
    case \$arg in mpi-exchange.c | hypre-solve.c | petsc-solve.c) arg=$PWD/share/substitute.c ;; esac
    args+=("\$arg")
  done
  exec /usr/bin/${pair#*=} \$compile "\${args[@]}" \$link
  END
  done
  program bin/mpirun <<'END'
  while [[ $1 == -* ]]; do
    case $1 in
      -n | -np) export MOCK_RANKS=$2 && shift ;;
      -x | --timeout | --bind-to | --map-by) shift ;;
      --mca) shift 2 ;;
      --allow-run-as-root | --oversubscribe) ;;
      *) echo "mpirun has no option $1" >&2 && exit 1 ;;
    esac
    shift
  done
  exec "$@"
  END
  ln -s mpirun bin/mpiexec
cases:
  - tests_version: 5.0.7
    calls: ["configure .*--with-ucc=/.*--without-ofi --with-slurm --with-pmix=/.*openmpi-pmix-5.0.7"]
    without: [--with-pmix=, --with-hwloc=, --with-libevent=, --with-rocm=, --with-ucx=, --with-ucc=, coll_ucc_enable = 1, ac_cv_header_prte_h]
    use: module load rocm openmpi/5.0.7-ucc1.3.0-ucx1.18.0; test -x "$MPI_PATH/bin/mpicc"
  - tests_version: 5.0.10
    rocm: 7.2.0
    without: --with-rocm=
    use: module load rocm openmpi/5.0.10-ucc1.6.0-ucx1.19.1
  - tests_version: 5.0.7
    spec: openmpi,xpmem=true,libfabric=true,pmix=internal
    calls: ["configure .*--with-pmix=internal .*--with-hwloc=internal --with-libevent=internal"]
    without: [--with-xpmem=, --with-ofi]
    use: module load rocm openmpi/5.0.7-ucc1.3.0-ucx1.18.0-xpmem-2.7.4
  - tests_version: 5.0.7
    spec: openmpi,pmix=/,slurm=false,ucc=false,fortran=false
    calls: ["configure .*--without-ucc.*--without-slurm --with-pmix=/ .*--with-hwloc=external"]
    without: --with-pmix=
    use: module load rocm openmpi/5.0.7-ucx1.18.0
sources:
  openmpi-.*tar:
    mpi.sh: *mpi
    3rd-party/prrte/configure: {accepts: []}
    3rd-party/prrte/src/tools/prte_info/param.c: int param;
    ompi/mca/io/romio341/src/io_romio341_component.c: int component;
    configure:
      accepts: [
        --with-rocm, --with-cuda, --with-ucx, --with-ucc, --with-xpmem, --with-ofi, --with-slurm, --with-pmix,
        --with-prrte, --with-hwloc, --with-libevent, --enable-mca-no-build, --enable-sphinx, --enable-oshmem,
        --enable-mpi-fortran, ac_cv_header_prte_h,
      ]
      script: |
        text etc/openmpi-mca-params.conf ''
        if [[ $(value --with-pmix) =~ ^(internal|)$ ]]; then
          pmix=$PWD/lib
        elif [[ $(value --with-pmix) == */openmpi-pmix-* ]]; then
          pmix=$(value --with-pmix)/lib
          given --with-hwloc && shared=-l:libhwloc.so.15
          given --with-libevent && shared+=" -l:libevent_core-2.1.so.7"
        else
          [[ $(value --with-hwloc)$(value --with-libevent) != *internal* ]] ||
            fail "an external PMIx needs an external hwloc and libevent"
          pmix=${MOCK_LOG%/*}/pmix
        fi
        [ -e "$pmix/libpmix.so.2" ] || library "$pmix/libpmix.so.2"
        LIBS="-Wl,--no-as-needed -L$pmix -Wl,-rpath,$pmix -l:libpmix.so.2 ${shared:-}" . "$SOURCE/mpi.sh"
        {
          if given --with-rocm; then echo "MCA accelerator: rocm"; fi
          if given --with-ucx; then echo "MCA pml: ucx"; fi
          if given --with-xpmem; then echo "MCA smsc: xpmem"; fi
          if given --with-ofi; then printf 'MCA %s: ofi\n' btl mtl; fi
        } | text share/components
        program bin/ompi_info "cat $PWD/share/components"
        if given --with-ucc; then
          echo "sed -n 's/^coll_ucc_enable = /mca:coll:ucc:param:coll_ucc_enable:value:/p' $PWD/etc/*" >>bin/ompi_info
        fi
        # Simulates a host that has PRRTE's header.
        if [[ $(value ac_cv_header_prte_h) == no ]]; then program bin/prterun true; fi
        program bin/prte_info true
        if [[ $(value --with-slurm) != no ]]; then program bin/prte_info "printf 'MCA %s: slurm\n' plm ras"; fi
