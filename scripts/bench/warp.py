"""The figures and the speed of the warp probes."""

from typing import Any

from bench.harness import DIVERGENCE, POLICY, Bench, Document, figure, seconds

IN_TURN = "dependent_alu+independent_alu+shared_load+global_load"


def values_of(document: Document, finding: str) -> dict[str, Any]:
    values: dict[str, Any] = next(f for f in document["findings"] if f["id"] == finding)["values"]
    return values


def sampling(bench: Bench) -> None:
    """The issue-policy probe keeps no curve. The same races are run with one."""
    races = [
        (4, 4, IN_TURN),
        (4, 8, f"{IN_TURN}+{IN_TURN}"),
        (0, 8, "independent_alu*8"),
        (1, 8, "dependent_alu+independent_alu*7"),
    ]
    apart = []
    for mode, count, roles in races:
        # A long race, so that one step more or less is little even to a starved warp.
        plain = bench.result(POLICY, f"mode={mode}", f"warps={count}", "budget=8000000")["rows"]
        sampled = bench.result(DIVERGENCE, f"roles={roles}", "budget=8000000")["rows"]
        for one, other in zip(plain, sampled[:count], strict=True):
            apart.append(abs(other["ops_per_cycle"] / one["ops_per_cycle"] - 1))
    bench.target(f"rates with and without a curve, {len(apart)} warps, %", 100 * max(apart), 1)


def warps(bench: Bench) -> None:
    """The warp probes: their known figures, the cost of the curve, and whole-process times."""
    rates = [row["ops_per_cycle"] for row in bench.result(POLICY, "mode=0", "warps=4")["rows"]]
    bench.within("four independent warps, operations a cycle", min(rates), 0.78, 1)
    bench.target("their difference, %", 100 * (max(rates) / min(rates) - 1), 0.1)
    document = bench.result(DIVERGENCE)
    alone = {one["role"]: one["cycles_per_op"] for one in values_of(document, "alone")["roles"]}
    bench.within("dependent FMA, cycles", alone["dependent_alu"], 4.0, 4.3)
    for one in values_of(document, "scheduler_sharing")["companies"]:
        if {one["role"], one["beside"]} == {"dependent_alu", "independent_alu"}:
            text = f"{one['ops_per_cycle']:.4f} a cycle; loses {100 * one['loss']:.1f}%"
            figure(f"{one['role']} beside {one['beside']}", text)
    found = values_of(bench.result("warp_scheduler_map"), "schedulers")["count"]
    bench.within("schedulers found", found, 4, 4)
    sampling(bench)
    for probe in bench.probes():
        if probe.startswith("warp_"):
            bench.target("  s", seconds(bench, probe, bench.command(probe), 3), 3)
