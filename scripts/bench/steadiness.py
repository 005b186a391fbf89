"""Whether the same question gets the same answer: again, and beside another process."""

import math
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import Bench, Document, exit_code, figure

# Milliseconds of work in each period, and the period.
LIGHT = ("1", "16.667")
HEAVY = ("20", "0")


def repeatability(bench: Bench) -> None:
    """calibrate, again and again."""
    codes = [exit_code([*bench.calibrate(), "--strict"]) for _ in range(20)]
    bench.target("runs of 20 that did not pass", sum(code != 0 for code in codes), 0)


@contextmanager
def other_process(bench: Bench, load: tuple[str, str]) -> Iterator[None]:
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


def tolerances_apart(quiet: Document, loaded: Document) -> float:
    """The largest difference in any measured cell, as a share of its column's tolerance."""
    shares = []
    for column in quiet["columns"]:
        name = column["name"]
        absolute, relative = column.get("tolerance") or 0, column.get("relative_tolerance") or 0
        for ours, theirs in zip(quiet["rows"], loaded["rows"], strict=True):
            if (absolute or relative) and ours[name] is not None:
                apart = math.inf if theirs[name] is None else abs(theirs[name] - ours[name])
                shares.append(apart / max(absolute, relative * abs(ours[name])))
    return float(max(shares))


def judge_beside(bench: Bench, probe: str, quiet: Document) -> None:
    bench.out.unlink(missing_ok=True)
    run = subprocess.run(bench.command(probe), capture_output=True, text=True, check=False)
    loaded = bench.last_result()
    lost = 100 * loaded["health"]["lost_ms"] / loaded["health"]["watched_ms"]
    name = f"{probe}, {lost:.0f}% lost"
    if run.returncode == 0:
        bench.target(f"{name}: tolerances apart", tolerances_apart(quiet, loaded), 1)
    elif run.returncode == 5 and "another process" in run.stdout:
        figure(name, "inconclusive, naming the other process")
    else:
        bench.target(f"{name}: exit code", run.returncode, 0)


def busy(bench: Bench) -> None:
    """Beside another process: the quiet figures, or exit 5 naming it."""
    quiet = {probe: bench.result(probe) for probe in bench.probes()}
    for load in (HEAVY, LIGHT):
        print(f" kernels of {load[0]} ms, with a period of {load[1]} ms")
        with other_process(bench, load):
            for probe, document in quiet.items():
                judge_beside(bench, probe, document)
            if load == LIGHT:
                codes = [exit_code(bench.calibrate()) for _ in range(10)]
                bench.target("runs of calibrate, of 10, that did not pass", 10 - codes.count(0), 0)
