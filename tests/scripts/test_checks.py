"""The checks of scripts/ can fail: each is shown a damaged copy of what it passes."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import check_layers
import check_sass
from sass.listing import Code, architectures, innermost_loops, kernels_of

BINARY = Path(__file__).resolve().parents[2] / "build/gpuprobe"


class SassTest(unittest.TestCase):
    arch: ClassVar[str]
    kernels: ClassVar[dict[str, Code]]

    @classmethod
    def setUpClass(cls) -> None:
        built = architectures(str(BINARY))
        cls.arch = "sm_90a" if "sm_90a" in built else built[0]
        cls.kernels = kernels_of(str(BINARY), cls.arch)

    def problems_with(self, kernel: str, past_reading: int, **change: object) -> str:
        """Changes the instruction that far past the first reading, or else the first access."""
        name = f"{kernel}<load, 8>"
        code = self.kernels[name]
        at = next(i for i, one in enumerate(code) if one.reads_clock)
        if kernel == "shared_latency":
            at += past_reading
        else:
            at = next(i for i in range(at, len(code)) if code[i].access)
        return self.problems_at(name, [code[at]], **change)

    def problems_at(self, name: str, damaged: Code, **change: object) -> str:
        addresses = {one.address for one in damaged}
        code = [
            replace(one, **change) if one.address in addresses else one  # type: ignore[arg-type]
            for one in self.kernels[name]
        ]
        return " ".join(check_sass.problems({**self.kernels, name: code}, self.arch))

    def loops(self, name: str, least_length: int) -> list[Code]:
        return [loop for loop in innermost_loops(self.kernels[name]) if len(loop) > least_length]

    def test_the_build_passes(self) -> None:
        self.assertEqual(list(check_sass.problems(self.kernels, self.arch)), [])

    def test_a_missing_kernel(self) -> None:
        self.assertIn("it is missing", next(check_sass.problems({}, self.arch)))

    def test_a_kernel_without_a_rule(self) -> None:
        example = kernels_of(str(BINARY.parent / "tests/gpuprobe_with_example"), self.arch)
        found = list(check_sass.problems(example, self.arch))
        self.assertEqual(len(found), 4)
        for text in found:
            self.assertRegex(text, "divide_chain.*it has no rule")
        one_more = {**self.kernels, "compute_roof<2>": self.kernels["compute_roof<4>"]}
        self.assertIn("<2>: it has no rule", next(check_sass.problems(one_more, self.arch)))

    def test_a_damaged_chain(self) -> None:
        chain = "shared_latency"
        self.assertIn("read by S2UR", self.problems_with(chain, 0, opcode="S2UR"))
        self.assertIn("does not wait", self.problems_with(chain, -1, waits=False))
        self.assertIn("begin or end differently", self.problems_with(chain, 0, stall=15))
        self.assertIn("the chain holds", self.problems_with(chain, 2, opcode="I2F"))
        self.assertIn("another kind", self.problems_with(chain, 2, opcode="LDS"))
        self.assertIn("independent", self.problems_with(chain, 2, operands="R200, [R201]"))

    def test_a_damaged_burst(self) -> None:
        for kernel in ("shared_issue", "shared_grid"):
            self.assertIn("not whole rounds", self.problems_with(kernel, 0, opcode="NOP"))
            self.assertIn("another kind", self.problems_with(kernel, 0, opcode="LDS"))
            self.assertIn("predicated", self.problems_with(kernel, 0, predicated=True))

    def test_each_damaged_step(self) -> None:
        steps = self.loops("warp_race", 256)
        self.assertEqual(len(steps), 12)
        for loop in steps:
            work = [one for one in loop if one.base in ("FFMA", "LDS", "LDG")]
            clock = [one for one in loop if one.reads_clock]
            for text, damaged, change in (
                ("holds 255", work[9:10], {"opcode": "NOP"}),
                ("may skip", work[9:10], {"predicated": True}),
                ("also holds STL", clock, {"opcode": "STL"}),
                ("0 loops of", work, {"operands": "R200, R201"}),
            ):
                self.assertIn(text, self.problems_at("warp_race", damaged, **change))

    def test_damaged_memory_kernels(self) -> None:
        chase, stream, strided = "memory_chase<1>", "memory_stream<2, 0, 4>", "memory_strided<4>"
        cases: list[tuple[str, str, dict[str, object]]] = [
            (chase, "a round holds", {"opcode": "LDG.E.64"}),
            (chase, "make a chain of", {"operands": "R200, [R202]"}),
            (chase, "may skip", {"predicated": True}),
            (stream, "an iteration holds {'LDG': 3}", {"opcode": "NOP"}),
            (stream, "an iteration holds LDG.E.128", {"opcode": "LDG.E.128"}),
            (strided, "its loads have", {"opcode": "LDG.E"}),
        ]
        for name, text, change in cases:
            load = [one for one in self.kernels[name] if one.base == "LDG"][-2]
            self.assertIn(text, self.problems_at(name, [load], **change))

    def test_damaged_compute_kernels(self) -> None:
        chain, mma = "compute_pipeline<0, 1>", "compute_mma<0, 4, 2>"
        cases: list[tuple[str, str, str, dict[str, object]]] = [
            (chain, "FFMA", "holds 95 FFMA", {"opcode": "NOP"}),
            (chain, "FFMA", "may skip", {"predicated": True}),
            (chain, "FFMA", "its chains are", {"operands": "R200, R201"}),
            (chain, "B2R", "does not wait for the other warps", {"opcode": "NOP"}),
            (mma, "HMMA", "not all are", {"opcode": "HMMA.1688.F16"}),
            ("compute_resident<48, 32>", "LDG", "holds 3 LDG", {"opcode": "NOP"}),
            ("compute_roof<4>", "LDG", "7 loads come before", {"opcode": "LDG.E"}),
            ("compute_roof<8>", "DFMA", "follow the rounds", {"opcode": "NOP"}),
            ("compute_staging<0, 4, 0>", "LDG", "it copies by", {"opcode": "STS.128"}),
            ("compute_tiled", "FFMA", "holds 255 FFMA", {"opcode": "NOP"}),
            ("compute_pipelined", "FFMA", "holds 1023 FFMA", {"opcode": "NOP"}),
        ]
        if self.arch == "sm_90a":
            cases += [
                ("compute_mma<4, 8, 2>", "HMMA", "holds 127 HMMA", {"opcode": "NOP"}),
                ("compute_wgmma<0, 256, 0, 1>", "WARPGROUP", "waits 0 times", {"opcode": "NOP"}),
                ("compute_staging<3, 0, 0>", "UTMALDG", "it copies by", {"opcode": "UBLKCP"}),
            ]
        for name, base, text, change in cases:
            last = [one for one in self.kernels[name] if one.base == base][-1]
            self.assertIn(text, self.problems_at(name, [last], **change))

    def test_kernels_that_lost_what_they_time(self) -> None:
        cases = [
            ("cache_constant<1>", "LDC", "0 loops of 24 constant loads"),
            ("cache_hits<1>", "LDG", "holds 0 reads"),
            ("code_dot<4, 0>", "FADD", "holds 0 FADD"),
            ("code_steps", "STG", "it moves by LDG"),
            ("launch_slice", "LDG", "it reads by"),
            ("launch_offset<0>", "FFMA", "FFMA"),
            ("sync_primitive<7, 0, 1>", "MEMBAR", "it holds 0 of"),
            ("sync_atomic<0, 1, 1>", "ATOMS", "it holds 0 of ATOMS"),
            ("sync_crowd<1>", "STG", "no loop holds only STG"),
        ]
        if self.arch == "sm_90a":
            cases += [
                ("sync_clustered<4, 0, 1, 2>", "MEMBAR", "it holds 0 of MEMBAR"),
                ("sync_cluster<1>", "LD", "holds 0 loads"),
            ]
        for name, base, text in cases:
            work = [one for one in self.kernels[name] if one.base == base]
            self.assertIn(text, self.problems_at(name, work, opcode="NOP"), name)

    def test_idling_between_dependent_wgmmas(self) -> None:
        if self.arch != "sm_90a":
            self.skipTest("only sm_90a has wgmma")
        name = "compute_wgmma<0, 256, 0, 0>"
        fences = [one for one in self.kernels[name] if one.opcode == "WARPGROUP.ARRIVE"]
        self.assertIn("it idles for", self.problems_at(name, fences, stall=15))

    def test_damaged_cutlass_kernels(self) -> None:
        names = [name for name in self.kernels if "cutlass" in name]
        if not names:
            self.skipTest("this build lacks CUTLASS")
        for name in names:
            work = [one for one in self.kernels[name] if one.base in ("HGMMA", "HMMA", "FFMA")]
            self.assertIn("it lacks", self.problems_at(name, work, opcode="NOP"))

    def test_a_race_without_idle_warps(self) -> None:
        barriers = [one for one in self.kernels["warp_race"] if one.base == "BAR"]
        self.assertIn("for idle warps", self.problems_at("warp_race", barriers, opcode="NOP"))

    def test_a_damaged_path(self) -> None:
        fmas = [one for one in self.loops("warp_branch", 64)[5] if one.base == "FFMA"]
        for text, operands in (("not one chain", "R200, R201, 6"), ("paths add", "R9, R9, 99")):
            self.assertIn(text, self.problems_at("warp_branch", fmas, operands=operands))


class LayersTest(unittest.TestCase):
    def test_includes_that_cross_a_layer(self) -> None:
        wrong = [
            '"formats/files.hpp"',
            "<cuda_runtime_api.h>",
            "<CLI/CLI.hpp>",
            '"core/../io/x.hpp"',
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "src/model/x.cpp")
            path.parent.mkdir(parents=True)
            headers = ["<vector>", '"gpuprobe/text.hpp"', '"gpuprobe/model/fit.hpp"', *wrong]
            path.write_text("".join(f"#include {header}\n" for header in headers))
            found = [text.split()[-1] for text in check_layers.problems(Path(folder))]
        self.assertEqual(found, [header[1:-1] for header in wrong])
