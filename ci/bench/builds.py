"""Benchmarks that build the mpi stack from its real sources."""

import json
import shlex
from pathlib import Path

from measure import Bench, Case, measure, shell
from replay import Phase, read_timeline, replay

MANY_CORES = 64
TIMELINE = Path("stackup-timings.html")

# What both sides must agree on: the components, the plug-ins and the optimization levels.
FEATURES = r"""
ompi_info --parsable | grep -E '^(mca|bindings|options):' | grep -v ':version:"component\|:compliance:'
ompi_info --parsable --config | grep -E '^option:build:(c|fc)flags'
pmix_info --parsable | grep '^mca:' | cut -d: -f2,3
prte_info | grep -o 'MCA [a-z]*: [a-z_]*'
ucx_info -b | grep -v 'UCX_CONFIGURE_FLAGS\|/'
ucx=$(command -v ucx_info) pmix=$(command -v pmix_info)
ls "${ucx%/*}"/../lib/ucx "${pmix%/*}"/../lib/{hwloc,pmix} | grep '\.so$'
"""


def request(bench: Bench, prefix: str = "site") -> str:
    return f"--rocm distro --gfx gfx90a --offline --mirror {bench.cache}/mirror --prefix {prefix} --jobs 2"


def upstream_commands(bench: Bench) -> list[tuple[str, str, str]]:
    """Returns the package, the title and the script of each command that upstream's instructions give."""
    root = bench.work / "by-hand"
    rocm, mirror = f"{root}/rocm-5.2.3", f"{bench.cache}/mirror/*"
    configure = {
        "fftw": "./configure --enable-shared --disable-static --enable-threads --enable-openmp",
        "ucx": f"""mv debian.upstream debian && ./autogen.sh && contrib/configure-release --with-rocm={rocm}
            --with-verbs --with-rdmacm --without-xpmem --without-bfd --without-fuse3 --without-cuda --without-java
            --without-go --enable-mt --disable-static""",
        "openmpi": f"""./configure --with-rocm={rocm} --with-ucx={root}/ucx --without-ucc --without-xpmem --without-ofi
            --with-slurm --with-pmix=internal --with-prrte=internal ac_cv_header_prte_h=no --with-hwloc=internal
            --with-libevent=internal --without-cuda --enable-mca-no-build=btl-uct --disable-sphinx --disable-oshmem
            --enable-mpi-fortran""",
    }
    commands = [("rocm", "install", f"{bench.stackup} install {request(bench, str(root))} rocm")]
    for name, script in configure.items():
        enter = f"export TAR_OPTIONS=--no-same-owner LDFLAGS=-Wl,-rpath,{rocm}/lib; cd {name}"
        commands += [
            (name, "unpack", f"mkdir {name}; tar -oxf {mirror}/{name}*.orig.tar.* -C {name} --strip-components=1"),
            (name, "configure", f"{enter}; {' '.join(script.split())} --prefix={root}/{name}"),
            (name, "make", f"{enter}; make -j2"),
            (name, "make install", f"{enter}; make install"),
        ]
    pip = f"{root}/venv/bin/pip install --no-index"
    build = f"MPICC={root}/openmpi/bin/mpicc CFLAGS='-O1 -g0' {pip} --no-build-isolation {mirror}/mpi4py-*.tar.gz"
    return [
        *commands,
        ("mpi4py", "environment", f"python3 -m venv {root}/venv; {pip} {mirror}/{{Cython,setuptools,wheel}}-*.whl"),
        ("mpi4py", "pip", build),
    ]


def print_phases(title: str, phases: list[Phase]) -> None:
    print(f"\n{title}: the phases of 2 s or more")
    for phase in (phase for phase in phases if phase.seconds >= 2):
        name = f"{phase.package}: {phase.title}"
        print(f"  {name:<50.50} {phase.seconds:7.1f} s {phase.cpu_seconds:7.1f} s of CPU", flush=True)


def check_features(bench: Bench) -> None:
    script = f"bash -o pipefail -ec {shlex.quote(FEATURES)}"
    ours = shell(f"{bench.stackup} run --prefix site openmpi -- {script}").splitlines()
    theirs = shell(f"PATH=$PWD/by-hand/openmpi/bin:$PWD/by-hand/ucx/bin:$PATH {script}").splitlines()
    if different := set(ours) ^ set(theirs):
        raise SystemExit("Only one side has:\n" + "\n".join(sorted(different)))
    print(f"  Both sides report the same {len(set(ours))} lines of features.")


def mpi(bench: Bench) -> None:
    plan = json.loads(shell(f"{bench.stackup} plan {request(bench)} --stack mpi --json"))
    ours = measure(Case("stackup", f"{bench.stackup} install {request(bench)} --stack mpi --timings"))
    shell(f"cp {TIMELINE} {bench.cache}/mpi.html")
    phases = read_timeline(TIMELINE)
    print_phases("stackup", phases)

    by_hand = []
    for package, title, script in upstream_commands(bench):
        cost = measure(Case(f"{package}: {title}", f"bash -ec {shlex.quote(script)}"))
        by_hand.append(Phase(package, title, cost.seconds, cost.cpu_seconds))
    print_phases("Upstream's commands", by_hand)

    depends = {package["name"]: package["depends"] for package in plan["packages"]}
    ours_on_many = replay(phases, depends, MANY_CORES)
    seconds, cpu_seconds = sum(phase.seconds for phase in by_hand), sum(phase.cpu_seconds for phase in by_hand)
    theirs_on_many = sum(phase.seconds_on(MANY_CORES, 1) for phase in by_hand)
    print("\nThe mpi stack from source")
    print(f"  stackup             {ours.seconds:6.0f} s, cores {ours.cpu_seconds / ours.seconds / 2:.1%} busy")
    print(f"  upstream's commands {seconds:6.0f} s, cores {cpu_seconds / seconds / 2:.1%} busy", end="")
    print(f", {seconds / ours.seconds:.2f}x")
    print(f"  replayed for {MANY_CORES} cores: {ours_on_many:.0f} s against {theirs_on_many:.0f} s", end="")
    print(f", {theirs_on_many / ours_on_many:.2f}x", flush=True)
    check_features(bench)


def ccache(bench: Bench) -> None:
    install = f"{bench.stackup} install {request(bench)}"
    shell(f"{install} ucx")
    cached = f"{install} --compiler-cache --timings"
    statistics = "ccache -d site/stackup/compiler-cache"
    pmix = measure(Case("openmpi-pmix", f"{cached} openmpi-pmix")).seconds
    first = measure(Case("the first build", f"{cached} openmpi")).seconds
    print_phases("The first build", read_timeline(TIMELINE))
    print(f"  {first:.0f} s, after {pmix:.0f} s for openmpi-pmix", flush=True)
    # The second option changes opal_config.h, which every C file includes.
    for options in ["slurm=false", "slurm=true,libfabric=true"]:
        seconds = measure(Case(options, f"{cached} openmpi,{options}", f"{statistics} --zero-stats")).seconds
        print_phases(f"A rebuild with {options}", read_timeline(TIMELINE))
        print(shell(f"{statistics} --show-stats"))
        print(f"  {seconds:.0f} s: {(pmix + first) / seconds:.2f}x", end="")
        print(f", or {first / seconds:.2f}x without openmpi-pmix", flush=True)
