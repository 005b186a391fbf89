"""The kernels of kernels/compute/ and kernels/cutlass/."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from sass.listing import Code, innermost_loops, require

Check = Callable[[Code], None]

# As in the kernels: the order of each enum, and each body's chains and their length.
OPERATIONS = ("FFMA", "DFMA", "HFMA2", "IADD3", "IMAD", "MUFU", "SHFL", "ATOMS", "BAR")
PIPELINE_BODIES = ((1, 32), (1, 96), (8, 64))
MMA_BODIES = ((1, 8), (1, 24), (8, 8))
WGMMAS_IN_WIDE_ITERATION = 16
MOST_WGMMA_STALL = 10
F16, BF16, TF32, S8, E4M3 = range(5)
PER_WORD = (2, 2, 1, 4, 4)
TYPE_MARKS = ("F32", "F32.BF16", "F32.TF32", "S8.S8", "F32.E4M3.E4M3")
DENSE, FROM_REGISTERS, SPARSE = range(3)
PLAIN, CP_ASYNC, TMA_BULK, TMA_2D, NO_COPY = range(5)
REGISTER_LIMITS = (*range(32, 256, 8), 255)
MOST_ITERATION_OVERHEAD = 6


def loop_of(code: Code, base: str, count: int) -> Code:
    """The one loop that repeats that instruction, which it must hold so often, or else once more
    where the loop counts with it."""
    loops = [loop for loop in innermost_loops(code) if sum(one.base == base for one in loop) > 1]
    require(len(loops) == 1, f"{len(loops)} loops of {base}, not 1")
    work = [one for one in loops[0] if one.base == base]
    counters = 1 if base in ("IADD3", "IMAD") else 0
    require(
        0 <= len(work) - count <= counters, f"an iteration holds {len(work)} {base}, not {count}"
    )
    require(not any(one.predicated for one in work), "an iteration may skip an instruction")
    return loops[0]


def check_overhead(iteration: Code, *work: str) -> None:
    """Waits are spelled NOP, or before sm_90 as an UIADD3 that never runs."""
    others = [one for one in iteration if one.base not in (*work, "NOP", "UIADD3")]
    require(
        len(others) <= MOST_ITERATION_OVERHEAD, f"an iteration has {len(others)} other instructions"
    )
    require(not any(one.touches_memory for one in others), "an iteration also touches memory")


def chain_length(iteration: Code, base: str) -> int:
    depths: dict[str, int] = {}
    for one in iteration:
        if one.base == base and one.registers:
            result, *sources = one.registers
            depths[result] = 1 + max((depths.get(source, 0) for source in sources), default=0)
    return max(depths.values())


def check_last_reading(code: Code) -> None:
    """A reading runs on past a barrier, unless it waits for the barrier's result."""
    last = max(i for i, one in enumerate(code) if one.reads_clock)
    before = [one.base for one in code[:last] if one.base in ("BAR", "B2R")]
    require(before[-1:] == ["B2R"], "the last reading does not wait for the other warps")


def check_pipeline(base: str, chains: int, length: int, code: Code) -> None:
    iteration = loop_of(code, base, chains * length)
    check_overhead(iteration, base)
    if base != "BAR":
        found = chain_length(iteration, base)
        require(found == length, f"its chains are {found} long, not {length}")
    check_last_reading(code)


def check_mma(opcode: str, chains: int, length: int, code: Code) -> None:
    base = opcode.split(".")[0]
    iteration = loop_of(code, base, chains * length)
    require(
        all(one.opcode == opcode for one in iteration if one.base == base), f"not all are {opcode}"
    )
    check_overhead(iteration, base)
    found = chain_length(iteration, base)
    require(found == length, f"its chains are {found} long, not {length}")
    check_last_reading(code)


def check_emulated_mma(code: Code) -> None:
    """No product is shared between two instructions."""
    loop_of(code, "HMMA", 2 * MMA_BODIES[-1][0] * MMA_BODIES[-1][1])
    check_last_reading(code)


