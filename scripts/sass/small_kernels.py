"""The kernels of kernels/cache/, kernels/code/ and kernels/launch/."""

from functools import partial

from sass.compute import Check, check_last_reading, check_overhead, loop_of
from sass.listing import Code, innermost_loops, require

# As in the kernels: each body's length, and the order of each enum.
CONSTANT_BODIES = (8, 24)
HITS = 32
TEXTURE, PLAIN, READ_ONLY = range(3)
DOT_BODIES = (1, 3)
DOT_TERMS = 64
AS_TREE = 32
ROUND_FMAS = 128


def check_constant(length: int, code: Code) -> None:
    """Each load takes its address from a lane's own register, with nothing between two."""
    loops = [
        loop
        for loop in innermost_loops(code)
        if sum(one.base == "LDC" and "[R" in one.operands for one in loop) == length
    ]
    require(len(loops) == 1, f"{len(loops)} loops of {length} constant loads, not 1")
    check_overhead(loops[0], "LDC")
    check_last_reading(code)


def check_hits(path: int, code: Code) -> None:
    reads = [
        one for loop in innermost_loops(code) for one in loop if one.fetches or one.base == "LDG"
    ]
    require(len(reads) == HITS, f"an iteration holds {len(reads)} reads, not {HITS}")
    for one in reads:
        right = one.fetches == (path == TEXTURE) and ("CONSTANT" in one.opcode) == (
            path == READ_ONLY
        )
        require(right, f"an iteration holds {one.opcode}")
    check_last_reading(code)


def check_dot(sums: int, products: int, code: Code) -> None:
    """No term is shared or left out, and the sums are added up as often as they must be."""
    iteration = loop_of(code, "FFMA", DOT_TERMS * products)
    additions = sum(one.base == "FADD" for one in iteration)
    require(additions == (sums - 1) * products, f"an iteration holds {additions} FADD")
    check_overhead(iteration, "FFMA", "FADD", "LDCU")
    check_last_reading(code)


def check_slice(code: Code) -> None:
    loads = [one.opcode for loop in innermost_loops(code) for one in loop if one.base == "LDG"]
    require(loads == ["LDG.E.128.STRONG.GPU"], f"it reads by {' '.join(loads)}")
    check_last_reading(code)


def check_steps(code: Code) -> None:
    """However many steps it makes, it reads and writes 16 bytes a lane once."""
    moves = [one.base for one in code if one.base in ("LDG", "STG") and ".128" in one.opcode]
    require(moves == ["LDG", "STG"], f"it moves by {' '.join(moves)}")


def check_rounds(code: Code) -> None:
    check_overhead(loop_of(code, "FFMA", ROUND_FMAS), "FFMA")
    check_last_reading(code)


CHECKS: dict[str, Check] = {
    **{f"cache_constant<{i}>": partial(check_constant, n) for i, n in enumerate(CONSTANT_BODIES)},
    **{f"cache_hits<{path}>": partial(check_hits, path) for path in (TEXTURE, PLAIN, READ_ONLY)},
    **{
        f"code_dot<{sums}, {body}>": partial(check_dot, sums, products)
        for sums in (*range(1, 17), AS_TREE)
        for body, products in enumerate(DOT_BODIES)
    },
    **{f"launch_offset<{work}>": check_rounds for work in range(3)},
    "code_steps": check_steps,
    "launch_slice": check_slice,
}
