"""From a trace to a cure: trace, advise, patch, and trace again."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.harness import ROOT, Bench, Document, figure

PROGRAMS = ("examples/plain_kernels.cu", "tests/gpu/traced/arrays.cu")
ADVICE = {
    "as advised": [],
    "with no extra bytes": ["--max-extra-bytes=0"],
    "with 4 operations": ["--max-operations=4"],
}


@dataclass(frozen=True)
class Built:
    trace: Path
    wavefronts: dict[str, int]  # by kernel
    output: str
    times_ms: dict[str, str]


def printed(command: list[str], folder: Path, given: str = "") -> str:
    ran = subprocess.run(
        command, cwd=folder, input=given, capture_output=True, text=True, check=True
    )
    return ran.stdout


def build_and_trace(bench: Bench, source: Path) -> Built:
    folder = source.parent
    printed(["nvcc", "-O3", "-lineinfo", "-arch=native", source.name, "-o", "program"], folder)
    output = printed([bench.binary, "trace", "--out", "trace.json", "--", "./program"], folder)
    findings = json.loads((folder / "trace.json").read_text())["findings"]
    kernels = [one["values"] for one in findings if one["id"] == "kernel"]
    timed = [line.split() for line in printed(["./program", "--time"], folder).splitlines()]
    return Built(
        folder / "trace.json",
        {one["name"]: one["wavefronts"] for one in kernels},
        output,
        {words[0]: words[2] for words in timed if words[-1] == "ms"},
    )


def copy_of(bench: Bench, program: str, stage: str) -> Path:
    folder = bench.folder / Path(program).stem / stage
    folder.mkdir(parents=True)
    return Path(shutil.copy(ROOT / program, folder))


def show_cure(kernel: Document, plain: Built, cured: Built) -> None:
    name = kernel["name"]
    layouts = [one["candidates"][0]["name"] for one in kernel["arrays"] if one["candidates"]]
    text = f"{plain.wavefronts[name]} to {cured.wavefronts[name]} wavefronts"
    text += f", {kernel['predicted_wavefronts']} predicted"
    if name in plain.times_ms:
        text += f"; {plain.times_ms[name]} to {cured.times_ms[name]} ms"
    figure(f"  {name}: {'; '.join(layouts)}", text)


def cures(bench: Bench) -> None:
    """Each kernel's wavefronts and time, before and after the changes that advise prints."""
    for program in PROGRAMS:
        plain = build_and_trace(bench, copy_of(bench, program, "plain"))
        for stage, options in ADVICE.items():
            source = copy_of(bench, program, stage)
            command = [bench.binary, "advise", str(plain.trace), "--source=.", *options]
            advice = json.loads(printed([*command, "--json"], source.parent))
            printed(["patch", "-p0"], source.parent, printed([*command, "--patch"], source.parent))
            cured = build_and_trace(bench, source)
            changed = [
                one
                for one in advice["kernels"]
                if any(array["in_patch"] for array in one["arrays"])
            ]
            figure(f"{source.name}, {stage}", f"{len(changed)} kernels")
            for kernel in changed:
                show_cure(kernel, plain, cured)
            # The advice names the line on which the compiler may add a load, and does not count it.
            sure = [one for one in changed if "may now load it again" not in json.dumps(one)]
            wrong = sum(
                cured.wavefronts[one["name"]] != one["predicted_wavefronts"] for one in sure
            )
            bench.target("  kernels that differ from their prediction", wrong, 0)
            bench.target("  outputs that changed", int(cured.output != plain.output), 0)
