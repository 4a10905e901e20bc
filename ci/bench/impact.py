"""Times `stackup impact` on a tree like that of users' home directories."""

import json
import random
from collections import Counter
from pathlib import Path

from measure import Bench, Case, compare, shell

FILES = 100_000
PACKAGES = 8
USERS = 50

# The share of each kind of file, in percent.
MIX = {"source": 62, "data": 30, "script": 3, "system ELF": 3, "site ELF": 2}


def make_site(bench: Bench) -> list[str]:
    """Installs a chain of libraries, each of which links the one before. Returns their prefixes."""
    Path("recipes").mkdir()
    for number in range(PACKAGES):
        previous = f"-Wl,--no-as-needed -lpart{number - 1}" if number else ""
        recipe = {
            "name": f"part{number}",
            "versions": {"1.0": {}},
            "depends": [f"part{number - 1}"] if number else [],
            "build": {
                "run": f"mkdir $PREFIX/lib; echo 'int part{number};' | "
                f"cc -shared -fPIC -xc - $LDFLAGS {previous} -o $PREFIX/lib/libpart{number}.so"
            },
        }
        Path(f"recipes/part{number}.yaml").write_text(json.dumps(recipe))
    shell(f"{bench.stackup} install part{PACKAGES - 1} --recipes recipes --prefix site")
    packages = json.loads(shell(f"{bench.stackup} list --json --prefix site"))["packages"]
    return [package["prefix"] for package in sorted(packages, key=lambda package: package["name"])]


def site_programs(prefixes: list[str]) -> list[bytes]:
    """Their search paths start with $ORIGIN, so that copies in two directories need two searches."""
    programs = []
    for number, prefix in enumerate(prefixes):
        shell(
            f"echo 'int main(void) {{}}' | cc -xc - -o program -Wl,--no-as-needed -L{prefix}/lib -lpart{number} -lm"
            f" -Wl,-rpath,'$ORIGIN/../lib:{prefix}/lib'"
        )
        programs.append(Path("program").read_bytes())
    return programs


def system_programs() -> list[bytes]:
    paths = [*sorted(Path("/usr/bin").iterdir()), *sorted(Path("/usr/lib").glob("*-linux-gnu/*.so*"))]
    small = (path.read_bytes() for path in paths if path.is_file() and path.stat().st_size < 100_000)
    return [content for content in small if content.startswith(b"\x7fELF")]


def make_tree(prefixes: list[str], files: int) -> Counter[str]:
    """Returns how many files of each kind it wrote."""
    chance = random.Random(1)
    interpreters = [b"/bin/sh", b"/bin/bash", b"/usr/bin/env python3"]
    contents = {
        "source": [b"int twice(int x) { return 2 * x; }\n" * lines for lines in (5, 40, 300)],
        "data": [chance.randbytes(size) for size in (100, 4000, 16000)],
        "script": [b"#!" + interpreter + b"\nexit\n" for interpreter in interpreters],
        "system ELF": system_programs(),
        "site ELF": site_programs(prefixes),
    }
    kinds = chance.choices(list(MIX), list(MIX.values()), k=files)
    for number, kind in enumerate(kinds):
        directory = Path(f"home/user{number * USERS // files}/project{number // 400}/part{number // 20}")
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"file{number}").write_bytes(chance.choice(contents[kind]))
    return Counter(kinds)


def read_tree(bench: Bench, files: int = FILES) -> None:
    counts = make_tree(make_site(bench), files)
    impact = f"{bench.stackup} impact home --prefix site"
    report = json.loads(shell(f"{impact} --uninstall part0 --json || test $? = 1"))
    broken = sum(file["breaks"] for file in report["files"])
    if broken != counts["site ELF"] or report["skipped"]:
        raise SystemExit(f"{counts['site ELF']} programs use the site, but impact found {broken}.")
    # The output goes to a file, because the baseline's is not text.
    compare(
        f"Read {files} files, of which {broken + counts['system ELF']} are ELF and {broken} use the site",
        Case("find and head", "sh -c 'find home -type f -exec head -qc 64 {} + >output'"),
        Case("stackup impact", f"sh -c '{impact} >output'"),
        Case("stackup impact --uninstall", f"sh -c '{impact} --uninstall part0 >output; test $? = 1'"),
    )
