"""Each line on standard error is one write, since launchers mix pieces with other output."""

import socket
import sys

import pytest
from launch import LIBRARY, run

# A socket of this type keeps the bounds between writes.
WITH_SOCKET_AS_STDERR = """
import os, socket, sys
end = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
end.connect("stderr")
os.dup2(end.fileno(), 2)
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def error_writes(tmp_path, monkeypatch):
    """error_writes(*command) runs a job of one process, and lists its writes to standard error."""
    monkeypatch.chdir(tmp_path)

    def record(*command):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind("stderr")
            listener.listen()
            run([sys.executable, "-c", WITH_SOCKET_AS_STDERR, *command], check=False)
            listener.settimeout(10)
            with listener.accept()[0] as stream:
                stream.settimeout(10)
                return [write.decode() for write in iter(lambda: stream.recv(1 << 16), b"")]

    return record


@pytest.mark.parametrize("name", ["wraith-bench", "wraith-ga-tensor", "wraith-md"])
def test_a_programs_complaint(prefix, error_writes, name):
    if not (prefix / "bin" / name).exists():
        pytest.skip(f"configure left out {name}")
    writes = error_writes(prefix / "bin" / name, "--no-such-option")
    assert any("--no-such-option" in write for write in writes)
    assert all(write.endswith("\n") for write in writes), writes


def test_the_summary(prefix, program, error_writes):
    writes = error_writes("env", f"LD_PRELOAD={LIBRARY}", "WRAITH_SUMMARY=-", program("ring"))
    assert "direct" in "".join(writes)
    assert all(write.endswith("\n") for write in writes), writes
