"""Holds what gpuprobe ships and writes against real readers of JSON Schema, XML and CSV."""

import copy
import csv
import io
import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[2]
V1 = ROOT / "tests/data/v1"
PROGRAM = ROOT / "build/tests/gpuprobe_with_host_probe"
MARKUP = "<b a='1'>&amp;\"]]>|*x*[a](b)`"


def load(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_text())
    return document


def format_of(document: dict[str, Any]) -> str:
    default = "gpuprobe.suite/1" if "runs" in document else "gpuprobe.spec/1"
    return str(document.get("schema", default)).removeprefix("gpuprobe.").removesuffix("/1")


def validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(load(ROOT / f"configs/schemas/{name}.schema.json"))


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def call(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True, errors="replace"
        )


class Schemas(InFolder):
    def test_every_shipped_file_is_valid(self) -> None:
        seen = set()
        for folder in (ROOT / "configs", ROOT / "results", V1):
            for path in folder.rglob("*.json"):
                with self.subTest(path=path):
                    document = load(path)
                    if path.parent.name == "schemas":
                        Draft202012Validator.check_schema(document)
                    else:
                        validator(format_of(document)).validate(document)
                        seen.add(format_of(document))
        self.assertEqual(seen, {"spec", "suite", "result", "baseline", "tile"})

    def test_tiles_as_typed_are_valid(self) -> None:
        for path in (ROOT / "tests/data/tiles").glob("*.json"):
            document: Any = load(path)
            for tile in (
                [one["file"] for one in document] if path.stem == "as_typed" else [document]
            ):
                validator("tile").validate(tile)

    def test_what_this_build_writes_is_valid(self) -> None:
        self.call("run", "host", "--out", "host.json")
        self.call("predict", "calibration", "--out", ".")
        self.call("baseline", V1 / "result.json", "--out", "baseline.json")
        for gpu in ("h100", "h200"):
            self.call("profile", ROOT / "results" / gpu, "--out", f"{gpu}.json")
        documents = [load(path) for path in self.folder.glob("*.json")]
        self.assertEqual(len(documents), 10)
        for document in documents:
            validator(format_of(document)).validate(document)

    def test_damage_is_refused_by_the_schema_and_by_gpuprobe(self) -> None:
        cases: list[tuple[str, list[str | int], object]] = [
            ("spec", ["parms"], {}),
            ("spec", ["params", "stride"], True),
            ("spec", ["name"], "a/b"),
            ("suite", ["runs"], []),
            ("suite", ["runs", 0, "probe"], 3),
            ("result", ["schema"], "gpuprobe.result/2"),
            ("result", ["columns", 0, "role"], "guess"),
            ("result", ["rows", 0, "latency_cycles"], True),
            ("baseline", ["baselines", 0, "match"], {}),
            ("baseline", ["baselines", 0, "figures", 0, "tolerance"], -1),
            ("baseline", ["baselines", 0, "figures", 0, "range"], {"groups": [1]}),
            ("tile", ["tile", "element_bytes"], 129),
            ("tile", ["accesses"], []),
            ("tile", ["accesses", 0, "row"], True),
            ("tile", ["accesses", 1, "wieght"], 1),
        ]
        commands: dict[str, list[str | Path]] = {
            "result": ["check"],
            "tile": ["advise"],
            "baseline": ["check", V1 / "result.json", "--baseline"],
        }
        for name, place, value in cases:
            with self.subTest(place=place):
                document = load(V1 / f"{name}.json")
                parent: Any = document
                for key in place[:-1]:
                    parent = parent[key]
                parent[place[-1]] = value
                self.assertFalse(validator(name).is_valid(document))
                (self.folder / "x.json").write_text(json.dumps(document))
                command = commands.get(name, ["run", "--dry-run"])
                self.assertEqual(self.call(*command, "x.json").returncode, 2)

    def test_a_suite_holds_the_same_specs(self) -> None:
        spec, suite = (load(ROOT / f"configs/schemas/{n}.schema.json") for n in ("spec", "suite"))
        self.assertLessEqual(suite["$defs"]["spec"].items(), spec.items())


