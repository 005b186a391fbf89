"""The functions that get a build's tools."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Like micromamba, it says nothing at all when told to be quiet.
FAILING_MANAGER = """#!/bin/sh
case " $* " in *" -q "* | *" --quiet "*) ;; *) echo "the certificate is not trusted" >&2 ;; esac
exit 1
"""
LISTING_MANAGER = """#!/bin/sh
printf '%s\\n' "$@" >asked
"""


class Setup(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def install(self, manager_script: str) -> subprocess.CompletedProcess[str]:
        manager = self.folder / "micromamba"
        manager.write_text(manager_script)
        manager.chmod(0o755)
        return subprocess.run(
            ["bash", "-c", 'source "$0" && conda_install cmake', ROOT / "scripts/setup.sh"],
            cwd=self.folder,
            env={"PATH": f"{self.folder}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )

    def test_a_failed_installation_says_why(self) -> None:
        ran = self.install(FAILING_MANAGER)
        self.assertEqual(ran.returncode, 1)
        self.assertIn("the certificate is not trusted", ran.stderr)

    def test_a_fetched_compiler_keeps_its_version(self) -> None:
        asked = self.folder / "asked"
        installed = self.folder / ".tools/env/conda-meta"
        installed.mkdir(parents=True)
        self.install(LISTING_MANAGER)
        self.assertEqual(asked.read_text().split()[-1], "cmake")
        (installed / "cuda-nvcc-impl-12.8.93-h85509e4_0.json").touch()
        self.install(LISTING_MANAGER)
        self.assertEqual(asked.read_text().split()[-2:], ["cmake", "cuda-version=12.8"])
