"""The report, in a real browser."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

from browser import CHROMIUM, Browser

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/gpuprobe"
H100 = ROOT / "results/h100"
SWEEP = "shared_padding_phase_sweep"
MARKUP = '<img src=x onerror="hacked=1">\'&amp;]]><script>hacked=1<'

# Texts that stick out of their drawing, or lie on one another, a bar or a key.
BAD_TEXTS = """[...document.querySelectorAll("svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll("rect.solid"), ...svg.querySelectorAll("text")].map(
        one => [one.tagName == "text" && one.textContent, one.getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 &&
        a.top < b.bottom - 3 && b.top < a.bottom - 3;
    const out = box =>
        box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1;
    const covers = (box, i) => boxes.slice(0, i).some(([, other]) => meet(box, other));
    return boxes.filter(([text, box], i) => text && (out(box) || covers(box, i))).map(([t]) => t);
})"""


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Page(unittest.TestCase):
    browser: ClassVar[Browser]
    folder: ClassVar[Path]
    suite: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.suite = cls.report("suite.html", H100)

    @classmethod
    def report(cls, name: str, *paths: Path) -> Path:
        page = cls.folder / name
        subprocess.run([PROGRAM, "report", *paths, "--out", page], check=True, capture_output=True)
        return page

    def assert_quiet(self, page: Path) -> None:
        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([one["request"]["url"] for one in requests], [page.as_uri()])
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])

    def test_it_needs_nothing_else_and_has_every_part_of_every_probe(self) -> None:
        self.browser.open(self.suite)
        self.assert_quiet(self.suite)
        self.assertLess(self.suite.stat().st_size, 5e6)
        whole = self.browser.value("""[...document.querySelectorAll("section[id]")].filter(one =>
            [".question", "svg", "li", "details table", "pre"].every(part =>
                one.querySelector(part)) &&
            document.querySelector(`.overview a[href="#${one.id}"]`)).map(one => one.id)""")
        self.assertCountEqual(whole, [path.stem for path in H100.glob("*.json")])

    def test_no_text_is_cut_or_covered_and_nothing_scrolls_sideways(self) -> None:
        both = self.report("both.html", ROOT / "results")
        for page, width in ((self.suite, 340), (both, 360), (both, 1400)):
            self.browser.open(page, width)
            self.browser.value(
                "document.querySelectorAll('details').forEach(one => one.open = true)"
            )
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), width)
            self.assertEqual(self.browser.value(BAD_TEXTS), [])

    def test_every_figure_of_the_sheet_leads_to_a_probe(self) -> None:
        self.browser.open(self.suite)
        found = self.browser.value("""[...document.querySelectorAll(".sheet a")].map(
            link => document.querySelector(link.hash)?.tagName)""")
        self.assertGreater(len(found), 70)
        self.assertEqual(set(found), {"SECTION"})

    def test_a_cell_and_a_point_show_their_values(self) -> None:
        self.browser.open(self.suite)
        cell = self.browser.hover(f"#{SWEEP} [data-cells] rect", 30.5 / 128, 1 - 31.5 / 128)
        self.assertEqual(cell, "period=32 stride=31: measured_wavefronts 24 (period_minus_1)")
        point = self.browser.hover("#global_latency circle")
        self.assertRegex(point, r"bytes=\d+: latency_cycles 32, spread 0 \(l1\)")
        self.assertIn("independent_alu", self.browser.hover("#warp_progress_divergence .hot"))
        self.assertEqual(self.browser.hover("h1"), "")
        self.assert_quiet(self.suite)

    def test_the_instruction_table_sorts_and_filters(self) -> None:
        self.browser.open(self.suite)
        box = "document.querySelector('#instruction_table .sortable')"

        def shown(column: int) -> list[str]:
            rows = f"[...{box}.querySelector('tbody').rows].filter(row => row.offsetHeight)"
            return list(self.browser.value(f"{rows}.map(row => row.cells[{column}].textContent)"))

        for descending in (False, True):
            self.browser.value(f"{box}.querySelectorAll('button')[2].click()")
            latencies = [float(text) for text in shown(2) if text]
            self.assertGreater(len(latencies), 300)
            self.assertEqual(latencies, sorted(latencies, reverse=descending))
            self.assertEqual(shown(2)[-1], "")
        self.browser.value(
            f"(field => {{ field.value = 'DOT dp2a.hi'; field.dispatchEvent(new Event('input')) }})"
            f"({box}.querySelector('input'))"
        )
        self.assertCountEqual(shown(0), ["dp2a.hi.u32.u32", "dp2a.hi.s32.s32"])
        self.assert_quiet(self.suite)

    def test_text_and_curves_stand_out_in_light_and_in_dark(self) -> None:
        def luminance(selector: str, part: str) -> float:
            colour = self.browser.value(
                f"getComputedStyle(document.querySelector('{selector}')).{part}"
            )
            parts = [int(one) / 255 for one in colour[4:-1].split(",")]
            return float(
                sum(w * one**2.2 for w, one in zip((0.21, 0.72, 0.07), parts, strict=True))
            )

        for scheme in ("light", "dark"):
            self.browser.open(self.suite, scheme=scheme)
            paper = luminance("body", "backgroundColor")
            self.assertEqual(paper > 0.5, scheme == "light")
            for selector, part in (
                ("h1", "color"),
                (".pass", "color"),
                ("text.faint", "fill"),
                (".curve.c0", "stroke"),
            ):
                low, high = sorted((paper, luminance(selector, part)))
                self.assertGreater((high + 0.05) / (low + 0.05), 4.5, (scheme, selector))

    def test_two_gpus_lie_over_one_another(self) -> None:
        name = "global_latency.json"
        self.browser.open(self.report("two.html", H100 / name, ROOT / "results/h200" / name))
        self.assertEqual(self.browser.value("document.querySelectorAll('svg').length"), 1)
        self.assertIn("NVIDIA H200, ", self.browser.hover("svg path.dot"))
        tips = self.browser.value(
            "[...document.querySelectorAll('circle title')].map(one => one.textContent)"
        )
        self.assertGreater(len(tips), 100)
        self.assertTrue(all(tip.startswith("NVIDIA H100") for tip in tips))

    def test_markup_in_any_name_stays_text(self) -> None:
        folder = self.folder / "named"
        folder.mkdir()
        for probe in (SWEEP, "global_bandwidth", "global_latency", "warp_progress_divergence"):
            document = json.loads((H100 / f"{probe}.json").read_text())
            for name, gpu in (
                ("plain", "plain"),
                (MARKUP, MARKUP + "/script>"),
                ("again", "plain"),
            ):
                for field in ("gpu_name", "gpu_uuid", "host", "driver", "time"):
                    document["environment"][field] = gpu
                (folder / f"{probe} {name}.json").write_text(json.dumps(document))
            path = folder / f"{probe} {MARKUP}.json"
            drawing = ElementTree.fromstring(
                subprocess.check_output([PROGRAM, "show", path, "--format", "svg"])
            )
            self.assertIn(MARKUP, drawing.attrib["aria-label"])
        page = self.report("named.html", folder)
        self.browser.open(page, 360)
        self.assertIn(MARKUP, self.browser.value("document.title"))
        tips = self.browser.value(
            "[...document.querySelectorAll('#global_bandwidth rect title')].map(t => t.textContent)"
        )
        self.assertIn(MARKUP, tips[0])
        self.assertEqual(
            self.browser.value("[typeof hacked, document.images.length, document.scripts.length]"),
            ["undefined", 0, 1],
        )
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 360)
        self.assert_quiet(page)
