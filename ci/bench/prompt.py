"""What users wait for at the prompt: loading modules, listing them and importing NumPy.

Lmod, Python and NumPy's wheel are real, and the modulefiles come from the real recipes of the default stack.
ROCm is a mock, and each other package is a stub with empty directories.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from graphs import LMOD
from measure import Bench, Case, compare, shell

sys.path.append(str(Path(__file__).resolve().parents[1]))
from mocking import recipes, yaml_files
from mocking.site import Site

MODULES = "rocm openmpi pytorch"
# Matches the first path in a line from `strace -y`, which is the file behind a descriptor or a string.
PATH_IN_CALL = re.compile(r'\w+\((?:AT_FDCWD<[^>]*>, )?(?:\d+<|")([^>"]*)')


def install_site(bench: Bench) -> Site:
    site = Site(bench.work / "shared", "6.4.1", "gfx90a")
    for name, file in recipes.built_in().items():
        is_real = name in ("python", "numpy")
        recipes.save(name, yaml_files.read(file) if is_real else recipes.minimal_stub(name), site.recipes)
    flags = f"--offline --mirror {bench.cache}/mirror --spider-cache spider"
    shell(f"cd {site.work}; {bench.stackup} install --stack default {flags}")
    return site


def install_downstream(bench: Bench, site: Site) -> Path:
    """Installs a user's site with one package of its own, which has `site` as its upstream."""
    recipe = {"name": "own", "versions": {"1": {}}, "depends": "rocm", "build": [{"run": "touch $PREFIX/stub"}]}
    yaml_files.write(site.recipes / "own.yaml", recipe)
    prefix = bench.work / "personal"
    shell(f"{bench.stackup} install own --prefix {prefix} --upstream {site.work}/site --recipes {site.recipes}")
    return prefix


def write_plain_modules(bench: Bench, names: list[str]) -> Path:
    """Writes modulefiles that only extend PATH, in one directory and with no defaults or dependencies."""
    directory = bench.work / "plain"
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / f"{name}.lua").write_text(f'prepend_path("PATH", "/opt/{name}/bin")\n')
    return directory


def install_plain_numpy(bench: Bench, version: str) -> Path:
    venv = bench.work / "venv"
    wheel = next(bench.cache.glob(f"mirror/**/numpy-{version}-*.whl"))
    shell(f"python3 -m venv {venv}; {venv}/bin/pip install --no-index {wheel}")
    return venv


def case_after(name: str, setup: str, command: str) -> Case:
    """Returns a case that runs `command` in the environment that the script `setup` leaves."""
    variables = shell(f"PATH=/usr/bin:/bin\n{setup}\nenv -0").split("\0")[:-1]
    return Case(name, f"env -i {shlex.join(variables)} {command}", runs=21)


def count_calls(case: Case, root: Path) -> tuple[int, int, int]:
    """Counts all file-system calls, those on a path under `root`, and those of the latter that fail."""
    with tempfile.TemporaryDirectory() as traces:
        strace = ["strace", "-ff", "-y", "-qq", "-e", "trace=%file,getdents64", "-e", "signal=none"]
        subprocess.run([*strace, "-o", f"{traces}/pid", *shlex.split(case.command)], capture_output=True, check=True)
        calls = [line for file in Path(traces).iterdir() for line in file.read_text().splitlines()]
    inside = [call for call in calls if (found := PATH_IN_CALL.match(call)) and found[1].startswith(f"{root}/")]
    return len(calls), len(inside), sum(" = -1 " in call for call in inside)


def compare_with_calls(bench: Bench, title: str, *cases: Case) -> None:
    compare(title, *cases)
    print(f"  {'file-system calls':<30} {'all':>9} {'in the site':>13} {'of those, failed':>18}")
    for case in cases:
        every, inside, failed = count_calls(case, bench.work)
        print(f"  {case.name:<30} {every:9} {inside:13} {failed:18}", flush=True)


def prompt(bench: Bench) -> None:
    site = install_site(bench)
    listed = json.loads(shell(f"{bench.stackup} module ls --json --prefix {site.work}/site"))["modules"]
    names = [module["module"] for module in listed]
    plain = f". {Path(LMOD).parents[1]}/init/bash; module use {write_plain_modules(bench, names)}"
    cached, downstream = (
        f'eval "$({bench.stackup} module init bash --prefix {prefix})"'
        for prefix in (site.work / "site", install_downstream(bench, site))
    )
    uncached = f"{cached}; unset LMOD_RC"
    print("\nLmod, Python and NumPy are real. ROCm is a mock, and the other packages are stubs with real modulefiles.")

    load = f"{LMOD} bash load {MODULES}"
    compare_with_calls(
        bench,
        f"module load {MODULES}, among {len(names)} modules",
        case_after("trivial modulefiles", plain, load),
        case_after("stackup", uncached, load),
        case_after("stackup, LMOD_CACHED_LOADS", f"{cached}; export LMOD_CACHED_LOADS=yes", load),
    )

    listings = {
        "trivial modulefiles": plain,
        "stackup": uncached,
        "stackup, spider cache": cached,
        "a site with that as upstream": downstream,
    }
    compare_with_calls(
        bench,
        "module avail, with rocm loaded",
        *(case_after(name, f"{setup}; module load rocm", f"{LMOD} bash avail") for name, setup in listings.items()),
    )

    version = next(name.removeprefix("numpy/") for name in names if name.startswith("numpy/"))
    imports = {
        "a plain venv": f". {install_plain_numpy(bench, version)}/bin/activate",
        "numpy": f"{uncached}; module load numpy",
        MODULES: f"{uncached}; module load {MODULES}",
    }
    compare_with_calls(
        bench,
        f"python -c 'import numpy', with NumPy {version} from a venv and from these modules",
        *(case_after(name, setup, "python -c 'import numpy'") for name, setup in imports.items()),
    )
