"""Runs the manual's commands, page by page, and follows its links."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^ {4,}((?:gpuprobe|jq) (?:.*\\\n)*.*)", re.MULTILINE)


def failures_of(text: str) -> list[str]:
    """Of the indented lines that start with gpuprobe or jq. A comment may say "exit 1"."""
    failures = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("configs", "examples", "results"):
            shutil.copytree(ROOT / part, folder / part)
        (folder / "bin").mkdir()
        stand_in = Path(__file__).with_name("recorded_gpuprobe.py")
        (folder / "bin/gpuprobe").write_text(f'#!/bin/sh\nexec {sys.executable} {stand_in} "$@"\n')
        (folder / "bin/gpuprobe").chmod(0o755)
        environment = os.environ | {
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "GITHUB_STEP_SUMMARY": f"{folder}/summary.md",
            "GPUPROBE_CACHE": f"{ROOT}/build/cache",
            "CUDA_VISIBLE_DEVICES": "",
        }
        for command in COMMAND.findall(text):
            wanted = re.search(r"#.*\bexit (\d)", command)
            ran = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )
            if ran.returncode != (int(wanted[1]) if wanted else 0):
                failures.append(f"{command} exits {ran.returncode}: {ran.stderr[-500:]}")
    return failures


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


class Manual(unittest.TestCase):
    def test_every_command_exits_as_its_page_says(self) -> None:
        texts = {page: page.read_text() for page in PAGES if COMMAND.search(page.read_text())}
        self.assertGreater(len(texts), 15)
        with ThreadPoolExecutor(2) as pool:
            for page, failures in zip(texts, pool.map(failures_of, texts.values()), strict=True):
                with self.subTest(page=page.name):
                    self.assertEqual(failures, [])

    def test_a_wrong_command_is_noticed(self) -> None:
        wrong = ["run no_probe", "time --ptx nonsense", "trace --blocks x -- a", "show absent.json"]
        self.assertEqual(len(failures_of("".join(f"    gpuprobe {one}\n" for one in wrong))), 4)

    def test_every_link_leads_somewhere(self) -> None:
        for page in PAGES:
            prose = re.sub(r"`[^`\n]*`|^ {4}.*", "", page.read_text(), flags=re.MULTILINE)
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))
