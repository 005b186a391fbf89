#!/usr/bin/env python3
"""Measures gpuprobe itself on a GPU: the figures of docs/performance.md.

Exits 1 if a target is missed. `scale`, `search` and `report` need no GPU. `busy` and `advice` need
the tests' build, and `trace_accuracy` and `trace_speed` need that and PyTorch. `cures` needs nvcc
and patch, `memcheck` compute-sanitizer, and `counters`, `kernels` and `trace_accuracy` need ncu.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.advice import advice, search
from bench.compute import compute
from bench.cures import cures
from bench.harness import PATTERN, ROOT, Bench, exit_code
from bench.mechanisms import mechanisms
from bench.memory import memory
from bench.regression import repeatability
from bench.scale import report, scale
from bench.shared import accuracy, reference, speed
from bench.steadiness import busy
from bench.timing import kernels, snippets
from bench.tools import counters, memcheck
from bench.tracing import trace_accuracy, trace_speed
from bench.warp import warps

ON_GPU = (
    accuracy,
    reference,
    speed,
    warps,
    memory,
    compute,
    mechanisms,
    snippets,
    kernels,
    advice,
    repeatability,
    busy,
    memcheck,
    counters,
    trace_accuracy,
    trace_speed,
    cures,
)
PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (*ON_GPU, scale, search, report)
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
        if any(PARTS[name] in ON_GPU for name in arguments.parts or PARTS):
            if (code := exit_code(bench.command(PATTERN))) in (2, 3, 4):
                return code
            print(json.dumps(bench.last_result()["environment"]))
        for name in arguments.parts or PARTS:
            print(f"{name}: {PARTS[name].__doc__}", flush=True)
            PARTS[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
