# Cython needs no MPI. As a package of its own, this step runs while the MPI builds, and once for all MPIs and ROCms.
name: mpi4py-c
description: The C source that Cython generates for mpi4py
homepage: https://mpi4py.readthedocs.io
license: BSD-3-Clause
category: ROCmPlus-MPI
cpu_seconds: 15
versions:
  4.0.3:
    sources:
      - pip: mpi4py==4.0.3
        sha256: de2710d73e25e115865a3ab63d34a54b2d8608b724f761c567b6ad58dd475609
      - &cython
        pip: Cython==3.0.12
        sha256: 0038c9bae46c459669390e53a1ec115f8096b2e4647ae007ff1bf4e6dee92806
        into: wheels
    proof: {upstream: built}
  4.1.0:
    sources:
      - pip: mpi4py==4.1.0
        sha256: 817492796bce771ccd809a6051cf68d48689815493b567a696ce7679260449cd
      - *cython
    proof: {upstream: built}
build_depends: [python]
build:
  - name: run Cython
    run: |
      find src -type f \( -name '*.px[di]' -o -name '*.pyx' \) -exec sha256sum {} + >"$PREFIX/inputs.sha256"
      python3 -m zipfile -e wheels/Cython-*.whl tools
      PYTHONPATH=tools python3 conf/cythonize.py
      cp src/mpi4py/MPI.c src/mpi4py/MPI*.h "$PREFIX"
checks:
  - name: the source defines the module
    run: grep -m1 PyInit_MPI "$PREFIX/MPI.c"
modules: []
