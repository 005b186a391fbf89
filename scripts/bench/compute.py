"""The figures and the speed of the compute probes, against what is known of an H100."""

from bench.harness import GEMM, Bench, Document, figure, seconds

PROBES = (
    "instruction_pipeline",
    "occupancy_cliff",
    "roofline",
    "tensor_core_throughput",
    "async_copy",
)


def best(document: Document, column: str, **axes: str) -> float:
    rows = [row for row in document["rows"] if axes.items() <= row.items()]
    return max((float(row[column] or 0) for row in rows), default=0)


def cores(bench: Bench) -> None:
    fma = bench.result("instruction_pipeline", "instruction=fp32_fma")["rows"][0]
    bench.within("FP32 FMA, cycles", fma["latency_cycles"], 3.9, 4.1)
    bench.within("  of 128 a cycle, %", fma["ops_per_cycle_per_sm"] / 1.28, 97, 100)
    tensor = bench.result("tensor_core_throughput", "dtype=f16")
    rate = "flops_per_cycle_per_sm"
    bench.within("FP16 mma, FLOP a cycle", best(tensor, rate, instruction="mma"), 2650, 4096)
    bench.within("FP16 wgmma, % of 4,096", best(tensor, rate, instruction="wgmma") / 40.96, 95, 100)


def copies(bench: Bench) -> None:
    read = best(bench.result("global_bandwidth", "level=dram", "op=read"), "gb_per_s")
    staged = bench.result("async_copy")
    for method in ("tma_bulk", "tma_2d"):
        share = 100 * best(staged, "gb_per_s", method=method) / read
        bench.within(f"{method}, % of global_bandwidth's {read:.0f} GB/s", share, 95, 105)
    narrow = 100 * best(staged, "gb_per_s", method="tma_2d_swizzled") / read
    figure("tma_2d_swizzled, %", f"{narrow:.4g}")


def gemms(bench: Bench) -> None:
    for heat in (0, 100):
        variants = "variant=cublas,cutlass_tma_cooperative,cutlass_tma_pingpong"
        rows = bench.result(GEMM, f"heat_ms={heat}", *([variants] if heat else []))["rows"]
        tile = max(rows[1:], key=lambda row: row["tflops"] or 0)
        for row in (rows[0], tile):
            text = f"{row['tflops']:.0f} TFLOP/s at {row['clock_mhz']:.0f} MHz"
            figure(f"{row['variant']}, heat_ms={heat}", text)
        bench.within("  of cuBLAS, %", 100 * tile["share_of_cublas"], 90, 150)
    fp32 = bench.result(GEMM, "variant=fp32_cublas,fp32_pipelined")["rows"][1]
    bench.within("fp32_pipelined, % of cuBLAS", 100 * fp32["share_of_cublas"], 95, 150)


def compute(bench: Bench) -> None:
    """The compute probes: an H100's figures, and whole-process times. It needs CUTLASS."""
    cores(bench)
    copies(bench)
    built = GEMM in bench.probes()
    bench.target(f"{GEMM} is not built", not built, 0)
    if built:
        gemms(bench)
    for probe in (*PROBES, GEMM) if built else PROBES:
        bench.target("  s", seconds(bench, probe, bench.command(probe), 3), 10)
