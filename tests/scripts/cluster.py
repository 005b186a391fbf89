"""A real slurmctld and a slurmd for each node, in a network of their own that has only loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

UP = {"node1": 2, "node2": 2}  # and their GPUs
DOWN = "node3"


def enter_private_network() -> None:
    """The daemons take anyone's word for who they are, so nobody else may reach them."""
    new_uts, new_network = 0x04000000, 0x40000000
    if ctypes.CDLL(None, use_errno=True).unshare(new_uts | new_network) != 0:
        raise OSError(ctypes.get_errno(), "a network namespace could not be made")
    socket.sethostname("localhost")
    set_flags, set_address, up = 0x8914, 0x8916, 1
    with socket.socket() as control:
        fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
        # Slurm resolves no IPv4 address at all on a host whose only one is 127.0.0.1.
        alias = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(control, set_address, alias)


def configure(folder: Path) -> None:
    nodes = [
        f"NodeName={name} NodeHostname={name} NodeAddr=127.0.0.1 Port={6818 + i} CPUs=2"
        f" Gres=gpu:stand_in:{UP.get(name, 2)}{' State=DOWN' if name == DOWN else ''}"
        for i, name in enumerate([*UP, DOWN])
    ]
    settings = [
        "ClusterName=test",
        "SlurmctldHost=localhost(127.0.0.1)",
        "SlurmUser=root",
        "AuthType=auth/none",
        "CredType=cred/none",
        "ProctrackType=proctrack/linuxproc",
        "TaskPlugin=task/none",
        "MpiDefault=none",
        "MailProg=/bin/true",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_CPU",
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
        "SlurmdParameters=config_overrides",
        "GresTypes=gpu",
        f"StateSaveLocation={folder}/state",
        f"SlurmctldPidFile={folder}/slurmctld.pid",
        f"SlurmdSpoolDir={folder}/%n",
        f"SlurmdPidFile={folder}/%n.pid",
        *nodes,
        "PartitionName=gpus Nodes=ALL Default=YES State=UP",
    ]
    (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
    # Nothing here uses cgroups, but left to detect their version, slurmd stops where it finds none.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    # Slurm wants a device file for each GPU, and never opens it.
    (folder / "gres.conf").write_text(
        "".join(f"Name=gpu Type=stand_in File=/dev/{name}\n" for name in ("null", "zero"))
    )
    for name in ("state", *UP):
        (folder / name).mkdir()


@contextmanager
def daemon(command: list[str], log: Path) -> Iterator[None]:
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def cluster(folder: Path) -> Iterator[None]:
    """Moves this process into that network for good."""
    enter_private_network()
    configure(folder)
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    with ExitStack() as daemons:
        daemons.enter_context(daemon(["/usr/sbin/slurmctld", "-D"], folder / "slurmctld.log"))
        for name in UP:
            command = ["/usr/sbin/slurmd", "-D", "-N", name]
            daemons.enter_context(daemon(command, folder / f"{name}.log"))
        deadline = time.monotonic() + 60
        idle = ["sinfo", "--noheader", "--Node", "--states=idle", "--responding", "--format=%N"]
        while subprocess.run(idle, capture_output=True, text=True).stdout.split() != list(UP):
            if time.monotonic() > deadline:
                logs = "".join(log.read_text() for log in folder.glob("*.log"))
                raise TimeoutError(f"the nodes did not come up:\n{logs}")
            time.sleep(0.2)
        yield
