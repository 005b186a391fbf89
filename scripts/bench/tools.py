"""gpuprobe under NVIDIA's tools."""

import csv
import subprocess
import sys

from bench.harness import DIVERGENCE, GEMM, PATTERN, POLICY, ROOT, STRIDE, SWEEP, Bench, exit_code

EVERY_STRIDED = ("mode=fixed,wrapped,bounded", "width=4,8,16", "offset=3")
MATRIX_FORMS = [
    f"{op}.x{count}{trans}"
    for op in ("ldmatrix", "stmatrix")
    for count in (1, 2, 4)
    for trans in ("", ".trans")
]


def memcheck(bench: Bench) -> None:
    """Every kernel under compute-sanitizer. Its timings mean nothing there."""
    runs = [
        bench.command(STRIDE, "stride=0,1,32"),
        bench.command("shared_pad_effect", "stride=1,31,32"),
        bench.command(PATTERN, "op=load,store", "width=1,2,4,8,16"),
        bench.command(PATTERN, "op=" + ",".join(MATRIX_FORMS)),
        bench.command(PATTERN, "op=atomic,cp.async", "width=4,8"),
        bench.command(PATTERN, "op=cp.async", "width=16"),
        bench.command("shared_matrix_load", "pitch=16,4096"),
        bench.command(SWEEP, "period=31..33", "stride=0,31,32,1800,4096"),
        bench.command(SWEEP, "period=32", "stride=1,31", "timer=event", "warps=2", "span=100"),
        bench.command(POLICY, "mode=4", "warps=5,32", "repeats=3"),
        bench.command(DIVERGENCE, "roles=shared_conflict+idle+global_load", "memory=dram"),
        bench.command("warp_scheduler_map", "warps=5"),
        bench.command("warp_latency_hiding", "warps=32", "repeats=3"),
        bench.command("warp_branch_divergence"),
        bench.command("global_latency", "bytes=128,1000,1MiB", "cache=ca,cg,cv,nc", "sm=0"),
        bench.command("global_stride_sweep", "bytes=1MiB", "stride=1,7", *EVERY_STRIDED),
        bench.command("global_bandwidth", "level=shared,l1,l2"),
        bench.command("cache_line_granularity", "bytes=512"),
        bench.command("tlb_reach", "bytes=1MiB,1GiB"),
        bench.command("address_aliasing", "stride_bytes=128,4MiB"),
        bench.command("sm_topology"),
        bench.command("host_transfer", "bytes=1,4KiB"),
        bench.command("instruction_pipeline"),
        bench.command("instruction_table", "form=add.u32,div.rn.f32,atom.*,bar.sync"),
        bench.command("snippet", "ptx=ld.global.u64 %0, [%0]"),
        bench.command("kernel", f"file={ROOT}/examples/padded_transpose.cu", "define=PAD=0,1"),
        bench.command(
            "occupancy_cliff", "sweep=registers,spills", "registers=32,128", "threads=33"
        ),
        bench.command("roofline", "fmas_per_element=31,64"),
        bench.command("tensor_core_throughput", "warps=12"),
        bench.command("async_copy", "tile_bytes=32KiB", "stages=1,3"),
        bench.command("async_copy", "tile_bytes=3KiB,40KiB", "stages=2", "blocks_per_sm=2"),
        bench.command("constant_cache", "bytes=128,64KiB", "addresses=1,32"),
        bench.command("instruction_cache", "bytes=1KiB"),
        bench.command("texture_cache", "bytes=128,1MiB"),
        bench.command("register_banks", "reuse=a"),
        bench.command("code_shape", "bytes=4KiB"),
        bench.command("cluster_shared_memory", "cluster_blocks=2,6"),
        bench.command("sync_cost"),
        bench.command("atomic_contention", "stride=32"),
        bench.command("memory_contention", "repeats=3"),
        bench.command("launch_overhead", "argument_bytes=4096"),
        bench.command("launch_transients", "step=1,64", "repeats=3"),
    ]
    if GEMM in bench.probes():
        runs.append(bench.command(GEMM, "m=200", "n=264", "k=72"))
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
