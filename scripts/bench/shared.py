"""The accuracy and speed of the shared-memory probes."""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from bench.harness import PATTERN, ROOT, STRIDE, SWEEP, Bench, Document, exit_code, figure, seconds


def largest(document: Document, prefix: str) -> float:
    cells = (v for row in document["rows"] for k, v in row.items() if k.startswith(prefix))
    return float(max((abs(cell) for cell in cells if cell is not None), default=0))


def accuracy(bench: Bench) -> None:
    """Every row of every probe against its fitted law."""
    for probe in (STRIDE, "shared_pad_effect", PATTERN):
        document = bench.result(probe)
        bench.target(f"{probe}: latency residual", largest(document, "latency_residual"), 0.25)
        bench.target(f"{probe}: issue residual", largest(document, "issue_residual"), 0.4)
        if probe == STRIDE:
            apart = max(abs(r["event_cycles"] / r["issue_cycles"] - 1) for r in document["rows"])
            bench.target("events against clock64, %", 100 * apart, 5)
    for sets in (("op=load,store", "width=1,2"), ("op=stmatrix",)):
        document = bench.result(PATTERN, *sets, "index=lane*i", "steps=257")
        bench.target(f"{sets}: latency residual", largest(document, "latency_residual"), 0.25)
        bench.target(f"{sets}: issue residual", largest(document, "issue_residual"), 0.4)
    bench.target(f"{SWEEP}: latency residual", largest(bench.result(SWEEP), "residual"), 0.25)


def reference(bench: Bench) -> None:
    """The independently measured patterns, measured again."""
    by_access = defaultdict(list)
    with (ROOT / "tests/data/shared_patterns.csv").open() as file:
        for row in csv.DictReader(file):
            by_access[row["op"], row["width"]].append(row)
    latency, issue = [], []
    for (op, width), rows in by_access.items():
        lanes = [[int(x) if x != "-1" else None for x in r["lane_offsets"].split()] for r in rows]
        spec = bench.folder / "spec.json"
        params = {"op": op, "width": width, "lanes": lanes}
        spec.write_text(json.dumps({"probe": PATTERN, "params": params}))
        for ours, theirs in zip(bench.result(str(spec))["rows"], rows, strict=True):
            issue.append(abs(ours["issue_cycles"] - ours["wavefronts"]))
            if op == "load":
                latency.append(abs(ours["latency_cycles"] - float(theirs["latency_cycles"])))
    bench.target(f"latency against the reference, {len(latency)} patterns", max(latency), 0.25)
    bench.target(f"issue against max(W, G), {len(issue)} patterns", max(issue), 0.4)


def peak_mib(command: list[str]) -> float:
    """The peak resident sizes of the runner and of its worker, added up."""
    peaks: dict[str, int] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        pid = str(process.pid)
        while process.poll() is None:
            try:
                for one in (pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
                    status = Path(f"/proc/{one}/status").read_text()
                    peaks[one] = int(status.split("VmHWM:")[1].split()[0])
            except (OSError, IndexError):
                continue  # it has just ended
    if len(peaks) < 2:
        sys.exit("the memory of the runner and its worker could not be read from /proc")
    return sum(peaks.values()) / 1024


def speed(bench: Bench) -> None:
    """Whole processes: start-up, model, measurement, JSON and exit."""
    one_cell = bench.command(SWEEP, "period=32", "stride=31")
    exit_code(one_cell)
    seconds(bench, "one cell (CUDA's start and exit)", one_cell, 11)
    default = seconds(bench, "default sweep, 1.06 million patterns", bench.command(SWEEP), 11)
    bench.target("default sweep, s", default, 1.0)
    bench.target("default sweep, MiB", peak_mib(bench.command(SWEEP)), 500)
    tenfold = seconds(
        bench, "ten times the patterns", bench.command(SWEEP, "warps=10", "span=16384"), 5
    )
    bench.target("its cost over the default's", tenfold / default, 10)
    seconds(bench, "default sweep, timer=event", bench.command(SWEEP, "timer=event"), 3)
    apart = [abs(r["event_cycles"] / r["wavefronts_mean"] - 1) for r in bench.last_result()["rows"]]
    figure("its cells against the model", f"at most {100 * max(apart):.1f}%")
    published = bench.command(str(ROOT / "configs/examples/published_phase_sweep.json"))
    seconds(bench, "published set-up, 50 million patterns", published, 3)
    whole = bench.suite("all", bench.folder / "all")
    bench.target("run all, s", seconds(bench, "every probe", whole, 5), 20)
