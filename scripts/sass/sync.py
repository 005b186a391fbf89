"""The kernels of kernels/sync/."""

from functools import partial
from itertools import product

from sass.compute import Check, check_last_reading
from sass.listing import Code, innermost_loops, require

# As in the kernels: each body's length, and the order of each enum.
CHAIN_BODIES = (4, 12)
CLUSTER_BODIES = (*CHAIN_BODIES, 8)
ATOMIC_BODIES = (2, 4, 8)
ATOMIC_FORMS = 8
WIDE = 2
WARP, BLOCK, MBARRIER, RELAXED, CLUSTER, GRID, *FENCES = range(9)
FENCE_SCOPES = ("CTA", "GPU", "SYS")
CROWD_VECTORS = 4


def timed_region(code: Code) -> Code:
    check_last_reading(code)
    readings = [i for i, one in enumerate(code) if one.reads_clock]
    return code[readings[0] : readings[-1]]


def require_count(code: Code, starts: str | tuple[str, ...], count: int) -> None:
    found = sum(one.opcode.startswith(starts) for one in code)
    require(found == count, f"it holds {found} of {starts}, not {count}")


def check_primitive(primitive: int, stores: int, length: int, code: Code) -> None:
    """None is merged with its neighbour. Lanes that are together need no instruction to meet, and a
    grid's barrier is the toolkit's own code."""
    region = timed_region(code)
    if primitive == BLOCK:
        require_count(region, "BAR.SYNC", length + 2)
    elif primitive == MBARRIER:
        require_count(region, ("SYNCS.ARRIVE", "ATOMS.ARRIVE"), length)
    elif primitive in (RELAXED, CLUSTER):
        require_count(region, "UCGABAR_WAIT", length)
        require_count(region, "MEMBAR", length if primitive == CLUSTER else 0)
        require_count(region, "BAR.SYNC", 2)
    elif primitive in FENCES:
        scope = FENCE_SCOPES[FENCES.index(primitive)]
        require_count(region, (f"MEMBAR.SC.{scope}", f"MEMBAR.ALL.{scope}"), length)
    require_count(region, "STG", stores * length)


def check_atomic(is_shared: int, length: int, code: Code) -> None:
    region = timed_region(code)
    require_count(region, "ATOMS" if is_shared else ("ATOMG", "RED"), length)


def check_cluster(body: int, code: Code) -> None:
    loads = [one for one in timed_region(code) if one.base in ("LD", "LDS")]
    require(len(loads) == CLUSTER_BODIES[body], f"an iteration holds {len(loads)} loads")
    require(
        all((".128" in one.opcode) == (body == WIDE) for one in loads), "a load's width is wrong"
    )


def check_crowd(stores: int, code: Code) -> None:
    """The crowd's loop and the observer's each pass L1 by."""
    loops = [[one.opcode for one in loop if one.touches_memory] for loop in innermost_loops(code)]
    crowd = [f"{'STG' if stores else 'LDG'}.E.128.STRONG.GPU"] * CROWD_VECTORS
    for meant in (crowd, ["LDG.E.64.STRONG.GPU"]):
        require(meant in loops, f"no loop holds only {' '.join(meant)}")


def checks_for(sm: int) -> dict[str, Check]:
    checks: dict[str, Check] = {f"sync_crowd<{i}>": partial(check_crowd, i) for i in (0, 1)}
    for primitive, stores, body in product(range(FENCES[-1] + 1), (0, 1), (0, 1)):
        check = partial(check_primitive, primitive, stores, CHAIN_BODIES[body])
        if primitive in (RELAXED, CLUSTER):
            for blocks in (2, 4, 8) if sm >= 90 else ():
                checks[f"sync_clustered<{primitive}, {stores}, {body}, {blocks}>"] = check
        elif primitive != MBARRIER or sm >= 80:
            checks[f"sync_primitive<{primitive}, {stores}, {body}>"] = check
    for form, is_shared, body in product(range(ATOMIC_FORMS), (0, 1), range(3)):
        name = f"sync_atomic<{form}, {is_shared}, {body}>"
        checks[name] = partial(check_atomic, is_shared, ATOMIC_BODIES[body])
    for body in range(3) if sm >= 90 else ():
        checks[f"sync_cluster<{body}>"] = partial(check_cluster, body)
    return checks