class Reports(InFolder):
    def junit(self, *arguments: str | Path) -> tuple[int, ElementTree.Element]:
        """Also checks that the counts are true, and that it is green exactly for exit 0."""
        code = self.call(*arguments, "--junit", "ci/j.xml", "--markdown", "ci/s.md").returncode
        root = ElementTree.parse(self.folder / "ci/j.xml").getroot()
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for element in (root, *root):
            for attribute, tag in tags.items():
                self.assertEqual(element.get(attribute), str(len(list(element.iter(tag)))))
        self.assertEqual(code == 0, root.get("failures") == root.get("errors") == "0")
        self.assertEqual(code == 0, ": pass (" in self.markdown().splitlines()[0])
        return code, root

    def markdown(self) -> str:
        return (self.folder / "ci/s.md").read_text()

    def test_every_ending_shows(self) -> None:
        cases: list[tuple[list[str | Path], int, str]] = [
            (["run", "host"], 0, "testcase"),
            (["run", "host", "--set=mode=wrong"], 1, "failure"),
            (["run", "host", "--set=mode=unsteady"], 5, "error"),
            (["run", "host", "--set=mode=crash"], 4, "error"),
            (["run", "host", "--set=n=1,2000"], 0, "skipped"),
            (["run", "host", "--set=n=1,2000", "--strict"], 1, "failure"),
            (["run", "host", "--shard=1/2"], 0, "testsuites"),
            (["run", "host", "--device=all"], 3, "error"),
            (["run", "host", "--baseline", V1 / "baseline.json"], 2, "error"),
            (["run", "nothing"], 2, "error"),
            (["run", "host"], 0, "testcase"),
            (["run", "host", "--expect-gpus", ""], 2, "error"),
            (["check", V1 / "result.json"], 0, "testcase"),
            (["check", "ci"], 5, "error"),
            (["compare", V1 / "result.json", V1 / "result.json"], 0, "testcase"),
            (["compare", V1 / "result.json", V1 / "result_with_series.json"], 5, "error"),
            (["compare", "--fleet", V1 / "result.json"], 5, "error"),
        ]
        for arguments, expected, tag in cases:
            with self.subTest(arguments=arguments):
                code, root = self.junit(*arguments)
                self.assertEqual(code, expected)
                self.assertTrue(list(root.iter(tag)))

    def test_a_users_text_stays_text(self) -> None:
        old = load(V1 / "result.json")
        new = copy.deepcopy(old)
        new["rows"][0]["latency_cycles"] += 9
        new["environment"]["host"] = MARKUP + "\x01\uffff\n# x"
        name = MARKUP + "\x07\udcff.json"
        (self.folder / name).write_text(json.dumps(new))
        commands: list[list[str | Path]] = [["check"], ["compare", V1 / "result.json"]]
        for command in commands:
            code, root = self.junit(*command, name)
            self.assertEqual(code, 1)
            self.assertEqual(root[0].get("name"), MARKUP + "?\ufffd.json")
            self.assertIn("\\<b a='1'\\>\\&amp;\"\\]\\]\\>\\|\\*x\\*\\[a\\](b)\\`", self.markdown())
            self.assertNotIn("\n# x", self.markdown())
        _, root = self.junit("compare", "--fleet", name)
        self.assertTrue(root[0].get("name", "").startswith(MARKUP + "?\ufffd # x"))

    def test_no_cell_becomes_a_formula(self) -> None:
        result = load(V1 / "result.json")
        texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", ' =a,"b"\nc']
        for row, text in zip(result["rows"], texts, strict=False):
            row["reason"] = text
        (self.folder / "x.json").write_text(json.dumps(result))
        printed = subprocess.check_output(
            [PROGRAM, "show", "x.json", "--format=csv"], cwd=self.folder
        )
        cells = [row["reason"] for row in csv.DictReader(io.StringIO(printed.decode(), newline=""))]
        self.assertEqual(cells[: len(texts)], ["'" + text for text in texts])
