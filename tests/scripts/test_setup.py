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


class Setup(unittest.TestCase):
    def test_a_failed_installation_says_why(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        manager = folder / "micromamba"
        manager.write_text(FAILING_MANAGER)
        manager.chmod(0o755)
        ran = subprocess.run(
            ["bash", "-c", 'source "$0" && conda_install cmake', ROOT / "scripts/setup.sh"],
            cwd=folder,
            env={"PATH": f"{folder}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(ran.returncode, 1)
        self.assertIn("the certificate is not trusted", ran.stderr)
