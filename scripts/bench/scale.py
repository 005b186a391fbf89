"""What large results cost the commands that read them."""

import json
import multiprocessing
import os
import statistics
import subprocess
import time
from pathlib import Path

from bench.harness import ROOT, SWEEP, Bench, seconds

SIDE = 400  # periods and strides


def write_made_up_result(binary: str, probe: str, path: Path) -> None:
    """The H100's recording, stretched to 160,000 rows whose figures follow Hopper's law."""
    sets = [f"--set={axis}=1..{SIDE}" for axis in ("period", "stride")]
    model = json.loads(subprocess.check_output([binary, "predict", probe, *sets, "--json"]))
    result = json.loads((ROOT / f"results/h100/{probe}.json").read_text())
    result["params"] = model["params"]
    result["rows"] = [{**result["rows"][0], **row} for row in model["rows"]]
    for row in result["rows"]:
        for name in row:
            stem, _, suffix = name.partition("_cycles")
            wavefronts = row.get(f"wavefronts{suffix or '_mean'}")
            if stem in ("latency", "issue"):
                row[name] = 21 + 2 * wavefronts if stem == "latency" else wavefronts + 0.005432
        if probe == SWEEP:
            period, stride = row["period"], row["stride"]
            banks = [(lane * stride + lane * stride // period) % 32 for lane in range(32)]
            row["worst_latency_cycles"] = 21 + 2 * max(map(banks.count, banks))
    path.write_text(json.dumps(result))


def cost(bench: Bench, name: str, command: list[str]) -> None:
    times, peak_mib = [], 0.0
    for _ in range(3):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        peak_mib = max(peak_mib, usage.ru_maxrss / 1024)
        if status != 0:
            bench.target(f"exit code of {name}", os.waitstatus_to_exitcode(status), 0)
    bench.target(f"{name}: seconds", statistics.median(times), 5)
    bench.target(f"{name}: MiB", peak_mib, 1024)


def scale(bench: Bench) -> None:
    """check and compare on 160,000 rows."""
    path = bench.folder / "large.json"
    for probe in (SWEEP, "shared_pad_effect"):
        # In a process of its own, since a child's peak memory starts at its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_made_up_result, (bench.binary, probe, path))
        print(f" {probe}, {path.stat().st_size / 1e6:.0f} MB")
        cost(bench, "check", [bench.binary, "check", str(path)])
        cost(bench, "compare", [bench.binary, "compare", str(path), str(path)])


def report(bench: Bench) -> None:
    """The page of a full suite's recordings."""
    page = bench.folder / "report.html"
    command = [bench.binary, "report", str(ROOT / "results/h100"), "--out", str(page)]
    bench.target("  s", seconds(bench, "report", command, 5), 2)
    bench.target("  MB", page.stat().st_size / 1e6, 5)
