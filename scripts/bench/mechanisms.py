"""The probes of caches, synchronisation, launches and code, against independent figures."""

from bench.harness import Bench, Document, figure, seconds

PROBES = (
    "constant_cache",
    "instruction_cache",
    "texture_cache",
    "register_banks",
    "code_shape",
    "cluster_shared_memory",
    "sync_cost",
    "atomic_contention",
    "memory_contention",
    "launch_overhead",
    "launch_transients",
)
LATENCY = "latency_cycles"
PER_INSTRUCTION = "cycles_per_instruction"
RATE = "gops_per_s"
SHARED = "space=shared op=add type=u32 words=own"
GLOBAL = "space=global op=add type=u32"
PAIR = "cluster_blocks=2"
SHARE_ALLOWED = 0.15

# What stand-alone kernels measured on an H100: the probe, its row, the column and the figure.
REFERENCE = (
    ("constant_cache", "addresses=1 bytes=1024", LATENCY, 28),
    ("constant_cache", "addresses=1 bytes=16384", LATENCY, 98),
    ("texture_cache", "path=texture bytes=4096", LATENCY, 88),
    ("instruction_cache", "bytes=16384", PER_INSTRUCTION, 1.05),
    ("instruction_cache", "bytes=65536", PER_INSTRUCTION, 2.2),
    ("instruction_cache", "bytes=196608", PER_INSTRUCTION, 5.4),
    ("cluster_shared_memory", f"target=local {PAIR}", LATENCY, 33),
    ("cluster_shared_memory", f"target=remote {PAIR}", LATENCY, 190),
    ("cluster_shared_memory", f"target=remote {PAIR}", "one_way_bytes_per_cycle_per_sm", 21),
    ("sync_cost", "primitive=cluster_barrier_relaxed", LATENCY, 60),
    ("sync_cost", "primitive=cluster_sync", LATENCY, 747),
    ("sync_cost", "primitive=grid_sync", LATENCY, 2191),
    ("sync_cost", "primitive=fence_block", LATENCY, 9),
    ("sync_cost", "primitive=fence_block", "after_store_cycles", 16),
    ("sync_cost", "primitive=fence_gpu", LATENCY, 670),
    ("sync_cost", "primitive=fence_system", LATENCY, 1244),
    ("atomic_contention", f"{GLOBAL} lanes=1 stride=1 words=own", LATENCY, 283),
    ("atomic_contention", f"{GLOBAL} lanes=32 stride=1 words=common", RATE, 1.36),
    ("atomic_contention", f"{GLOBAL} lanes=1 stride=1 words=common", RATE, 13.3),
    ("atomic_contention", f"{GLOBAL} lanes=1 stride=8 words=own", RATE, 89),
    ("atomic_contention", f"{SHARED} lanes=32 stride=1", PER_INSTRUCTION, 32),
    *(
        ("atomic_contention", f"{SHARED} lanes=1 stride={stride}", PER_INSTRUCTION, stride)
        for stride in (1, 2, 8, 32)
    ),
)


def cell(document: Document, axes: str, column: str) -> float:
    pairs = [pair.split("=") for pair in axes.split()]
    rows = (row for row in document["rows"] if all(str(row[axis]) == is_ for axis, is_ in pairs))
    return float(next(rows)[column])


def mechanisms(bench: Bench) -> None:
    """The families cache, code, sync and launch: an H100's figures, and whole-process times."""
    results: dict[str, Document] = {}
    for probe in PROBES:
        bench.target("  s", seconds(bench, probe, bench.command(probe), 3), 5)
        results[probe] = bench.last_result()
    for probe, axes, column, known in REFERENCE:
        least, most = ((1 + sign * SHARE_ALLOWED) * known for sign in (-1, 1))
        bench.within(f"{axes}, {column}  ", cell(results[probe], axes, column), least, most)
    coalesced = cell(results["atomic_contention"], f"{GLOBAL} lanes=1 stride=1 words=own", RATE)
    figure("coalesced global adds, 10^9 a second", f"{coalesced:.0f}")
