#!/usr/bin/env python3
"""Measures gpuprobe itself on a GPU: the figures of docs/performance.md.

Exits 1 if a target is missed. Needs compute-sanitizer and ncu on PATH for those two parts.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SWEEP = "shared_padding_phase_sweep"
STRIDE = "shared_bank_conflict_stride"
PATTERN = "shared_access_pattern"

Document = dict[str, Any]


class Bench:
    """Runs gpuprobe, prints figures, and remembers whether any missed its target."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = str(binary)
        self.folder = folder
        self.out = folder / "result.json"
        self.missed = False

    def command(self, target: str, *sets: str) -> list[str]:
        flags = [word for one in sets for word in ("--set", one)]
        return [self.binary, "run", target, *flags, "--out", str(self.out)]

    def calibrate(self) -> list[str]:
        return [self.binary, "calibrate", "--out", str(self.folder / "calibration")]

    def result(self, target: str, *sets: str) -> Document:
        self.out.unlink(missing_ok=True)
        code = exit_code(self.command(target, *sets))
        if code != 0:
            self.target(f"exit code of {target}", code, 0)
        return self.last_result()

    def last_result(self) -> Document:
        document: Document = json.loads(self.out.read_text())
        return document

    def target(self, name: str, value: float, most: float) -> None:
        self.missed = self.missed or not value <= most
        figure(name, f"{value:.4g} (target: at most {most:g}){'' if value <= most else '  MISSED'}")


def figure(name: str, value: str) -> None:
    print(f"  {name:<62}{value}", flush=True)


def exit_code(command: list[str]) -> int:
    return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode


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


def seconds(bench: Bench, name: str, command: list[str], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        code = exit_code(command)
        times.append(time.perf_counter() - start)
        if code != 0:
            bench.target(f"exit code of {name}", code, 0)
    middle = statistics.median(times)
    figure(name, f"{middle:.3f} s (median of {repeats}: {min(times):.3f} to {max(times):.3f})")
    return middle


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
    seconds(bench, "calibrate", bench.calibrate(), 3)


def repeatability(bench: Bench) -> None:
    """calibrate, again and again."""
    codes = [exit_code([*bench.calibrate(), "--strict"]) for _ in range(20)]
    bench.target("runs of 20 that did not pass", sum(code != 0 for code in codes), 0)


def busy(bench: Bench) -> None:
    """Beside another process, a verdict may be inconclusive but never a failure."""
    load = [bench.binary, "run", SWEEP, "--set", "timer=event", "--set", "stride=1..4096:2"]
    load += ["--set", "span=16384", "--out", str(bench.folder / "load.json")]
    with subprocess.Popen(load, stdout=subprocess.DEVNULL) as other:
        time.sleep(2)
        for probe in (SWEEP, "shared_pad_effect", STRIDE):
            codes = Counter(exit_code(bench.command(probe)) for _ in range(3))
            health = bench.last_result()["health"]
            lost = 100 * health["lost_ms"] / health["watched_ms"]
            figure(probe, f"{codes[0]} passed, {codes[5]} inconclusive; {lost:.0f}% of time lost")
            bench.target("  runs that did neither", codes.total() - codes[0] - codes[5], 0)
        bench.target("the other process ended too early", other.poll() is not None, 0)
        other.terminate()


def memcheck(bench: Bench) -> None:
    """Every kernel under compute-sanitizer. Its timings mean nothing there."""
    runs = [
        bench.command(STRIDE, "stride=0,1,32"),
        bench.command("shared_pad_effect", "stride=1,31,32"),
        bench.command(PATTERN, "op=load,store", "width=4,8,16"),
        bench.command(PATTERN, "op=ldmatrix"),
        bench.command(SWEEP, "period=31..33", "stride=0,31,32,1800,4096"),
        bench.command(SWEEP, "period=32", "stride=1,31", "timer=event", "warps=2", "span=100"),
    ]
    clean = 0
    for command in runs:
        bench.out.unlink(missing_ok=True)
        tool = ["compute-sanitizer", "--tool=memcheck", "--target-processes=all"]
        report = subprocess.run([*tool, *command], capture_output=True, text=True, check=False)
        if "ERROR SUMMARY: 0 errors" in report.stdout and bench.out.exists():
            clean += 1
        else:
            print(report.stdout[-2000:], report.stderr[-2000:])
    bench.target(f"runs of {len(runs)} with errors", len(runs) - clean, 0)


def counted_wavefronts(bench: Bench, op: str, width: int, lanes: str) -> float:
    kind = {"load": "ld", "store": "st"}[op]
    metrics = [
        f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{kind}.sum",
        f"smsp__inst_executed_op_shared_{kind}.sum",
    ]
    log = bench.folder / "ncu.csv"
    tool = ["ncu", "--clock-control=none", "--target-processes=all", "--csv", "--print-units=base"]
    tool += ["--kernel-name=regex:shared_issue", f"--metrics={','.join(metrics)}"]
    command = bench.command(PATTERN, f"op={op}", f"width={width}", f"lanes={lanes}")
    exit_code([*tool, f"--log-file={log}", *command])
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    counts = {row["Metric Name"]: float(row["Metric Value"].replace(",", "")) for row in rows}
    if not counts:
        sys.exit(f"ncu counted nothing:\n{log.read_text()}")
    # Each block first fills the memory that the pattern spans: one wavefront to a store.
    document = bench.last_result()
    end_bytes = max(x for x in document["params"]["lanes"][0] if x is not None) + width
    fill = document["environment"]["sms"] * -(-end_bytes // 128) if op == "store" else 0
    return (counts[metrics[0]] - fill) / (counts[metrics[1]] - fill)


def counters(bench: Bench) -> None:
    """Nsight Compute's wavefronts for each instruction, against the model's."""
    pairs = ",".join(f"{16 * pair}*2" for pair in range(16))
    patterns = [
        ("load", 8, "contiguous", "0..248:8"),
        ("load", 8, "stride 4", "0..992:32"),
        ("load", 8, "broadcast (merged)", "0*32"),
        ("load", 16, "stride 2", "0..992:32"),
        ("load", 16, "stride 8", "0..3968:128"),
        ("load", 16, "lanes in pairs (merged)", pairs),
        ("store", 16, "lanes in pairs (not merged)", pairs),
        ("store", 8, "stride 2", "0..496:16"),
    ]
    for op, width, name, lanes in patterns:
        counted = counted_wavefronts(bench, op, width, lanes)
        model = bench.last_result()["rows"][0]["wavefronts"]
        text = f"{op} {width} B, {name}: {counted:.3f} against {model}"
        bench.target(text, abs(counted - model), 0.05)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (accuracy, reference, speed, repeatability, busy, memcheck, counters)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gpuprobe")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"unknown part {unknown[0]}; choose from {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.binary.resolve(), Path(folder))
        if (code := exit_code(bench.command(PATTERN))) in (2, 3, 4):
            return code
        print(json.dumps(bench.last_result()["environment"]))
        for name in arguments.parts or PARTS:
            print(f"{name}: {PARTS[name].__doc__}", flush=True)
            PARTS[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
