name: lammps
description: Classical molecular dynamics, with MPI, and on the GPU through HIP
homepage: https://www.lammps.org
license: GPL-2.0-only
category: misc
gpu_code: &gpu options.hip and not options.kokkos
cpu_seconds: 900
memory_per_job: 2G
versions:
  20250722.6:
    source:
      url: https://github.com/lammps/lammps/archive/stable_22Jul2025_update6.tar.gz
      sha256: 40780d0269c656ffa983a8e3e6ed047fedfe1d0b7344b77ace25bf8c7c535f01
  20260704:
    # Kokkos 4 does not know these GPUs.
    preferred: options.kokkos and (gfx has gfx950 or gfx has gfx1201)
    source:
      url: https://github.com/lammps/lammps/archive/patch_4Jul2026.tar.gz
      sha256: be9deffba169d140c337fd29570d3f5469332ece7e77280cce998f6caaad5534
  20250204:
    source:
      url: https://github.com/lammps/lammps/archive/patch_4Feb2025.tar.gz
      sha256: a4cb0a58451d47ac31ee3e1f148d92f445298d6e27f2d06f161b9b4168d79eb1
    distro:
      when: os == debian
      apt: lammps
      suite: trixie
      sha256: 3671165bd52fad36734e0a9136c5bc5ecb225e03988f8c89aa13366a8b53b1c7
    proof: {distro: built}
built_on: {20250204: 6.4.3}
options:
  hip: {default: true, help: 'Build the GPU package, or with kokkos the KOKKOS package. Plain `lmp` still needs no GPU'}
  precision: {default: mixed, choices: [single, mixed, double], help: The floating-point precision of the GPU package}
  kokkos: {default: false, help: 'Use the GPU through the KOKKOS package, which supports one target and needs upstream sources'}
  packages:
    default: [KSPACE, MANYBODY, MOLECULE, RIGID]
    # The others need libraries that are not in the catalogue, or download them during the build.
    choices: [AMOEBA, ASPHERE, BOCS, BODY, BPM, BROWNIAN, CG-DNA, CG-SPICA, CLASS2, COLLOID, COLVARS, CORESHELL, DIELECTRIC,
              DIFFRACTION, DIPOLE, DPD-BASIC, DPD-MESO, DPD-REACT, DPD-SMOOTH, DRUDE, EFF, EXTRA-COMPUTE, EXTRA-DUMP,
              EXTRA-FIX, EXTRA-MOLECULE, EXTRA-PAIR, FEP, GRANULAR, INTERLAYER, KSPACE, LATBOLTZ, LEPTON, MANIFOLD, MANYBODY,
              MC, MEAM, MGPT, MISC, ML-RANN, ML-SNAP, ML-UF3, MOFFF, MOLECULE, OPENMP, OPT, ORIENT, PERI, PHONON, PLUGIN, PTM,
              QEQ, QTB, REACTION, REAXFF, REPLICA, RIGID, SHOCK, SMTBQ, SPH, SPIN, SRD, TALLY, UEF, YAFF]
    help: The optional packages to build
requires:
  - that: options.hip or not options.kokkos
    message: the catalogue's Kokkos runs on the GPU, so kokkos=true needs hip=true
  - that: not (options.kokkos and sources == distro)
    message: Debian's sources include no Kokkos that is new enough for LAMMPS; use --sources upstream
  - that: not options.hip or options.kokkos or not gfx has gfx1*
    message: the GPU package sums energies over wavefronts of 64, and a Radeon's are 32 wide; use kokkos=true or hip=false
depends:
  - mpi
  - {name: fftw, options: {precisions: [double]}, when: options.packages has KSPACE}
  - {name: rocm, when: options.hip}
  - {name: rocm, components: [hipfft], when: &hipfft options.kokkos and options.packages has KSPACE}
  - {name: kokkos, version: ">=4.5.01,<5", when: options.kokkos and version == 20250204}
  - {name: kokkos, version: ">=4.6.02,<5", when: options.kokkos and version == 20250722}
  - {name: kokkos, version: ">=5.1", when: options.kokkos and version >= 20260704}
build_depends:
  - cxx
  - {name: c, when: version >= 20260704}
  - {name: cmake, when: version >= 20260704 and not host.cmake >= 3.22}
env:
  # ROCm's OpenMP library is in llvm/lib.
  LDFLAGS:
    when: &kokkos_openmp deps.kokkos.options.openmp and rocm.origin != distro
    value: -Wl,-rpath,{{ deps.rocm.prefix }}/llvm/lib
