"""The kernels of kernels/shared/. A region is what lies between two readings of the clock."""

from collections.abc import Callable
from functools import partial

from sass.listing import Code, innermost_loops, require

# As in the kernels: the chain lengths, and accesses_per_round.
CHAINS = [4, 20]
ROUND = 16

ACCESSES = [(op, width) for op in ("load", "store") for width in (4, 8, 16)] + [("ldmatrix", 16)]
NARROW = [(op, width) for op in ("load", "store") for width in (1, 2)]
# A matrix instruction's width is that of a lane's registers.
WIDE = ("ldmatrix", "ldmatrix.trans", "stmatrix", "stmatrix.trans", "cp.async")
ISSUED = [*ACCESSES, *NARROW, ("atomic", 4), ("atomic", 8)]
ISSUED += [(op, width) for op in WIDE for width in (4, 8, 16)]
CHAINED = [access for access in ISSUED if access[0].startswith("l")] + [("linked_load", 4)]


def regions(code: Code, count: int) -> list[Code]:
    """Each from the instruction before its first reading to its second reading."""
    readings = [i for i, one in enumerate(code) if one.reads_clock]
    require(len(readings) == 2 * count, f"{len(readings)} clock readings, not {2 * count}")
    for i in readings:
        require(code[i].base in ("CS2R", "CS2UR"), f"the clock is read by {code[i].opcode}")
    return [code[a - 1 : b + 1] for a, b in zip(readings[::2], readings[1::2], strict=True)]


def check_chain(region: Code, op: str, width: int) -> int:
    """Nothing but dependent accesses, between readings that both wait for one. Its length."""
    lead, _, *chain, _ = region
    accesses = [one for one in chain if one.access]
    direct = op == "load" and width >= 4
    step = ["access"] if direct else ["access", "LOP3"]
    expected = step * len(accesses) + (["LOP3"] if direct else [])
    found = ["access" if one.access else one.base for one in chain]
    require(found == expected, f"the chain holds {' '.join(found)}")
    wanted = ("load" if op == "linked_load" else op, width)
    require(all(one.access == wanted for one in accesses), "an access is of another kind")
    require(not any(one.predicated for one in region), "an instruction is predicated")
    require(lead.base == "LOP3" and lead.waits, "the first reading does not wait for a load")
    require(chain[-1].waits, "the second reading does not wait for a load")
    for before, after in zip([lead, *chain], chain, strict=False):
        require(before.registers[0] in after.registers[1:], f"{after.address:#x} is independent")
    return len(accesses)


def check_latency(code: Code, op: str, width: int) -> None:
    both = regions(code, 2)
    lengths = sorted(check_chain(region, op, width) for region in both)
    require(lengths == CHAINS, f"the chains are {lengths} long")
    # Whatever is not a whole step must cost the same in both, or the slope would not cancel it.
    ends = [(region[1].stall, region[-2].stall) for region in both]
    require(ends[0] == ends[1], f"the two chains begin or end differently: {ends}")


def check_burst(region: Code, op: str, width: int) -> None:
    """Whole rounds of accesses, with too little else among them to limit their rate."""
    loops = [loop for loop in innermost_loops(region) if any(one.access for one in loop)]
    require(len(loops) <= 1, f"{len(loops)} loops access shared memory")
    # Before sm_90, ptxas unrolls a loop of ldmatrix whatever it is told, even to no loop at all.
    body = loops[0] if loops else region
    if op == "cp.async":
        # Three empty loads come before the copies and one that waits after them, in either burst.
        loads = [one for one in body if one.base == "LDS"]
        require(not loops and len(loads) <= 4, f"{len(loads)} loads are among the copies")
        body = [one for one in body if one.base != "LDS"]
    accesses = [one for one in body if one.access]
    rounds, rest = divmod(len(accesses), ROUND)
    require(rounds > 0 and rest == 0, f"{len(accesses)} accesses are not whole rounds")
    require(all(one.access == (op, width) for one in accesses), "an access is of another kind")
    require(not any(one.predicated for one in accesses), "an access is predicated")
    others = [one for one in body if not one.access]
    memory = [one.base for one in others if one.touches_memory]
    require(not memory, f"a round also holds {' '.join(memory)}")
    # Four schedulers issue four instructions in the cycle that one wavefront takes.
    require(len(others) <= 2 * len(accesses), f"{len(others)} other instructions are in the way")


def check_issue(code: Code, op: str, width: int) -> None:
    for region in regions(code, 2):
        check_burst(region, op, width)
        marks = [one.base for one in region[1:] if one.access or one.base == "BAR"]
        require(marks[0] == marks[-1] == "BAR", "the accesses do not lie between two barriers")


def check_grid(code: Code, op: str, width: int) -> None:
    check_burst(regions(code, 1)[0], op, width)


CHECKS: dict[str, Callable[[Code], None]] = {
    f"{kernel}<{op}, {width}>": partial(check, op=op, width=width)
    for kernel, check, accesses in (
        ("shared_latency", check_latency, CHAINED),
        ("shared_issue", check_issue, ISSUED),
        ("shared_grid", check_grid, ACCESSES),
    )
    for op, width in accesses
}
