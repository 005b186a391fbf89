"""The kernels of kernels/memory/."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from sass.listing import Code, innermost_loops, require
from sass.warp import longest_chain

# As in the kernels: loads_per_round, loads_in_flight, and the order of each enum.
ROUND = 32
IN_FLIGHT = {1: 16, 2: 8, 4: 8}
CACHE_MARKS = ("", "STRONG.GPU", "STRONG.SYS", "CONSTANT")
SHARED, L1, GLOBAL = range(3)
READ, WRITE, COPY = range(3)
MOST_ROUND_OVERHEAD = 28


def memory_loops(code: Code) -> list[Code]:
    return [loop for loop in innermost_loops(code) if any(one.touches_memory for one in loop)]


def check_chase(mark: str, code: Code) -> None:
    """A round is one chain of loads of that cache operator, with one reading of the clock."""
    rounds = [loop for loop in memory_loops(code) if not any(one.base == "BAR" for one in loop)]
    require(len(rounds) == 1, f"{len(rounds)} loops of loads, not 1")
    loads = [one for one in rounds[0] if one.touches_memory]
    opcodes = {one.opcode for one in loads}
    expected = f"LDG.E.64.{mark}".removesuffix(".")
    require(opcodes in ({expected}, {f"{expected}.SYS"}), f"a round holds {' '.join(opcodes)}")
    require(not any(one.predicated for one in loads), "a round may skip a load")
    chain = longest_chain(rounds[0], loads[0].opcode)
    require(len(loads) == chain == ROUND, f"{len(loads)} loads make a chain of {chain}")
    require(len(rounds[0]) <= ROUND + MOST_ROUND_OVERHEAD, "a round has too much else")
    require(sum(one.reads_clock for one in rounds[0]) == 1, "a round must read the clock once")


def check_texture_chase(code: Code) -> None:
    rounds = [loop for loop in innermost_loops(code) if sum(one.fetches for one in loop) == ROUND]
    require(len(rounds) == 1, f"{len(rounds)} loops of {ROUND} fetches, not 1")
    require(len(rounds[0]) <= ROUND + MOST_ROUND_OVERHEAD, "a round has too much else")
    require(sum(one.reads_clock for one in rounds[0]) == 1, "a round must read the clock once")


def check_stream(space: int, op: int, vectors: int, code: Code) -> None:
    """Every iteration makes all of its 16-byte accesses, and those to global memory pass L1 by."""
    iterations = memory_loops(code)
    require(len(iterations) == 1, f"{len(iterations)} loops of accesses, not 1")
    accesses = [one for one in iterations[0] if one.touches_memory]
    load, store = ("LDS", "STS") if space == SHARED else ("LDG", "STG")
    kinds = {READ: [load], WRITE: [store], COPY: [load, store]}[op]
    counts = Counter(one.base for one in accesses)
    require(counts == dict.fromkeys(kinds, vectors), f"an iteration holds {dict(counts)}")
    for one in accesses:
        right = ".128" in one.opcode and ("STRONG.GPU" in one.opcode) == (space == GLOBAL)
        require(right and not one.predicated, f"an iteration holds {one.opcode}")


def check_strided(words: int, code: Code) -> None:
    """Each element is one load, and none is left until it is known whether the sum is wanted."""
    loads = [one for one in code if one.base == "LDG"]
    widths = [2 if ".64" in one.opcode else 4 if ".128" in one.opcode else 1 for one in loads]
    require(widths == [words] * IN_FLIGHT[words], f"its loads have {widths} words")
    first_use = next(one for one in code if one.base in ("SHFL", "STG"))
    require(loads[-1].address < first_use.address, "a load follows the checksum")


STREAMS = [(SHARED, READ, 2), (SHARED, WRITE, 2), (L1, READ, 2)] + [
    (GLOBAL, op, vectors) for op in (READ, WRITE, COPY) for vectors in (1, 2, 4, 8)
]
CHECKS: dict[str, Callable[[Code], None]] = {
    **{f"memory_chase<{i}>": partial(check_chase, mark) for i, mark in enumerate(CACHE_MARKS)},
    f"memory_chase<{len(CACHE_MARKS)}>": check_texture_chase,
    **{f"memory_stream<{a}, {b}, {c}>": partial(check_stream, a, b, c) for a, b, c in STREAMS},
    **{f"memory_strided<{words}>": partial(check_strided, words) for words in (1, 2, 4)},
}