def check_wgmma_iteration(opcode: str, iteration: Code, code: Code) -> None:
    base = opcode.split(".")[0]
    require(
        all(one.opcode == opcode for one in iteration if one.base == base), f"not all are {opcode}"
    )
    check_overhead(iteration, base, "WARPGROUP")
    require(not any(one.base == "LDC" for one in iteration), "an iteration loads a constant")
    waits = sum("DEPBAR" in one.opcode for one in iteration)
    require(waits == 1, f"an iteration waits {waits} times")
    check_last_reading(code)


def check_wide_wgmma(opcode: str, code: Code) -> None:
    check_wgmma_iteration(
        opcode, loop_of(code, opcode.split(".")[0], WGMMAS_IN_WIDE_ITERATION), code
    )


def check_wgmma_chain(opcode: str, code: Code) -> None:
    """Whatever lies between the wait and the next instruction is added to the latency."""
    steps = [loop for loop in innermost_loops(code) if any("GMMA" in one.base for one in loop)]
    issues = [i for step in steps for i, one in enumerate(step) if "GMMA" in one.base]
    require(len(issues) == 1, f"its loops hold {len(issues)} {opcode}, not 1")
    step = steps[0]
    check_wgmma_iteration(opcode, step, code)
    wait = next(i for i, one in enumerate(step) if "DEPBAR" in one.opcode)
    stall = sum(one.stall for one in step[wait : issues[0]])
    require(0 < stall <= MOST_WGMMA_STALL, f"it idles for {stall} cycles after its wait")


