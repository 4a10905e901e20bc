"""Runs groups of benchmarks for ci/bench.sh. usage: run.py STACKUP WORK CACHE GROUP…"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import builds
import graphs
import impact
import prompt
import real
from measure import Bench

GROUPS: dict[str, Callable[[Bench], None]] = {
    "peers": graphs.peers,
    "scale": graphs.scale,
    "schedule": graphs.schedule,
    "unpack": real.unpack,
    "impact": impact.read_tree,
    "prompt": prompt.prompt,
    "mpi": builds.mpi,
    "ccache": builds.ccache,
}

if __name__ == "__main__":
    stackup, work, cache, *names = sys.argv[1:]
    for name in set(names) - GROUPS.keys():
        sys.exit(f"There is no group {name}. Choose from: {', '.join(GROUPS)}")
    for name in names:
        directory = Path(work) / name
        directory.mkdir()
        os.chdir(directory)
        GROUPS[name](Bench(stackup, directory, Path(cache)))
