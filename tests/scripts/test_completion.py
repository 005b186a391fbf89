"""Presses Tab in real shells."""

import os
import pty
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What is typed, with its tabs, and the arguments that the program then gets.
CASES = {
    "prof\t": "profile",
    "run tensor_c\t--set dt\tbf\t": "run tensor_core_throughput --set dtype=bf16",
    "run all --set method=plain,cp\t--stri\t": "run all --set method=plain,cp_async --strict",
    "describe roof\t": "describe roofline",
    "show my\t--format s\t": "show my result.json --format svg",
    "check --baseline my\t": "check --baseline my result.json",
}


class Completion(unittest.TestCase):
    def typed(self, shell: list[str], setup: str) -> list[str]:
        """A wrapper answers for completions as the program does, and notes every other call."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "my result.json").touch()
        wrapper = folder / "gpuprobe"
        wrapper.write_text(
            f'#!/bin/sh\n[ "$1" != --complete ] || exec "{ROOT}/build/gpuprobe" "$@"\n'
            'echo "$*" >>calls\n'
        )
        wrapper.chmod(0o755)
        ours, theirs = pty.openpty()
        environment = {
            "PATH": f"{folder}:{os.environ['PATH']}",
            "HOME": str(folder),
            "TERM": "xterm",
        }
        with subprocess.Popen(
            ["setsid", "--ctty", "--wait", *shell],
            cwd=folder,
            env=environment,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        ) as process:
            lines = [setup, *(f"gpuprobe {keys}" for keys in CASES)]
            for number, line in enumerate(lines):
                os.write(ours, f"{line}; echo done$(({number}))\n".encode())
                shown = b""
                while f"done{number}".encode() not in shown:
                    if not select.select([ours], [], [], 60)[0]:
                        process.kill()
                        self.fail(f"the shell stopped after {shown!r}")
                    shown += os.read(ours, 4096)
            os.write(ours, b"exit\n")
        os.close(ours)
        os.close(theirs)
        return (folder / "calls").read_text().splitlines()

    def test_bash(self) -> None:
        calls = self.typed(["bash", "--norc", "-i"], f'source "{ROOT}/completions/gpuprobe.bash"')
        self.assertEqual(calls, list(CASES.values()))

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh(self) -> None:
        setup = f'fpath=("{ROOT}/completions" $fpath); autoload -U compinit; compinit -u -D'
        self.assertEqual(self.typed(["zsh", "-f", "-i"], setup), list(CASES.values()))