def check_resident(values: int, may_spill: bool, code: Code) -> None:
    iteration = loop_of(code, "LDG", values // 8)
    mixes = sum(one.opcode == "IMAD" for one in iteration)
    require(mixes >= values, f"an iteration mixes {mixes} values, not {values}")
    require(may_spill or not any(one.base in ("LDL", "STL") for one in iteration), "it spills")
    check_last_reading(code)


def check_roof(base: str, elements: int, code: Code) -> None:
    """Every load is on its way before the arithmetic begins."""
    check_overhead(loop_of(code, base, 16 * elements), base)
    first = next(i for i, one in enumerate(code) if one.base == base)
    loads = sum(one.base == "LDG" and ".128" in one.opcode for one in code[:first])
    require(loads == 8, f"{loads} loads come before the first FMA, not 8")
    rest = sum(one.base == base for one in code) - 16 * elements
    require(rest == 15 * elements, f"{rest} FMAs follow the rounds")


def check_ridge(base: str, code: Code) -> None:
    """Every load is on its way before the products begin."""
    first = loop_of(code, base, 8)[0].address
    loads = sum(one.base == "LDG" and ".128" in one.opcode and one.address < first for one in code)
    require(loads == 8, f"{loads} loads come before the products, not 8")


def check_staging(method: int, count: int, works: bool, code: Code) -> None:
    """It copies in one way only, and a batch's loads are all in flight before its first store."""
    timed = code[next(i for i, one in enumerate(code) if one.reads_clock) :]
    kinds = ("LDG", "STS", "LDGSTS", "UBLKCP", "UTMALDG", "LDL", "STL")
    moves = [one.base for one in timed if one.base in kinds]
    once = (["LDG"] * count + ["STS"] * count, ["LDGSTS"] * 8, ["UBLKCP"], ["UTMALDG"], [])[method]
    times = max(len(moves) // max(len(once), 1), 2)
    require(moves == times * once, f"it copies by {' '.join(moves)}")
    require(not any(one.opcode.startswith("CALL.ABS") for one in code), "it calls the driver")
    if works:
        check_overhead(loop_of(code, "FFMA", 32), "FFMA")


def check_gemm(fmas: int, code: Code) -> None:
    require(not any(one.base in ("LDL", "STL") for one in loop_of(code, "FFMA", fmas)), "it spills")


def check_cutlass(symbol: str, code: Code) -> None:
    """It multiplies and copies as its name says, and its products do not spill."""
    if "Sm90" in symbol:
        work, copy = "HGMMA", "UTMALDG"
    else:
        work, copy = ("HMMA", "LDGSTS") if "Multistage" in symbol else ("FFMA", "STS")
    counts = Counter(one.base for one in code)
    require(counts[work] > 0 and counts[copy] > 0, f"it lacks {work} or {copy}")
    require(work != "FFMA" or counts["HMMA"] == 0, "it uses tensor cores")
    for loop in innermost_loops(code):
        bases = {one.base for one in loop}
        require(work not in bases or not bases & {"LDL", "STL"}, "its main loop spills")


def wgmma_checks(dtype: int, unit: str, mark: str) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for n in (16, 64, 96, 128, 192, 256):
        for form in (DENSE, FROM_REGISTERS, SPARSE) if n >= 128 else (DENSE, FROM_REGISTERS):
            kind, words = (".SP", 16) if form == SPARSE else ("", 8)
            opcode = f"{unit}GMMA{kind}.64x{n}x{words * PER_WORD[dtype]}.{mark}"
            name = f"compute_wgmma<{dtype}, {n}, {form}, "
            checks[f"{name}0>"] = partial(check_wgmma_chain, opcode)
            checks[f"{name}1>"] = partial(check_wide_wgmma, opcode)
    return checks


def tensor_checks(sm: int, fp8: bool) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for dtype, mark in enumerate(TYPE_MARKS):
        unit = {S8: "I", E4M3: "Q"}.get(dtype, "H")
        for words in (4, 8):
            least = {(F16, 4): 75, (E4M3, 4): 999, (E4M3, 8): 89 if fp8 else 999}
            name = f"compute_mma<{dtype}, {words}, "
            if sm < least.get((dtype, words), 80):
                continue
            if dtype == E4M3 and 90 <= sm < 120:
                checks[f"{name}2>"] = check_emulated_mma
                continue
            opcode = f"{unit}MMA.168{words * PER_WORD[dtype]}.{mark}"
            for body, shape in enumerate(MMA_BODIES):
                checks[f"{name}{body}>"] = partial(check_mma, opcode, *shape)
        for body, shape in enumerate(MMA_BODIES if sm >= 80 and dtype != E4M3 else ()):
            opcode = f"{unit}MMA.SP.168{16 * PER_WORD[dtype]}.{mark}"
            checks[f"compute_mma<{dtype}, 16, {body}>"] = partial(check_mma, opcode, *shape)
        checks |= wgmma_checks(dtype, unit, mark) if sm == 90 else {}
    return checks


def checks_for(sm: int, kernels: dict[str, Code]) -> dict[str, Check]:
    """A toolkit before 12.4 leaves a bare trap for FP8's mma. CUTLASS is checked if it is there."""
    fp8 = any(one.base.endswith("MMA") for one in kernels.get(f"compute_mma<{E4M3}, 8, 2>", []))
    checks = tensor_checks(sm, fp8)
    for op, base in enumerate(OPERATIONS):
        for body, shape in enumerate(PIPELINE_BODIES):
            checks[f"compute_pipeline<{op}, {body}>"] = partial(check_pipeline, base, *shape)
    for limit in REGISTER_LIMITS:
        if limit <= 128:
            checks[f"compute_resident<{limit}, 72>"] = partial(check_resident, 72, True)
        values = (limit + 1) // 8 * 8 - 16
        checks[f"compute_resident<{limit}, {values}>"] = partial(check_resident, values, False)
    copies = [(PLAIN, vectors) for vectors in (1, 2, 4, 8)]
    copies += [(CP_ASYNC, stages) for stages in range(1, 9) if sm >= 80]
    copies += [(method, 0) for method in (TMA_BULK, TMA_2D) if sm >= 90]
    for method, count in copies:
        for works in (False, True):
            name = f"compute_staging<{method}, {count}, {works:d}>"
            checks[name] = partial(check_staging, method, count, works)
    if sm >= 80:
        checks["compute_ridge<0>"] = partial(check_ridge, "HMMA")
    if sm == 90:
        checks["compute_ridge<1>"] = partial(check_ridge, "HGMMA")
    return checks | {
        "compute_roof<4>": partial(check_roof, "FFMA", 32),
        "compute_roof<8>": partial(check_roof, "DFMA", 16),
        f"compute_staging<{NO_COPY}, 0, 1>": partial(check_staging, NO_COPY, 0, True),
        "compute_tiled": partial(check_gemm, 256),
        "compute_pipelined": partial(check_gemm, 1024),
        **{name: partial(check_cutlass, name) for name in kernels if "cutlass" in name},
    }
