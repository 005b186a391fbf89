#!/usr/bin/env python3
"""Checks in a binary's SASS that each timed region holds what it is meant to time.

A kernel that has no rule fails, unless it is listed here as one that is not timed.
Needs cuobjdump and nvdisasm on PATH.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from sass import compute, memory, shared, small_kernels, sync, warp
from sass.listing import Code, WrongError, architectures, kernels_of, require, version_of

# These prepare, verify or watch a measurement, or are timed only as a whole launch.
UNTIMED = (
    "add_one",
    "compare_buffers",
    "compute_relu",
    "count_launch",
    "fill_buffer",
    "find_difference",
    "link",
    "link_ring",
    "placement",
    "take_stamps",
    "watch_clocks",
)


def needs_rule(name: str, code: Code) -> bool:
    """A kernel whose instruction the architecture lacks is a bare trap there."""
    is_untimed = any(name == one or f"{len(one)}{one}" in name for one in UNTIMED)
    is_trap = any(one.base == "BPT" for one in code) and not any(
        one.reads_clock or one.touches_memory for one in code
    )
    return not is_untimed and not is_trap


def problems(kernels: dict[str, Code], arch: str) -> Iterator[str]:
    sm = version_of(arch)
    checks = shared.CHECKS | warp.CHECKS | memory.CHECKS | compute.checks_for(sm, kernels)
    checks |= small_kernels.CHECKS | sync.checks_for(sm)
    for name, check in checks.items():
        if ("stmatrix" in name and sm < 90) or ("cp.async" in name and sm < 80):
            continue  # the instruction does not exist there
        try:
            require(name in kernels, "it is missing")
            check(kernels[name])
        except WrongError as wrong:
            yield f"{name[:120]}: {wrong}"
    for name, code in kernels.items():
        if name not in checks and needs_rule(name, code):
            yield f"{name[:120]}: it has no rule in scripts/sass/"


def problems_in(binary: str, arch: str) -> list[str]:
    return [f"{arch} {text}" for text in problems(kernels_of(binary, arch), arch)]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} BINARY")
    archs = architectures(sys.argv[1])
    with ProcessPoolExecutor() as pool:
        wrong = [text for own in pool.map(partial(problems_in, sys.argv[1]), archs) for text in own]
    print("\n".join(wrong) or f"timed regions are as meant for: {' '.join(archs) or 'nothing'}")
    return 1 if wrong or not archs else 0


if __name__ == "__main__":
    sys.exit(main())
