"""Files that wraith-md wrote at commit a9f6dd3, after 20 steps of the small system."""

from base64 import b64decode

import numpy as np
import pytest
from md_checks import check_energies
from md_files import read_cells

COOR = """
CwAAAEMpSlPD1m+/ZFKY+oK4gj+LZ7yW3ctfv45xz9sPdPg/XCL+Zl88vD/AtzLhGNGnv25JOGYQ4ABAcZ/CFBaY9z8VCffT
1svHP6FXYAZxhQtAqS9xmnvE+T/yDExumorVv3P5wL9YmRBA1YsOzn5fBkBzWEdt2em2P+RYkMhQE9m/iot43f0O8L/UlSVu
wLPEPzvL8R60AABAGQLLPo3W+z/vG0JrFNXzPxzs/tSNl+8/0bHx2g3REUCetdutqxUAwDMJnt+2Bf8/IQ3/2BIxEkCjF5gO
Ntb+v1/GoEa5t+g/IlBGYQpMFUA++0DaDc36v9maBoVtp2Y/v+MOLxfTB0D7BRHcf7MLwA==
"""
VEL = """
CwAAAImpK/6SYKS/z7P+VgMyqz/NeOwrs72Kv6yqXjtzSMg/hVXM3ESJrT//aXkLnBGQP11xtXUrkcM/XEx36bzZs78SbkUD
sqGwv3NMp1/Wrc2/n+9GQ6JlxD+c5u0D98i4P54W5BhzGbe/ma0tMd8Uyb/K8VVb8Omvvz+h864mls4/7yuVFHQm1z8GQKNr
KSusP//FWohj/sI/Ss0UHEsx2b+bPii6Nu3BPzE/5NLREFi/VunCbg1Omr+KxAS1U7rPv+DD0YVEnUS/nXV046M+zr+yEE5E
jWn0PxsZZMTMk9O/38CuHQsw3L/2U1+24rrvP9/PFPY6Xpw/5FwpgKDeoj9fqubBKRiyPw==
"""
DCD = """
VAAAAENPUkQCAAAACgAAAAoAAAAUAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADjkCc8AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAGAAAAFQAAACkAAAAAgAAAFJFTUFSS1MgQ1JFQVRFRCBCWSBXUkFJVEgtTUQgICAgICAgICAgICAgICAg
ICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgUkVNQVJLUyAgICAgICAgICAgICAgICAgICAgICAgICAgICAg
ICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICCkAAAABAAAAAsAAAAEAAAAMAAAACbnDEQF8T1A
MXhxYlt7sD+G/Q3x/AA/QMjREmVK2J+/NHwuLFFStz90UTZo7AtAQDAAAAAsAAAAysWpt5jowj8EuwZA/P9eQF/9hUBNMtO+
lRMAQD+efj8NRP0/EmdDPyNULzosAAAALAAAALICrTsePdQ9SBy/P8BizT/hdTVAhNCEvxRM5D/fjY9AUjGSQGdXrUDwrj9A
LAAAACwAAADnrXm6Vg9IvfRFSD41arO+phDGPTNYIj6M954/E0AAwDRmA8BuOeG/UnFfwCwAAAAwAAAArY/tXFq+PUAxeHFi
W3uwPwkKV8+FzD5Ax9ESZUrYn782fC4sUVK3P9ZEtcqJ4T9AMAAAACwAAAAbtn67f6DDP4MAB0CIK1xAxsqEQIaayL6hBQBA
b7x8P7ct+D/KvUU/bDs1OywAAAAsAAAAGMQVPPvi4T2xwLw/3SPOP/b7MkDvd4C/arTeP2+IjkCXiJFAU2CqQLmYPkAsAAAA
LAAAAO1e/rrHiD69t14+PtNUrL7LTrc9A54lPqOonj9drQDAsLH2v29o1r//m13ALAAAAA==
"""
XSC = """\
# NAMD extended system configuration restart file
#$LABELS step a_x a_y a_z b_x b_y b_z c_x c_y c_z o_x o_y o_z s_x s_y s_z s_u s_v s_w
20 29.74356632995448 0 0 1.982904421996965 30.735018540952957 0 -0.9914522109984825 \
2.974356632995449 31.72647075195144 0 0 0 -0.0015201315680078925 -0.0015201315680078925 \
-0.0015201315680078925 0 0 0
"""
FILES = {"old.coor": b64decode(COOR), "old.vel": b64decode(VEL), "old.xsc": XSC}
LOGGED = {"BOND": 0.1842, "ANGLE": 1.5942, "ELECT": -30.1467, "VDW": 1.6493, "KINETIC": 3.6526}
RESTART = """\
extendedSystem old.xsc; COMmotion yes; timestep 0.5; DCDfreq 10
langevinPiston on; langevinPistonTemp 300; seed 1
reinitatoms old
"""


def test_restart_set_gives_the_logged_energies_and_is_written_as_it_was(small, tmp_path):
    done = small(RESTART + "firsttimestep 20; run 0", files=FILES)
    check_energies(done, LOGGED)
    for ending in ("coor", "vel"):
        assert done.binary(f"out.{ending}") == pytest.approx(
            done.binary(f"old.{ending}"), rel=1e-14
        )
    assert np.array_equal(read_cells(tmp_path / "out.xsc"), read_cells(tmp_path / "old.xsc"))


@pytest.mark.filterwarnings("ignore")
def test_trajectory_opens_and_has_the_layout_of_a_new_one(small, tmp_path):
    formats = pytest.importorskip("MDAnalysis.lib.formats.libdcd")
    done = small(RESTART + "run 20", files={**FILES, "old.dcd": b64decode(DCD)})
    old, new = ((tmp_path / f"{name}.dcd").read_bytes() for name in ("old", "out"))
    assert (len(new), new[:276]) == (len(old), old[:276])  # the header
    with formats.DCDFile(str(tmp_path / "old.dcd")) as file:
        assert file.readframes().xyz[-1] == pytest.approx(done.binary("old.coor"), abs=1e-6)
