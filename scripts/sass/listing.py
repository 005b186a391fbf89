"""Reads cuobjdump's listing."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

# In the order of enum Instruction in kernels/shared/.
OPS = (
    "load",
    "store",
    "ldmatrix",
    "linked_load",
    "stmatrix",
    "ldmatrix.trans",
    "stmatrix.trans",
    "atomic",
    "cp.async",
)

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
    def reads_clock(self) -> bool:
        return "SR_CLOCKLO" in self.operands

    @property
    def fetches(self) -> bool:
        return self.base in ("TLD", "TEX")

    @property
    def touches_memory(self) -> bool:
        return re.match(r"LD[GLS]?$|LDSM|STSM|ST[GLS]?$|ATOM|RED|SHFL", self.base) is not None

    @property
    def access(self) -> tuple[str, int] | None:
        if self.base in ("LDSM", "STSM"):
            op = "ldmatrix" if self.base == "LDSM" else "stmatrix"
            matrices = {".4": 4, ".2": 2}.get(self.opcode[-2:], 1)
            return (op + (".trans" if ".MT88" in self.opcode else ""), 4 * matrices)
        ops = {"LDS": "load", "STS": "store", "ATOMS": "atomic", "LDGSTS": "cp.async"}
        if self.base not in ops:
            return None
        bits = re.search(r"\.[US]?(8|16|64|128)\b", self.opcode)
        width = int(bits[1]) // 8 if bits else 4
        return (ops[self.base], width)


Code = list[Instruction]


def require(condition: bool, message: str) -> None:
    if not condition:
        raise WrongError(message)


def innermost_loops(region: Code) -> Iterator[Code]:
    last_end = -1
    for one in region:
        target = re.search(r"0x[0-9a-f]+$", one.operands) if one.base == "BRA" else None
        if target and region[0].address <= (start := int(target.group(), 16)) <= one.address:
            if start > last_end:
                yield [inner for inner in region if start <= inner.address <= one.address]
            last_end = one.address


def kernel_name(symbol: str) -> str:
    """Such as `warp_race` or `shared_issue<load, 8>`, or else the symbol itself."""
    if shared := re.search(r"\d(shared_[a-z]+)I.*?InstructionE(\d)ELi(\d+)E", symbol):
        return f"{shared[1]}<{OPS[int(shared[2])]}, {shared[3]}>"
    if memory := re.search(
        r"\d((?:cache|code|compute|launch|memory|sync)_[a-z]+)I(.*?)EEv", symbol
    ):
        arguments = re.findall(r"(?:E|Li|Lb)(\d+)(?:E|$)", memory[2])
        return f"{memory[1]}<{', '.join(arguments)}>"
    plain = re.search(r"\d((?:code|compute|launch|warp)_[a-z]+)E", symbol)
    return plain[1] if plain else symbol


def parse(listing: str) -> dict[str, dict[str, Code]]:
    """The code of each kernel, by architecture."""
    found: dict[str, dict[str, Code]] = {}
    for section in listing.split("code for ")[1:]:
        kernels = found.setdefault(section.split()[0], {})
        for function in section.split("Function : ")[1:]:
            symbol = function.split()[0]
            name = kernel_name(symbol)
            # A second kernel of one name must not hide behind the first one's rule.
            kernels[symbol if name in kernels else name] = [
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


def version_of(arch: str) -> int:
    return int(arch.removeprefix("sm_").removesuffix("a"))


def architectures(binary: str) -> list[str]:
    listed = subprocess.check_output(["cuobjdump", "--list-elf", binary], text=True)
    return sorted(set(re.findall(r"sm_\d+a?", listed)), key=version_of)


def kernels_of(binary: str, arch: str) -> dict[str, Code]:
    listing = subprocess.check_output(["cuobjdump", "-sass", "-arch", arch, binary], text=True)
    return parse(listing)[arch]
