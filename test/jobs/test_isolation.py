"""A job among others on its node: other jobs, other users, and stray datagrams."""

import contextlib
import json
import os
import random
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest
from launch import LIBRARY, TWO_NODES, Routes, await_file, published_pids, run

NOBODY = 65534


@pytest.fixture
def observe(served, tmp_path):
    """Calls look(pids) while a job holds a window open. The job then checks its data."""

    def launch(look, **options):
        def meanwhile(launcher):
            await_file(tmp_path / "ready", launcher)
            look(published_pids(tmp_path))
            (tmp_path / "go").touch()

        return served(TWO_NODES, "lasting", "observed", 7, meanwhile=meanwhile, **options)

    return launch


def descriptors(pid):
    found = {}
    for path in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed meanwhile
            found[path] = os.readlink(path)
    return found


def udp_sockets(pid):
    """The rows of /proc/net/udp that the process holds."""
    held = set(descriptors(pid).values())
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return [row for row in rows if f"socket:[{row[9]}]" in held]


def test_two_jobs_share_a_node(observe, program, tmp_path):
    def run_another(_):
        folder = tmp_path / "other"
        folder.mkdir()
        (folder / "go").touch()
        command = ["env", f"LD_PRELOAD={LIBRARY}", program("lasting"), "observed", 1000]
        env = {**TWO_NODES.settings, "WRAITH_REPORT": "-"}
        done = run([*TWO_NODES.launcher, *command], env=env, cwd=folder)
        assert json.loads(done.stderr[done.stderr.index("{") :])["operations"] == Routes(far=4)

    observe(run_another)


def test_another_user_cannot_open_window_memory(observe):
    def look(pids):
        held = [item for pid in pids for item in descriptors(pid).items()]
        arenas = [path for path, name in held if "memfd:wraith" in name]
        assert len(arenas) == len(pids)
        for path in arenas:
            assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_nlink) == (0o600, 0)
        for path in arenas if os.getuid() == 0 else []:
            stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": {}}
            done = subprocess.run(["/bin/cat", path], capture_output=True, timeout=10, **stranger)
            assert (done.stdout, done.returncode) == (b"", 1)
            assert b"Permission denied" in done.stderr

    observe(look)


def test_junk_on_the_doorbell_changes_nothing(observe):
    draw = random.Random(1)
    junk = [draw.randbytes(length) for length in [0, 1, 7, 8, 8, 8, 9, 16, 9000] * 20]

    def look(pids):
        for pid in pids:
            [row] = udp_sockets(pid)
            address, port = row[1].split(":")
            assert int(address, 16) == socket.htonl(socket.INADDR_LOOPBACK)
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                for datagram in junk:
                    sender.sendto(datagram, ("127.0.0.1", int(port, 16)))
            # The kernel drops it all, and no ring. When it is busy, that comes a little later.
            end = time.monotonic() + 5
            while int(udp_sockets(pid)[0][-1]) < len(junk) and time.monotonic() < end:
                time.sleep(0.01)
            assert int(udp_sockets(pid)[0][-1]) == len(junk)

    assert observe(look).stderr == ""


def test_a_setting_turns_the_socket_off(observe):
    def look(pids):
        assert [udp_sockets(pid) for pid in pids] == [[]] * 4

    observe(look, env={"WRAITH_DOORBELL": "off"})
