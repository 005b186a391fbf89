"""The kernels of kernels/warp/."""

from collections import Counter
from collections.abc import Callable

from sass.listing import Code, innermost_loops, require

# As in the kernels: operations_per_step, operations_per_round, and the chains that a task may have.
STEP = 256
ROUND = 64
CHAINS = (1, 2, 4, 8)

# Each role is one of these with 1 or 8 chains. The global load is the one that passes L1 by.
WORKS = ("FFMA", "LDS", "LDG.E.64.STRONG.GPU")
MOST_STEP_OVERHEAD = 16
MOST_ROUND_OVERHEAD = 5


def work_of(opcode: str) -> str:
    """Before sm_80 a plain shared load is LDS.U."""
    return "LDS" if opcode == "LDS.U" else opcode


def longest_chain(loop: Code, work: str) -> int:
    """The most operations in one pass that each need the result of the one before."""
    depths: dict[str, int] = {}
    for one in loop:
        if one.operands.startswith("R") and one.registers:
            result, *sources = one.registers
            depth = max((depths.get(source, 0) for source in sources), default=0)
            depths[result] = depth + (work_of(one.opcode) == work)
    return max(depths.values())


def check_loop(loop: Code, length: int, most_overhead: int) -> tuple[str, float]:
    """That many operations of one kind, and little else. Their kind, and how many chains."""
    work, count = Counter(work_of(one.opcode) for one in loop).most_common(1)[0]
    where = f"the loop at {loop[0].address:#x}"
    require(work in WORKS and count == length, f"{where} holds {count} {work}")
    others = [one for one in loop if work_of(one.opcode) != work]
    require(len(others) <= most_overhead, f"{where} has {len(others)} other instructions")
    memory = [one.base for one in others if one.touches_memory]
    require(not memory, f"{where} also holds {' '.join(memory)}")
    operations = [one for one in loop if one not in others]
    leaves_early = any(one.base == "BRA" and one.address < operations[-1].address for one in others)
    predicated = any(one.predicated for one in operations)
    require(not leaves_early and not predicated, f"{where} may skip an operation")
    return work, length / longest_chain(loop, work)


def check_race(code: Code) -> None:
    loops = list(innermost_loops(code))
    timed = [loop for loop in loops if any(one.reads_clock for one in loop)]
    # An idle warp only starts with the others.
    idle = [loop for loop in timed if any(one.base == "BAR" for one in loop)]
    require(len(idle) == 1, f"{len(idle)} loops for idle warps")
    require(len(idle[0]) < 2 * MOST_STEP_OVERHEAD, "an idle warp works")
    found = [check_loop(loop, STEP, MOST_STEP_OVERHEAD) for loop in timed if loop not in idle]
    for work in WORKS:
        for chains in CHAINS:
            count = found.count((work, chains))
            require(count == 1, f"{count} loops of {work} in {chains} chains")


def check_branch(code: Code) -> None:
    """Each path has a loop of its own, told from the others by what it adds."""
    readings = sum(one.reads_clock for one in code)
    require(readings == 2, f"{readings} clock readings, not 2")
    addends = []
    for loop in innermost_loops(code):
        if fmas := [one for one in loop if one.base == "FFMA"]:
            shape = check_loop(loop, ROUND, MOST_ROUND_OVERHEAD)
            require(shape == ("FFMA", 1), f"the path at {loop[0].address:#x} is not one chain")
            addends += list({one.operands.split()[-1] for one in fmas})
    expected = [str(path + 1) for path in range(32)]
    require(sorted(addends) == sorted(expected), f"the paths add {' '.join(addends)}")


CHECKS: dict[str, Callable[[Code], None]] = {"warp_race": check_race, "warp_branch": check_branch}
