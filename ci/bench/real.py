"""Benchmarks that unpack and pack real ROCm libraries."""

import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from measure import Bench, Case, compare, shell

BYTES_PER_SECOND = 20e6


class ThrottledHandler(SimpleHTTPRequestHandler):
    """Serves files with one bandwidth limit for all connections."""

    lock = threading.Lock()
    free_at = 0.0

    def copyfile(self, source: Any, outputfile: Any) -> None:
        while piece := source.read(1 << 18):
            with ThrottledHandler.lock:
                start = max(ThrottledHandler.free_at, time.monotonic() - 0.05)
                ThrottledHandler.free_at = due = start + len(piece) / BYTES_PER_SECOND
            time.sleep(max(0, due - time.monotonic()))
            outputfile.write(piece)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def unpack(bench: Bench) -> None:
    served = bench.cache / "served"
    debs = sorted(served.glob("apt/pool/**/*.deb"))
    rocm = f"{bench.stackup} install --rocm 5.5.1 --gfx gfx90a --rocm-key {served}/key.asc rocm,profile=runtime"
    local, clear = f"--rocm-repo {served}/apt --prefix site", "rm -rf site tree restored"
    dpkg = Case("dpkg -x in turn", f"sh -ec '{'; '.join(f'dpkg -x {deb} tree' for deb in debs)}'", clear, 3)
    compare(
        f"Verify and unpack rocBLAS, RCCL and rocFFT, {sum(deb.stat().st_size for deb in debs) / 1e6:.0f} MB of debs",
        dpkg,
        Case("stackup, unpruned", f"{rocm},prune=false {local}", clear, 3),
        Case("stackup, pruned", f"{rocm} {local}", clear, 3),
    )

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(ThrottledHandler, directory=str(served)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    each = " ".join(f"-o /dev/null {url}/{deb.relative_to(served)}" for deb in debs)
    compare(
        "The same from a server limited to 20 MB/s",
        Case("the download alone", f"curl -sf {each}", runs=1),
        Case("stackup, unpruned", f"{rocm},prune=false --rocm-repo {url}/apt --prefix site", clear, 3),
    )

    compare(
        "Pack that tree",
        Case("stackup", f"{bench.stackup} cache push --prefix site --cache cache", "rm -rf cache", 3),
        Case("tar czf", "tar -C site -czf tree.tgz rocm-5.5.1", runs=1),
    )
    ours, theirs = (next(bench.work.glob(name)).stat().st_size / 1e6 for name in ("cache/rocm/*.zst", "tree.tgz"))
    print(f"  {ours:.0f} MB against {theirs:.0f} MB, {ours / theirs:.2f}x")
    restore = f"{rocm},prune=false --rocm-repo {served}/apt --prefix restored --cache cache"
    if " 1 restored" not in shell(f"{clear}; {restore} 2>&1"):
        raise SystemExit("The cache was not used.")
    compare(
        "Restore it at another path",
        Case("stackup", restore, clear, 3),
        Case("tar xzf", "tar -C tree -xzf tree.tgz", f"{clear}; mkdir tree", 3),
    )
    shell(clear)
