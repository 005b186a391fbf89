"""The Slurm examples on a real cluster of two nodes, with a third that is down.

The jobs run the test build's host probe on stand-in GPUs. Starting the daemons needs root.
"""

import json
import os
import subprocess
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cluster import DOWN, cluster

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples/slurm"

# Gives a job the GPUs that Slurm gave it, but for LOST.
WRAPPER = f"""#!/bin/bash
if [ -n "$SLURMD_NODENAME" ]; then
    export TEST_HOST=$SLURMD_NODENAME
    for i in ${{CUDA_VISIBLE_DEVICES//,/ }}; do
        [ "$TEST_HOST-$i" = "$LOST" ] || gpus+=${{gpus:+,}}$TEST_HOST-$i
    done
    export TEST_GPUS=$gpus
fi
exec '{ROOT}/build/tests/gpuprobe_with_host_probe' "$@"
"""

CLUSTER = ExitStack()


def setUpModule() -> None:
    if os.geteuid() != 0:
        raise unittest.SkipTest("slurmd needs root")
    unittest.addModuleCleanup(CLUSTER.close)
    CLUSTER.enter_context(cluster(Path(CLUSTER.enter_context(tempfile.TemporaryDirectory()))))


class OnSlurm(unittest.TestCase):
    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory(suffix=" 100%j")
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.program = self.folder / "gpuprobe"
        self.program.write_text(WRAPPER)
        self.program.chmod(0o755)

    def call(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env={**os.environ, "GPUPROBE": str(self.program), "SUITE": "host", **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )

    def write_suite(self, *params: dict[str, Any]) -> None:
        runs = [{"probe": "host", "name": f"r{i}", "params": one} for i, one in enumerate(params)]
        (self.folder / "suite.json").write_text(json.dumps({"runs": runs}))

    def shards(self, array: str, **variables: str) -> int:
        script = EXAMPLES / "shard_suite.sbatch"
        options = ["--wait", f"--array={array}", "--output=/dev/null"]
        return self.call("sbatch", *options, script, "out", "suite.json", **variables).returncode

    def results(self) -> dict[str, Any]:
        return {path.stem: json.loads(path.read_text()) for path in self.folder.glob("out/*")}

    def fleet(self, **variables: str) -> subprocess.CompletedProcess[str]:
        return self.call(EXAMPLES / "calibrate_fleet.sh", "out", "gpus", **variables)

    def test_an_array_runs_each_run_once_and_spreads_over_the_nodes(self) -> None:
        self.write_suite(*({"n": n, "delay_ms": 500} for n in range(7)))
        self.assertEqual(self.shards("0-3"), 0)
        results = self.results()
        self.assertEqual(sorted(results), [f"r{n}" for n in range(7)])
        hosts = {result["environment"]["host"] for result in results.values()}
        self.assertEqual(hosts, {"node1", "node2"})
        self.assertEqual(self.call(self.program, "check", "out").returncode, 0)

    def test_an_array_may_count_from_1_and_have_empty_shards(self) -> None:
        self.write_suite({}, {})
        self.assertEqual(self.shards("1-4"), 0)
        self.assertEqual(sorted(self.results()), ["r0", "r1"])

    def test_a_failure_reaches_sbatch_and_tasks_can_run_again(self) -> None:
        self.write_suite({}, {}, {"mode": "wrong"}, {})
        self.assertEqual(self.shards("0,2"), 2)
        self.assertEqual(self.shards("0,2", SHARDS="4"), 1)
        self.assertEqual(sorted(self.results()), ["r0", "r2"])

    def test_every_gpu_is_calibrated_and_the_node_that_is_down_is_named(self) -> None:
        ran = self.fleet()
        self.assertEqual(ran.returncode, 5, ran.stdout + ran.stderr)
        self.assertIn("(4 in_line, 1 silent)", ran.stdout)
        self.assertRegex(ran.stdout, f"silent +{DOWN}")
        self.assertEqual(
            sorted(path.name for path in self.folder.glob("out/results/*")),
            [f"node{n}-GPU-node{n}-{i}" for n in (1, 2) for i in (0, 1)],
        )
        self.assertIn("Overall: pass", (self.folder / "out/logs/node1.log").read_text())
        self.assertEqual(
            ElementTree.parse(self.folder / "out/fleet.xml").getroot().get("errors"), "1"
        )
        self.assertIn("exists already", self.fleet().stderr)

    def test_a_lost_gpu_is_named(self) -> None:
        ran = self.fleet(LOST="node2-1")
        self.assertIn("expected 2 GPUs on node2 and found 1", " ".join(ran.stdout.split()))
        self.assertIn("3 in_line", ran.stdout)

    def test_a_busy_node_is_given_up_and_its_job_cancelled(self) -> None:
        hog = ["--parsable", "--nodelist=node1", "--gres=gpu:1", "--output=/dev/null"]
        job = self.call("sbatch", *hog, "--wrap=sleep 100").stdout.strip()
        self.addCleanup(self.call, "scancel", job)
        self.assertRegex(self.fleet(WAIT_S="6").stdout, "silent +node1")
        queue = self.call("squeue", "--noheader", "--states=pending,running", "--format=%i")
        self.assertEqual(queue.stdout.split(), [job])
