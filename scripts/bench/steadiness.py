"""Whether the same question gets the same answer beside another process."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import Bench, exit_code, figure

# Milliseconds of work in each period, and the period.
LIGHT = ("1", "16.667")
HEAVY = ("20", "0")


@contextmanager
def other_process(bench: Bench, load: tuple[str, ...]) -> Iterator[None]:
    program = Path(bench.binary).parent / "tests/gpuprobe_load"
    if not program.exists():
        sys.exit(f"{program} is missing; scripts/test.sh builds it")
    with subprocess.Popen([program, *load], stdout=subprocess.PIPE) as other:
        try:
            if other.stdout is None or not other.stdout.readline():
                sys.exit("the other process did not start")
            yield
            if other.poll() is not None:
                sys.exit("the other process ended too early")
        finally:
            other.terminate()


def judge_beside(bench: Bench, probe: str, quiet: Path) -> None:
    bench.out.unlink(missing_ok=True)
    run = subprocess.run(bench.command(probe), capture_output=True, text=True, check=False)
    loaded = bench.last_result()
    lost = 100 * loaded["health"]["lost_ms"] / loaded["health"]["watched_ms"]
    name = f"{probe}, {lost:.0f}% lost"
    if run.returncode == 0:
        bench.target(f"{name}: not the same", not bench.compare(quiet, bench.out), 0)
    elif run.returncode == 5 and "another process" in run.stdout:
        figure(name, "inconclusive, naming the other process")
    else:
        bench.target(f"{name}: exit code", run.returncode, 0)


def busy(bench: Bench) -> None:
    """Beside another process: the quiet figures, or exit 5 naming it."""
    quiet = bench.folder / "quiet"
    bench.target("exit code of the quiet runs", exit_code(bench.suite("all", quiet)), 0)
    for load in (HEAVY, LIGHT):
        print(f" kernels of {load[0]} ms, with a period of {load[1]} ms")
        with other_process(bench, load):
            for probe in bench.probes():
                judge_beside(bench, probe, quiet / f"{probe}.json")
            if load == LIGHT:
                codes = [exit_code(bench.calibrate()) for _ in range(10)]
                bench.target("runs of calibrate, of 10, that did not pass", 10 - codes.count(0), 0)
