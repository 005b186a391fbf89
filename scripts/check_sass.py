#!/usr/bin/env python3
"""Checks in a binary's SASS that each timed region holds what it is meant to time.

Needs cuobjdump and nvdisasm on PATH.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sass import compute, memory, shared, warp
from sass.listing import Code, WrongError, architectures, kernels_of, require, version_of


def problems(kernels: dict[str, Code], arch: str) -> Iterator[str]:
    sm = version_of(arch)
    checks = shared.CHECKS | warp.CHECKS | memory.CHECKS | compute.checks_for(sm, kernels)
    for name, check in checks.items():
        if "stmatrix" in name and sm < 90:
            continue  # the instruction does not exist there
        try:
            require(name in kernels, "it is missing")
            check(kernels[name])
        except WrongError as wrong:
            yield f"{name[:120]}: {wrong}"


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} BINARY")
    archs = architectures(sys.argv[1])
    with ThreadPoolExecutor() as pool:
        found = dict(zip(archs, pool.map(partial(kernels_of, sys.argv[1]), archs), strict=True))
    wrong = [
        f"{arch} {text}" for arch, kernels in found.items() for text in problems(kernels, arch)
    ]
    print("\n".join(wrong) or f"timed regions are as meant for: {' '.join(found) or 'nothing'}")
    return 1 if wrong or not found else 0


if __name__ == "__main__":
    sys.exit(main())
