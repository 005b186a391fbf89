"""The checks of scripts/ can fail: each is shown a damaged copy of what it passes."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import check_layers
import check_sass
from check_sass import Code

BINARY = Path(__file__).resolve().parents[2] / "build/gpuprobe"


class SassTest(unittest.TestCase):
    kernels: ClassVar[dict[tuple[str, str, int], Code]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.kernels = next(iter(check_sass.parse(check_sass.disassemble(str(BINARY))).values()))

    def problems_with(self, kernel: str, past_reading: int, **change: object) -> str:
        """Changes the instruction that far past the first reading, or else the first access."""
        code = list(self.kernels[kernel, "load", 8])
        at = next(i for i, one in enumerate(code) if "SR_CLOCKLO" in one.operands)
        if kernel == "shared_latency":
            at += past_reading
        else:
            at = next(i for i in range(at, len(code)) if code[i].access)
        code[at] = replace(code[at], **change)  # type: ignore[arg-type]
        return " ".join(check_sass.problems({**self.kernels, (kernel, "load", 8): code}))

    def test_the_build_passes(self) -> None:
        self.assertEqual(list(check_sass.problems(self.kernels)), [])

    def test_a_missing_kernel(self) -> None:
        self.assertIn("it is missing", next(check_sass.problems({})))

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


class LayersTest(unittest.TestCase):
    def test_includes_that_cross_a_layer(self) -> None:
        wrong = ['"io/files.hpp"', "<cuda_runtime_api.h>", "<CLI/CLI.hpp>", '"core/../io/x.hpp"']
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "src/model/x.cpp")
            path.parent.mkdir(parents=True)
            headers = ["<vector>", '"core/text.hpp"', '"model/fit.hpp"', *wrong]
            path.write_text("".join(f"#include {header}\n" for header in headers))
            found = [text.split()[-1] for text in check_layers.problems(Path(folder))]
        self.assertEqual(found, [header[1:-1] for header in wrong])
