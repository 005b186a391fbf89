"""The Python module and the command, from the wheel that scripts/package.sh has built."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
H100 = ROOT / "results/h100"
TRACE = ROOT / "results/traces/conflicts.json"
STAND_IN = ROOT / "build/tests/traced/stand_in"
WHEELS = list((ROOT / "build/packages").glob("*.whl"))
SITE = Path()

if TYPE_CHECKING:
    import gpuprobe


def setUpModule() -> None:
    global SITE
    if not WHEELS:
        raise unittest.SkipTest("needs the wheel of scripts/package.sh")
    SITE = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory())) / "a site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--target", str(SITE)]
    subprocess.run([*pip, WHEELS[0]], check=True, capture_output=True)
    sys.path.insert(0, str(SITE))
    globals()["gpuprobe"] = __import__("gpuprobe")


class Module(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.folder))
        self.said = self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        self.enterContext(mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""))

    def test_a_result_has_its_rows_findings_frame_and_chart(self) -> None:
        path = H100 / "global_latency.json"
        stored = json.loads(path.read_text())
        result = gpuprobe.load(path).check()
        self.assertEqual((result.rows, result.verdict), (stored["rows"], "pass"))
        self.assertEqual(result.findings[0].values, stored["findings"][0]["values"])
        self.assertEqual(result.to_pandas()["latency_cycles"].min(), 32)
        self.assertIn("data:image/svg+xml", result._repr_html_())
        self.assertIn("L1 answers in 32.0 cycles", repr(result))

    def test_a_folder_is_a_mapping_whose_view_is_the_report(self) -> None:
        for name in ("a/sync_cost", "b/sync_cost", "b/v1.2"):
            Path("r", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(H100 / "sync_cost.json", f"r/{name}.json")
        results = gpuprobe.load("r")
        assert isinstance(results, gpuprobe.Results)
        self.assertEqual(list(results), ["a/sync_cost", "b/sync_cost", "b/v1.2"])
        self.assertEqual(len(results.rows), 3 * len(results["b/v1.2"].rows))
        self.assertIn("Data sheet", results._repr_html_())
        self.assertEqual(gpuprobe.compare("r", results).verdict, "pass")

    def test_saving_replaces_only_a_result(self) -> None:
        result = gpuprobe.load(H100 / "sync_cost.json")
        self.assertEqual(gpuprobe.load(result.save(result.save("a.json"))).rows, result.rows)
        for name in ("kernel.cu", "spec.json"):
            Path(name).write_text('{"probe": "sync_cost"}')
            self.assertRaises(gpuprobe.BadInput, result.save, name)
            self.assertEqual(Path(name).read_text(), '{"probe": "sync_cost"}')

    def test_python_values_become_parameters(self) -> None:
        strides = gpuprobe.predict(
            "shared_bank_conflict_stride", op="load", width=[4], stride=range(0, 33, 16)
        )
        self.assertEqual([row["wavefronts"] for row in strides.rows], [1, 16, 32])
        self.assertEqual((strides.verdict, strides.exit_code), ("predicted", 0))
        lanes = [range(0, 4096, 128), [0] * 16 + [None] * 16]
        patterns = gpuprobe.predict("shared_access_pattern", lanes=lanes)
        self.assertEqual([row["wavefronts"] for row in patterns.rows], [32, 1])

    def test_an_error_is_the_exception_of_its_exit_code(self) -> None:
        with self.assertRaisesRegex(gpuprobe.BadInput, "strid"):
            gpuprobe.run("shared_pad_effect", strid=1)
        with self.assertRaises(gpuprobe.NoGpu) as raised:
            gpuprobe.run("shared_pad_effect")
        self.assertEqual(raised.exception.exit_code, 3)
        with self.assertRaisesRegex(gpuprobe.BadInput, "--help"):
            gpuprobe.load("--help")
        with self.assertRaises(gpuprobe.NoGpu):
            gpuprobe.time(ptx=["add.f32 %0, %0, %1", "mul.f32 %0, %0, %1"], value=-3)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_regression_is_a_verdict_until_it_is_checked(self) -> None:
        padded = gpuprobe.load(TRACE.with_stem("padded"))
        self.assertEqual(gpuprobe.compare(TRACE, padded).check().verdict, "pass")
        worse = gpuprobe.compare(padded, gpuprobe.load(TRACE), tolerance="1%")
        self.assertEqual((worse.verdict, worse.exit_code), ("fail", 1))
        self.assertIn(32, [cell["new"] for cell in worse.cells])
        self.assertIn("<td>worse</td>", worse._repr_html_())
        self.assertRaises(gpuprobe.Failed, worse.check)

    def test_advice_takes_a_trace_a_dictionary_or_options(self) -> None:
        trace = gpuprobe.load(TRACE)
        assert isinstance(trace, gpuprobe.Trace)
        cure = gpuprobe.advise(trace, kernel="transpose").rows[0]
        self.assertEqual((cure["array"], cure["wavefronts"]), ("tile", 256))
        tile = json.loads((ROOT / "configs/tiles/fp16_gemm.json").read_text())
        self.assertEqual(gpuprobe.advise(tile, no_gpu=True).rows[0]["name"], "Swizzle<3,3,3>")
        accesses = ["store,row=i,col=lane,steps=32", "load,row=lane,col=i,steps=32"]
        advice = gpuprobe.advise(tile="32x32", element_bytes=4, access=accesses, no_gpu=True)
        self.assertIn("Swizzle&lt;5,0,5&gt;", advice._repr_html_())

    def test_the_sanitizer_of_a_neighbouring_wheel_is_found(self) -> None:
        wheel = SITE / "nvidia/cu13/compute-sanitizer"
        wheel.mkdir(parents=True)
        self.addCleanup(shutil.rmtree, SITE / "nvidia")
        (wheel / "libsanitizer-public.so").symlink_to(STAND_IN.with_name("libsanitizer-public.so"))
        program = [str(STAND_IN), str(STAND_IN.with_name("sample.cubin")), "launch=count", "wait"]
        trace = gpuprobe.trace(program, blocks="all").check()
        self.assertEqual({row["kernel"] for row in trace.rows}, {"count"})
        self.assertIn("Clean (1): count", self.said.getvalue())
        self.assertIn("<iframe", trace._repr_html_())
        self.assertRaises(
            gpuprobe.RunError, gpuprobe.trace(["sh", "-c", '"$@"; exit 3', "sh", *program]).check
        )
        self.assertRaises(gpuprobe.RunError, gpuprobe.trace, ["sh", "-c", "exit 2"])

    def test_the_command_has_the_programs_exit_code(self) -> None:
        line = [sys.executable, "-m", "gpuprobe", "show", "absent.json"]
        ran = subprocess.run(line, cwd=SITE, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 2)
        self.assertIn("absent.json", ran.stderr)

    def test_the_manuals_examples_run_as_far_as_they_can_without_a_gpu(self) -> None:
        for part in ("configs", "examples", "results"):
            Path(part).symlink_to(ROOT / part)
        Path("train.py").touch()
        text = (ROOT / "docs/python.md").read_text()
        whole = 0
        for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            with contextlib.suppress(gpuprobe.NoGpu), contextlib.redirect_stdout(io.StringIO()):
                exec(code, {"gpuprobe": gpuprobe})
                whole += 1
        self.assertGreaterEqual(whole, 2)
