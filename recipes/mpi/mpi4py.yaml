name: mpi4py
description: MPI for Python
homepage: https://mpi4py.readthedocs.io
license: BSD-3-Clause
category: ROCmPlus-MPI
cpu_seconds: 60
memory_per_job: 2G
versions:
  # mpi4py is released on the Python package index, so pip fetches it with either value of --sources.
  4.0.3:
    sources:
      - pip: mpi4py==4.0.3
        sha256: de2710d73e25e115865a3ab63d34a54b2d8608b724f761c567b6ad58dd475609
      # The build tools, as wheels that work with any Python 3.
      - &cython
        pip: Cython==3.0.12
        sha256: 0038c9bae46c459669390e53a1ec115f8096b2e4647ae007ff1bf4e6dee92806
        into: wheels
      - &setuptools
        pip: setuptools==75.3.0
        sha256: f2504966861356aa38616760c0f66568e535562374995367b4e69c7143cf6bcd
        into: wheels
      - &wheel
        pip: wheel==0.45.1
        sha256: 708e7481cc80179af0e556bbf0cc00b8444c7321e2700b8d8580231d13017248
        into: wheels
    proof: {upstream: built}
  4.1.0:
    preferred: rocm >= 7
    sources:
      - pip: mpi4py==4.1.0
        sha256: 817492796bce771ccd809a6051cf68d48689815493b567a696ce7679260449cd
      - *cython
      - *setuptools
      - *wheel
    proof: {upstream: built}
  4.0.1:
    sources:
      - pip: mpi4py==4.0.1
        sha256: f3174b245775d556f4fddb32519a2066ef0592edc810c5b5a59238f9a0a40c89
      - *cython
      - *setuptools
      - *wheel
    proof: {upstream: built}
built_on: {4.0.3: [5.2.3, 6.4.3], 4.1.0: 5.2.3, 4.0.1: 5.2.3}
depends: [mpi]
build_depends:
  - c
  - {name: mpi4py-c, version: 4.0.3, when: version == 4.0.3}
  - {name: mpi4py-c, version: 4.1.0, when: version == 4.1.0}
env:
  MPICC: "{{ deps.mpi.cc }}"
  # mpi4py is one very large C file, which takes many minutes to compile with Python's default `-O2 -g`.
  # Link-time optimization lets GCC generate its code with several jobs. Open MPI's wrapper is sure to call that GCC.
  CFLAGS:
    - {value: "-O1 -g0 -flto={{ jobs }}", when: deps.c.name == gcc and deps.mpi.name == openmpi}
    - -O1 -g0
build:
  # An isolated build would also require the `build` package and its dependencies, but never use them.
  - name: unpack the build tools
    run: python3 -m pip install --no-index --no-deps --no-compile --target ../tools wheels/*.whl
  # If a patch or a working tree has changed Cython's input, the build runs Cython itself.
  - name: copy the generated C source
    when: deps.mpi4py-c
    run: |
      generated={{ deps.mpi4py_c.prefix }}
      if sha256sum --check --status "$generated/inputs.sha256"; then cp "$generated"/MPI* src/mpi4py; fi
  - pip: {wheels: wheels, args: --no-build-isolation}
    env: {PYTHONPATH: "{{ source_dir }}/../tools"}
checks:
  - name: two ranks talk
    run: |
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 UCX_TLS=self,sm
      export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe MPIR_CVAR_ENABLE_GPU=0
      timeout 120 {{ deps.mpi.launcher | default(value="mpirun") }} -n 2 \
        python3 -c 'from mpi4py import MPI; print("ranks: %d" % MPI.COMM_WORLD.allreduce(1))'
    expect: "ranks: 2"