build:
  # The GPU package embeds its kernels as byte arrays, but tools look for GPU code in the section that hipcc uses.
  - name: put the kernels in the .hip_fatbin section
    when: *gpu
    run: |
      sed -i 's/"const unsigned char \${varname}\[\]/"__attribute__((section(\\".hip_fatbin\\"), aligned(4096))) const unsigned char ${varname}[]/' \
        cmake/Modules/LAMMPSUtils.cmake
      grep -F hip_fatbin cmake/Modules/LAMMPSUtils.cmake
  # `lmp -help` asks whether there is a GPU, and the HIP code aborts if there is none, as on a login node.
  - name: let the help work without a GPU
    when: *gpu
    run: |
      sed -i '/^bool lmp_has_compatible_gpu_device()$/{n;s/$/ int count = 0; if (hipGetDeviceCount(\&count) != hipSuccess || !count) return false;/}' \
        lib/gpu/lal_device.cpp
      grep -F hipGetDeviceCount lib/gpu/lal_device.cpp
  - name: select the packages
    run: |
      for package in {{ options.packages | join(sep=" ") }}; do
        echo "set(PKG_$package ON CACHE BOOL \"\")"
      done >packages.cmake
  - dir: cmake
    cmake:
      args:
        - -C{{ source_dir }}/packages.cmake
        - {value: "-DCMAKE_CXX_COMPILER={{ deps.cxx.cxx }}", when: not options.kokkos}
        - -DBUILD_SHARED_LIBS=ON
        - -DBUILD_MPI=ON
        - -DMPI_CXX_COMPILER={{ deps.mpi.cxx }}
        - {value: -DBUILD_OMP=ON, when: not options.kokkos}
        - -DDOWNLOAD_POTENTIALS=OFF
        # Left alone, it uses these if the build machine happens to have them.
        - -DWITH_JPEG=OFF
        - -DWITH_PNG=OFF
        - -DWITH_FFMPEG=OFF
        - {value: -DFFT=FFTW3, when: deps.fftw}
        - {value: -DPKG_GPU=ON, when: *gpu}
        - {value: -DGPU_API=hip, when: *gpu}
        - {value: "-DGPU_PREC={{ options.precision }}", when: *gpu}
        - {value: "-DHIP_ARCH={{ gfx.comma }}", when: options.hip and not options.kokkos and version < 20260704}
        - {value: "-DGPU_ARCH={{ gfx.comma }}", when: options.hip and not options.kokkos and version >= 20260704}
        # Otherwise HIP's CMake files ask the build machine for its GPUs.
        - {value: "-DGPU_TARGETS={{ gfx.semicolon }}", when: *gpu}
        # Sorting on the device needs hipcc for the host code too, and a hipCUB that still accepts C++14.
        - {value: -DHIP_USE_DEVICE_SORT=OFF, when: *gpu}
        - {value: "-DCMAKE_CXX_COMPILER={{ deps.kokkos.cxx }}", when: options.kokkos}
        - {value: -DPKG_KOKKOS=ON, when: options.kokkos}
        - {value: -DEXTERNAL_KOKKOS=ON, when: options.kokkos}
        - {value: "-DGPU_TARGETS={{ gfx.processors | first }}", when: options.kokkos}
        - {value: -DBUILD_OMP=ON, when: *kokkos_openmp}
        - {value: -DBUILD_OMP=OFF, when: options.kokkos and (not deps.kokkos.options.openmp or rocm.origin == distro)}
        - {value: -DFFT_KOKKOS=HIPFFT, when: *hipfft}
        # FFTW's threads would load GCC's OpenMP library beside Clang's.
        - {value: -DFFT_FFTW_THREADS=OFF, when: *hipfft}
checks:
  - name: it has the chosen packages
    run: |
      lmp -help | sed -n '/^Installed packages/,/^List of/p' | tr ' ' '\n' >installed
      for package in {{ options.packages | join(sep=" ") }}; do grep -x "$package" installed; done
  - name: the GPU package uses HIP
    when: *gpu
    run: lmp -help
    expect: ["GPU package API: HIP", "GPU package precision: {{ options.precision }}"]
  - name: the KOKKOS package uses HIP
    when: options.kokkos
    run: lmp -help | grep '^KOKKOS package API:.* HIP'
  - name: two ranks melt a crystal
    files: &melt [lammps-melt.in]
    run: |
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_TLS=self,sm
      export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe MPIR_CVAR_ENABLE_GPU=0
      timeout 300 {{ deps.mpi.launcher | default(value="mpirun") }} -n 2 lmp -in lammps-melt.in
    expect: ["on 2 procs", it matches the lattice sum, it matches the reference log]
  # `-suffix` alone would fall back to the CPU's pair style, so these checks name the GPU's.
  - name: the GPU melts a crystal
    when: *gpu
    gpu: true
    files: *melt
    run: timeout 300 lmp -package gpu 1 -suffix gpu -var pair lj/cut/gpu -var tolerance 1.0e-3 -in lammps-melt.in
    expect: [Using acceleration for lj/cut, it matches the lattice sum, it matches the reference log]
  - name: the GPU melts a crystal through Kokkos
    when: options.kokkos
    gpu: true
    files: *melt
    run: timeout 300 lmp -kokkos on g 1 -suffix kk -var pair lj/cut/kk/device -in lammps-melt.in
    expect: [it matches the lattice sum, it matches the reference log]
module:
  help: >-
    Run `mpirun -n RANKS lmp -in INPUT`.{% if options.kokkos %} To use the GPUs, add `-k on g GPUS_PER_NODE -sf kk`.{% elif
    options.hip %} To use the GPUs, add `-pk gpu GPUS_PER_NODE -sf gpu`.{% endif %}
  env:
    LAMMPS_ROOT: "{{ prefix }}"
    LAMMPS_POTENTIALS: "{{ prefix }}/share/lammps/potentials"
  prepend:
    LD_LIBRARY_PATH: "{{ prefix }}/lib"
