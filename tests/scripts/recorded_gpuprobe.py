"""gpuprobe for the manual's test. A command that needs a GPU has its arguments checked by the real
program, and then leaves a recording where its result would go."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/gpuprobe"
NO_GPU = 3


def leave(recording: Path, name: str, arguments: list[str]) -> None:
    out = Path(arguments[arguments.index("--out") + 1] if "--out" in arguments else "results")
    file = out if out.suffix == ".json" else out / f"{name}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    if recording.exists():
        shutil.copy(recording, file)


def measure(arguments: list[str]) -> int:
    line = [str(PROGRAM), *arguments, "--dry-run", "--json"]
    ran = subprocess.run(line, stdout=subprocess.PIPE, check=False)
    for run in json.loads(ran.stdout).get("runs", []):
        leave(ROOT / f"results/h100/{run['probe']}.json", run["name"], arguments)
    return ran.returncode


def trace(arguments: list[str]) -> int:
    own = arguments[: arguments.index("--")]
    code = subprocess.run([PROGRAM, *own, "--", "true"], check=False).returncode
    recording = ROOT / f"results/traces/{Path(arguments[len(own) + 1]).name}.json"
    leave(recording if recording.exists() else recording.with_stem("plain_kernels"), "trace", own)
    return 0 if code == NO_GPU else code


def main(arguments: list[str]) -> int:
    if arguments[0] == "trace":
        return trace(arguments)
    if arguments[0] in ("run", "calibrate", "time") and "--dry-run" not in arguments:
        return measure(arguments)
    os.execv(PROGRAM, [str(PROGRAM), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
