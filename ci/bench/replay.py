"""Reads the timeline of an install on two cores, and estimates its length on more."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

ROW = re.compile(r'<th scope="row">(\S+).*')
BAR = re.compile(r'left: ([\d.]+)%; width: ([\d.]+)%" title="([^"]*?), ([\d.]+) s(?:, ([\d.]+) s of CPU)?"')


@dataclass(frozen=True)
class Phase:
    package: str
    title: str
    seconds: float
    cpu_seconds: float
    had_both_cores: bool = True

    @property
    def serial_seconds(self) -> float:
        """Amdahl's law for two cores: seconds = serial + parallel / 2, and CPU seconds = serial + parallel."""
        return min(self.seconds, max(0, 2 * self.seconds - self.cpu_seconds))

    def seconds_on(self, cores: int, serial_share: float) -> float:
        """A phase that shared the cores does not show its serial part, so `serial_share` says how large that is."""
        serial = self.serial_seconds if self.had_both_cores else self.cpu_seconds * serial_share
        return serial + max(0, self.cpu_seconds - serial) / cores


def read_timeline(page: Path) -> list[Phase]:
    """Work that stackup does itself has no CPU time on the page, and counts as one busy core."""
    bars = [
        (row[1], float(left), float(left) + float(width), html.unescape(title), float(seconds), float(cpu or seconds))
        for row in ROW.finditer(page.read_text())
        for left, width, title, seconds, cpu in BAR.findall(row[0])
    ]
    phases = []
    for package, start, end, title, seconds, cpu in bars:
        shared = sum(max(0, min(end, bar[2]) - max(start, bar[1])) for bar in bars if bar[0] != package)
        phases.append(Phase(package, title, seconds, cpu, shared <= 0.05 * (end - start)))
    return phases


def replay(phases: list[Phase], depends: dict[str, list[str]], cores: int) -> float:
    """Returns the length of the longest chain. `depends` lists each package after its dependencies.

    A phase that shared the cores counts as serial, unless it is a `compile ahead`. That one gets the serial share of
    those that ran alone.
    """
    ahead = [phase for phase in phases if phase.title.endswith("compile ahead")]
    alone = [phase for phase in ahead if phase.had_both_cores]
    share = sum(phase.serial_seconds for phase in alone) / sum(phase.cpu_seconds for phase in alone) if alone else 1
    ends: dict[str, float] = {}
    for package, dependencies in depends.items():
        own = (phase.seconds_on(cores, share if phase in ahead else 1) for phase in phases if phase.package == package)
        ends[package] = max((ends[name] for name in dependencies), default=0) + sum(own)
    return max(ends.values())
