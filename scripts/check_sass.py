#!/usr/bin/env python3
"""Checks in a binary's SASS that each timed region holds what it is meant to time.

A region is what lies between two readings of the clock. Needs cuobjdump and nvdisasm on PATH.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# As in kernels/shared/: the order of enum Instruction, the chain lengths, accesses_per_round.
OPS = ("load", "store", "ldmatrix", "linked_load")
CHAINS = [4, 20]
ROUND = 16

ACCESSES = [(op, width) for op in ("load", "store") for width in (4, 8, 16)] + [("ldmatrix", 16)]
CHAINED = [access for access in ACCESSES if access[0] != "store"] + [("linked_load", 4)]

INSTRUCTION = re.compile(
    r"/\*([0-9a-f]{4,})\*/\s+(@!?\w+ )?(\S+) ?(.*?) ?;\s+/\* 0x\w+ \*/\s+/\* (0x\w+) \*/"
)


class WrongError(Exception):
    """A region is not what it should be."""


@dataclass(frozen=True)
class Instruction:
    address: int
    predicated: bool
    opcode: str
    operands: str
    stall: int  # cycles before the next one issues
    waits: bool  # for an earlier load

    @property
    def base(self) -> str:
        return self.opcode.split(".")[0]

    @property
    def registers(self) -> list[str]:
        return re.findall(r"\bR\d+", self.operands)

    @property
    def access(self) -> tuple[str, int] | None:
        if self.base == "LDSM":
            return ("ldmatrix", 16 if self.opcode.endswith(".4") else 0)
        if self.base not in ("LDS", "STS"):
            return None
        width = 16 if ".128" in self.opcode else 8 if ".64" in self.opcode else 4
        return ("load" if self.base == "LDS" else "store", width)


Code = list[Instruction]


def require(condition: bool, message: str) -> None:
    if not condition:
        raise WrongError(message)


def regions(code: Code, count: int) -> list[Code]:
    """Each from the instruction before its first reading to its second reading."""
    readings = [i for i, one in enumerate(code) if "SR_CLOCKLO" in one.operands]
    require(len(readings) == 2 * count, f"{len(readings)} clock readings, not {2 * count}")
    for i in readings:
        require(code[i].base in ("CS2R", "CS2UR"), f"the clock is read by {code[i].opcode}")
    return [code[a - 1 : b + 1] for a, b in zip(readings[::2], readings[1::2], strict=True)]


def check_chain(region: Code, op: str, width: int) -> int:
    """Nothing but dependent accesses, between readings that both wait for one. Its length."""
    lead, _, *chain, _ = region
    accesses = [one for one in chain if one.access]
    step = ["access"] if op == "load" else ["access", "LOP3"]
    expected = step * len(accesses) + (["LOP3"] if op == "load" else [])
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


def innermost_loops(region: Code) -> Iterator[Code]:
    last_end = -1
    for one in region:
        target = re.search(r"0x[0-9a-f]+$", one.operands) if one.base == "BRA" else None
        if target and region[0].address <= (start := int(target.group(), 16)) <= one.address:
            if start > last_end:
                yield [inner for inner in region if start <= inner.address <= one.address]
            last_end = one.address


def check_burst(region: Code, op: str, width: int) -> None:
    """Whole rounds of accesses, with too little else among them to limit their rate."""
    loops = [loop for loop in innermost_loops(region) if any(one.access for one in loop)]
    require(len(loops) <= 1, f"{len(loops)} loops access shared memory")
    # Before sm_90, ptxas unrolls a loop of ldmatrix whatever it is told, even to no loop at all.
    body = loops[0] if loops else region
    accesses = [one for one in body if one.access]
    rounds, rest = divmod(len(accesses), ROUND)
    require(rounds > 0 and rest == 0, f"{len(accesses)} accesses are not whole rounds")
    require(all(one.access == (op, width) for one in accesses), "an access is of another kind")
    require(not any(one.predicated for one in accesses), "an access is predicated")
    others = [one.base for one in body if not one.access]
    memory = [name for name in others if re.match(r"LD[GL]?$|ST[GL]?$|ATOM|RED|SHFL", name)]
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


KERNELS: dict[str, tuple[Callable[[Code, str, int], None], list[tuple[str, int]]]] = {
    "shared_latency": (check_latency, CHAINED),
    "shared_issue": (check_issue, ACCESSES),
    "shared_grid": (check_grid, ACCESSES),
}


def parse(listing: str) -> dict[str, dict[tuple[str, str, int], Code]]:
    """The code of each kernel, op and width, by architecture."""
    found: dict[str, dict[tuple[str, str, int], Code]] = {}
    for section in listing.split("code for ")[1:]:
        kernels = found.setdefault(section.split()[0], {})
        for function in section.split("Function : ")[1:]:
            name = re.search(r"\d(shared_[a-z]+)I.*?InstructionE(\d)ELi(\d+)E", function.split()[0])
            if name:
                kernels[name[1], OPS[int(name[2])], int(name[3])] = [
                    Instruction(
                        int(address, 16),
                        bool(predicate),
                        opcode,
                        operands,
                        stall=int(high, 16) >> 41 & 15,
                        waits=int(high, 16) >> 52 & 63 != 0,
                    )
                    for address, predicate, opcode, operands, high in INSTRUCTION.findall(function)
                ]
    return found


def problems(kernels: dict[tuple[str, str, int], Code]) -> Iterator[str]:
    for kernel, (check, accesses) in KERNELS.items():
        for op, width in accesses:
            try:
                require((kernel, op, width) in kernels, "it is missing")
                check(kernels[kernel, op, width], op, width)
            except WrongError as wrong:
                yield f"{kernel}<{op}, {width}>: {wrong}"


def disassemble(binary: str) -> str:
    return subprocess.check_output(["cuobjdump", "-sass", binary], text=True)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} BINARY")
    found = parse(disassemble(sys.argv[1]))
    wrong = [f"{arch} {text}" for arch, kernels in found.items() for text in problems(kernels)]
    print("\n".join(wrong) or f"timed regions are as meant for: {' '.join(found) or 'nothing'}")
    return 1 if wrong or not found else 0


if __name__ == "__main__":
    sys.exit(main())
