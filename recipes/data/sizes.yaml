# Approximate sizes, so that a plan can show an estimate without network access. Units are powers of 1024.
format: 1
sizes:
  # From AMD's index for ROCm 6.2.0, before pruning. Components that are not listed are small.
  components:
    runtime: {download: 140M, installed: 900M}
    hip: {download: 220M, installed: 890M}
    amdclang: {download: 24M, installed: 98M}
    composablekernel: {download: 200M, installed: 5.4G}
    hipblas: {with: rocsolver}
    hipblaslt: {download: 170M, installed: 4.7G, with: hipblas}
    hipfft: {with: rocfft}
    hipfort: {download: 6M, installed: 86M}
    hipsolver: {with: rocsolver}
    hipsparse: {with: rocsparse}
    hipsparselt: {download: 6M, installed: 230M, with: hipsparse}
    hiptensor: {download: 38M, installed: 1.1G}
    migraphx: {download: 40M, installed: 780M, with: miopen}
    miopen: {download: 110M, installed: 3.2G, with: [rocblas, rocrand]}
    omnitrace: &omnitrace {download: 21M, installed: 240M}
    rccl: {download: 60M, installed: 1.8G}
    rocalution: {download: 4M, installed: 160M, with: [rocblas, rocrand, rocsparse]}
    rocblas: {download: 140M, installed: 5.5G}
    rocfft: {download: 96M, installed: 2.0G}
    rocgdb: {download: 64M, installed: 260M}
    rocprofiler-systems: *omnitrace
    rocrand: {download: 21M, installed: 300M}
    rocsolver: {download: 230M, installed: 3.2G, with: [rocblas, rocsparse]}
    rocsparse: {download: 160M, installed: 2.6G}
  # Reported by a user for gfx1150 with ROCm 7.11. The tarball for all GPU families is several times larger.
  tarball: {download: 2.2G, installed: 12G}

  # Sizes of the default version. Each comment names the source of the figures. Debian's packages are stripped, so a
  # build can be larger.
  packages:
    adios2: {download: 3.4M, installed: 15M}  # Debian's source; a measured build
    amd-gcc: {download: 260M, installed: 150M}  # Debian's sources (LLVM 19 for 13) and offload compiler, without the host compiler
    amdflang-new: {download: 3.5G}  # the later release 23.2.1, which is packaged differently
    aotriton: {download: 110M}  # Gentoo's manifest of 0.11.1b, for gfx942 alone
    cmake: {download: 27M, installed: 65M}  # the wheel of the same release
    cuda: {download: 5.0G, installed: 6.7G}  # a download log; a user's du of 12.2
    cupy: {download: 6.5M, installed: 260M}  # its source and Cython; the ROCm 5 wheel of 13.3
    elfutils: {download: 11M, installed: 7.3M}  # Debian's source and packages
    elpa: {download: 1.6M, installed: 2.6M}  # Debian's source; a measured build
    fftw: {download: 4.0M, installed: 24M}  # Debian's source and packages
    gromacs: {download: 42M, installed: 46M}  # Debian's source; a measured build
    h5py: {download: 410K, installed: 6.6M}  # its source; a measured build
    hdf5: {download: 35M, installed: 23M}  # Debian's source and packages of 1.14.5
    hip-nvidia: {download: 200M}  # Gentoo's manifest of ROCm 6.2.4's LLVM
    hip-python: {download: 65M, installed: 310M}  # its wheel, measured
    hipfort_from_source: {installed: 10M}  # Debian's packages
    hpcc: {download: 640K, installed: 500K}  # Debian's source; a measured build
    hwloc: {download: 5.4M, installed: 8.3M}  # Debian's source; a measured build
    hypre: {download: 7.2M, installed: 14M}  # Debian's source and packages, without GPU code
    jax: {download: 260M, installed: 1.0G}  # its four wheels and SciPy's
    julia: {download: 280M}  # a published size of the tarball, without AMDGPU.jl
    kokkos: {installed: 6.6M}  # Debian's packages of 5.2
    lammps: {download: 130M, installed: 110M}  # Debian's source; a measured build
    libbfd: {download: 26M}  # Debian's source of 2.44, in xz
    libfabric: {download: 3.0M, installed: 2.7M}  # Debian's source; a measured build
    libunwind: {download: 940K, installed: 3.7M}  # Debian's source and packages
    likwid: {download: 1.3M, installed: 27M}  # Debian's source; a measured build
    llama.cpp: {installed: 1.2G}  # Debian's packages, for all of Debian's GPU targets
    lmod: {download: 29M, installed: 1.5M}  # Debian's source and package of 8.7.60
    lua: {download: 580K, installed: 4.8M}  # Debian's sources and packages
    meson: {download: 2.2M, installed: 3.8M}  # Debian's source and package of 1.7
    miniconda3: {download: 150M, installed: 290M}  # a download log of May 2025; a user's du of 2020
    miniforge3: {installed: 220M}  # a user's du of 2020
    mpi4py: {download: 3.1M, installed: 3.1M}  # its source and Cython's; Debian's package
    mpich: {download: 23M}  # Debian's source
    mpi4py-c: {download: 1.6M, installed: 13M}  # its source and Cython's wheel; a measured build
    netcdf-c: {download: 24M, installed: 2.6M}  # Debian's source and packages
    netcdf-fortran: {download: 670K, installed: 1.9M}  # Debian's repacked source and packages of 4.5.4
    ninja: {download: 230K, installed: 400K}  # Debian's source and package
    numpy: {download: 18M, installed: 66M}  # its wheel
    opari2: {download: 1.3M, installed: 540K}  # Debian's source and packages
    openblas: {download: 23M, installed: 110M}  # Gentoo's manifest of 0.3.21; Debian's packages
    openmpi: {download: 24M, installed: 83M}  # Debian's source; a measured build
    openmpi-pmix: {download: 24M, installed: 26M}  # Debian's source; a measured build
    otf2: {download: 1.3M, installed: 6.3M}  # Debian's repacked source and packages of 3.0.3
    papi: {download: 4.1M, installed: 21M}  # Debian's source; a measured build
    petsc: {download: 38M, installed: 37M}  # Debian's source and packages of 3.22, without GPU code
    pmix: {download: 1.3M, installed: 4.7M}  # Debian's source; a measured build
    pnetcdf: {download: 1.6M, installed: 18M}  # Debian's repacked source and packages
    python: {download: 22M, installed: 55M}  # Debian's source (xz) and packages of 3.13; only if the host lacks it
    python-libraries: {download: 76M, installed: 37M}  # Debian's sources and packages
    pytorch: {download: 3.6G, installed: 13G}  # logs of 2.8.0 for ROCm 6.4 and Triton; a user's 2.3.1 for ROCm 6.0
    rocm: {download: 67M, installed: 310M}  # Debian 12's, measured
    rocprofiler-compute-env: {download: 95M, installed: 280M}  # a lower bound, from the wheels of Kaleido and NumPy 2.0
    scalapack: {download: 4.5M, installed: 6.1M}  # Debian's source; a measured build
    sundials: {download: 18M, installed: 4.0M}  # Debian's source; a measured build
    superlu-dist: {download: 610K, installed: 2.2M}  # Debian's source; a measured build
    tbb: {download: 2.7M, installed: 2.0M}  # Debian's source and packages of 2022.1
    tensorflow: {download: 410M, installed: 1.8G}  # the ROCm wheel of 2.14, without its dependencies
    ucc: {installed: 3.6M}  # Debian's packages
    ucx: {download: 2.0M, installed: 18M}  # Debian's repacked source; a measured build of 1.13.1
    zlib: {download: 1.3M, installed: 1.5M}  # Debian's source and packages
