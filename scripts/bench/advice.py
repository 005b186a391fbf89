"""The speed of `advise`, and whether its advice holds on the GPU."""

import json
import subprocess
from pathlib import Path

from bench.harness import ROOT, Bench, Document, figure, seconds

SIDE = 256


def access(op: str, width: int, row: str, col: str, steps: int) -> Document:
    return {"op": op, "width": width, "row": row, "col": col, "steps": steps}


def scattered(seed: int) -> Document:
    """As many steps as cover the tile, no two alike, which no layout cures."""
    mixed = f"(i * 32 + lane + {seed}) * 2654435761 % 4294967291"
    return access("load", 4, f"{mixed} * 40503 >> 11 & 255", f"{mixed} * 69069 >> 23 & 255", 2048)


# Element bytes and four accesses, each of which goes over the whole tile.
WORKLOADS = {
    "FP16 GEMM": (
        2,
        [
            access("store", 16, "i", "lane * 8", 256),
            access("ldmatrix", 16, "i / 16 * 16 + lane % 16", "i % 16 * 16 + lane / 16 * 8", 256),
            access("stmatrix", 16, "i / 8 * 8 + lane % 8", "i % 8 * 32 + lane / 8 * 8", 256),
            access("load", 4, "i / 32 * 8 + lane / 4", "i % 32 * 8 + lane % 4 * 2", 1024),
        ],
    ),
    "bytes by rows, columns, blocks and diagonals": (
        1,
        [
            access("store", 1, "i / 8", "i % 8 * 32 + lane", 2048),
            access("load", 1, "i % 8 * 32 + lane", "i / 8", 2048),
            access("load", 1, "i / 32 * 4 + lane / 8", "i % 32 * 8 + lane % 8", 2048),
            access("load", 1, "i % 8 * 32 + lane", "(i / 8 + lane * 3) % 256", 2048),
        ],
    ),
    "scattered floats": (4, [scattered(seed * 70001) for seed in range(4)]),
}


def search(bench: Bench) -> None:
    """advise without the GPU, for 256 x 256 elements and four accesses, and for recorded traces."""
    path = bench.folder / "tile.json"
    for name, (element_bytes, accesses) in WORKLOADS.items():
        tile = {"rows": SIDE, "cols": SIDE, "element_bytes": element_bytes}
        path.write_text(json.dumps({"tile": tile, "accesses": accesses}))
        command = [bench.binary, "advise", str(path), "--no-gpu"]
        bench.target("seconds", seconds(bench, name, command, 5), 1)
    # No side is a power of two, no layout cures it, and it has the most steps that a tile may.
    mixed = "(i * 1024 + tid) * 2654435761u"
    worst = access("load", 2, f"({mixed} >> 7) % 250", f"({mixed} >> 17) % 250", 2048)
    tile = {"rows": 250, "cols": 250, "element_bytes": 2}
    path.write_text(json.dumps({"tile": tile, "block": [1024], "accesses": [worst]}))
    bench.target("seconds", seconds(bench, "65,536 scattered steps", command, 5), 2)
    for trace in ("plain_kernels", "pytorch"):
        command = [bench.binary, "advise", str(ROOT / f"results/traces/{trace}.json")]
        command += ["--source", str(ROOT / "examples")]
        bench.target("seconds", seconds(bench, f"the trace {trace}", command, 5), 2)


def advice(bench: Bench) -> None:
    """Each example tile measured, and a real transpose with the plain and the advised index."""
    for path in sorted((ROOT / "configs/tiles").glob("*.json")):
        command = [bench.binary, "advise", str(path), "--device=0"]
        seconds(bench, path.stem, command, 3)
        answer = json.loads(subprocess.check_output([*command, "--json"]))
        layouts = [answer["plain"], *answer["candidates"]]
        for one in layouts:
            figure(f"  {one['name']}", f"{one['measured_cycles']:.1f} for {one['wavefronts']}")
        worst = max(one["largest_residual_cycles"] for one in layouts)
        bench.target("  the furthest step from its prediction, cycles", worst, 0.4)
    printed = subprocess.check_output([Path(bench.binary).parent / "tests/gpuprobe_transpose"])
    kernels = {one["kernel"]: one for one in map(json.loads, printed.splitlines())}
    for name, one in kernels.items():
        figure(f"8192 x 8192 floats, {name}", f"{one['median_ms']} ms, {one['gb_per_s']} GB/s")
    ratio = kernels["advised"]["median_ms"] / kernels["plain"]["median_ms"]
    bench.target("the advised transpose's time over the plain one's", ratio, 1)
