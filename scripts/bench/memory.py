"""The figures and the speed of the memory probes, against what is known of an H100."""

from bench.harness import Bench, figure, seconds
from bench.warp import values_of

LATENCY = "global_latency"
OTHERS = (
    "global_bandwidth",
    "global_stride_sweep",
    "cache_line_granularity",
    "tlb_reach",
    "address_aliasing",
    "sm_topology",
    "host_transfer",
)


def latency(bench: Bench) -> None:
    document = bench.result(LATENCY)
    bench.within("sizes", len(document["rows"]), 60, 1000)
    levels = {one["name"]: one for one in values_of(document, "levels")["levels"]}
    l2, dram = (levels[name]["latency_cycles"] for name in ("l2", "dram"))
    ranges = {"l1": (31, 33), "l2": (255, 285), "far_l2": (l2, dram), "dram": (640, 710)}
    for name, (least, most) in ranges.items():
        bench.within(f"{name}, cycles", levels[name]["latency_cycles"], least, most)
    bench.within("l1's capacity, KiB", levels["l1"]["capacity_bytes"] / 1024, 200, 256)
    for finding in bench.result("cache_line_granularity")["findings"]:
        values = finding["values"]
        bench.within(f"{values['level']}'s line, bytes", values["line_bytes"], 128, 128)
        bench.within(f"{values['level']}'s sector, bytes", values["sector_bytes"], 32, 32)


def bandwidth(bench: Bench) -> None:
    for row in bench.result("global_bandwidth")["rows"]:
        figure(f"{row['level']} {row['op']}", f"{row['gb_per_s']:.0f} GB/s")
        if (row["level"], row["op"]) == ("l2", "read"):
            bench.within("  of a plain kernel's 8,007 GB/s, %", row["gb_per_s"] / 80.07, 100, 115)
        if row["level"] == "dram":
            least = {"read": 94, "write": 96, "copy": 88}[row["op"]]
            bench.within("  of the pin rate, %", 100 * row["share_of_limit"], least, 100)
            if runtime := row["runtime_gb_per_s"]:
                behind = 100 * (1 - row["gb_per_s"] / runtime)
                bench.target(f"  behind the runtime's {runtime:.0f} GB/s, %", behind, 2)


def memory(bench: Bench) -> None:
    """The memory probes: an H100's figures, and whole-process times."""
    latency(bench)
    bandwidth(bench)
    for probe in (LATENCY, *OTHERS):
        most = 10 if probe == LATENCY else 5
        bench.target("  s", seconds(bench, probe, bench.command(probe), 3), most)
    bench.target("  s", seconds(bench, "calibrate", bench.calibrate(), 3), 5)
