"""What every part of the benchmark uses."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SWEEP = "shared_padding_phase_sweep"
STRIDE = "shared_bank_conflict_stride"
PATTERN = "shared_access_pattern"
POLICY = "warp_issue_policy_probe"
DIVERGENCE = "warp_progress_divergence"
GEMM = "gemm_tile_sweep"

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

    def suite(self, name: str, out: Path, *options: str) -> list[str]:
        return [self.binary, "run", name, "--out", str(out), *options]

    def compare(self, old: Path, new: Path, expected: str = "same") -> bool:
        """Whether every result has that status; if not, it shows why. "better" exits 0 too."""
        command = [self.binary, "compare", str(old), str(new), "--strict", "--json"]
        answer = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        seen = " ".join(sorted({one["status"] for one in answer["results"] + answer["unusable"]}))
        if seen != expected:
            subprocess.run(command[:-1], check=False)
        return seen == expected

    def result(self, target: str, *sets: str) -> Document:
        self.out.unlink(missing_ok=True)
        code = exit_code(self.command(target, *sets))
        if code != 0:
            self.target(f"exit code of {target}", code, 0)
        return self.last_result()

    def last_result(self) -> Document:
        document: Document = json.loads(self.out.read_text())
        return document

    def probes(self) -> list[str]:
        listed = json.loads(subprocess.check_output([self.binary, "list", "--json"]))
        return [probe["name"] for probe in listed["probes"]]

    def within(self, name: str, value: float, least: float, most: float) -> None:
        met = least <= value <= most
        self.missed = self.missed or not met
        figure(name, f"{value:.4g} (target: {least:g} to {most:g}){'' if met else '  MISSED'}")

    def target(self, name: str, value: float, most: float) -> None:
        self.missed = self.missed or not value <= most
        figure(name, f"{value:.4g} (target: at most {most:g}){'' if value <= most else '  MISSED'}")


def figure(name: str, value: str) -> None:
    print(f"  {name:<62}{value}", flush=True)


def exit_code(command: list[str]) -> int:
    return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode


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
