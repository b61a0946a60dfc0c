"""The origin and the server keep their state in the objects that they are passed."""

from launch import MPICC, REPO, run


def test_they_have_no_variables_of_their_own(tmp_path):
    parts = ["coll", "ghost", "redirect", "wire"]
    sources = [path for part in parts for path in (REPO / "src" / part).glob("*.c")]
    # Without position independence, a constant table of pointers is read-only too.
    flags = ["-D_GNU_SOURCE", "-fno-pie", f"-I{REPO}/src", f"-I{REPO}/include"]
    run([MPICC, *flags, "-c", *sources], cwd=tmp_path)
    symbols = run(["nm", "--print-file-name", *tmp_path.glob("*.o")]).stdout.splitlines()
    assert any(line.endswith(" T server_init") for line in symbols)
    assert [line for line in symbols if line.split()[-2] in "bBCdD"] == []
