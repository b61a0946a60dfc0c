# ruff: noqa: F403, F405, I001 (Spack prescribes these imports and their order)
import os
from typing import List

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

from spack.package import *


class Wraith(AutotoolsPackage, CudaPackage):
    """Asynchronous progress for MPI one-sided communication. Ghost processes, hidden from the
    program, serve its RMA while its ranks compute."""

    # Wraith has no download site, so Spack takes the tarball of `make dist` from the working
    # directory. Each such tarball has a checksum of its own.
    url = f"file://{os.getcwd()}/wraith-0.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("0.1.0")

    variant("fortran", default=True, description="Compile the Fortran module")
    variant("static", default=True, description="Also install libwraith.a")
    variant("md", default=False, description="Build wraith-md, which links FFTW (GPL)")
    variant("opencl", default=False, when="+md", description="Let wraith-md use OpenCL")

    requires("platform=linux", msg="Wraith runs only on Linux")
    conflicts("+cuda", when="~md", msg="only wraith-md uses CUDA")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    depends_on("awk", type="build")
    depends_on("bash@4.4:", type=("build", "run"))
    depends_on("coreutils", type=("build", "run"))
    depends_on("mpi@3:", type=("build", "link", "run"))
    depends_on("hwloc@2:")
    depends_on("tcl@8.6", when="+md")
    depends_on("fftw@3.3: precision=float,double", when="+md")
    depends_on("zlib-api", when="+md")
    depends_on("opencl-c-headers", type="build", when="+opencl")

    @property
    def sanity_check_is_file(self) -> List[str]:
        """configure only warns of a part that it cannot build."""
        parts = {
            "+fortran": "include/wraith.mod",
            "+static": "lib/libwraith.a",
            "+md": "bin/wraith-md",
        }
        chosen = [path for option, path in parts.items() if self.spec.satisfies(option)]
        return ["lib/libwraith.so", "bin/wraith-run", *chosen]

    def configure_args(self) -> List[str]:
        spec = self.spec
        args = [
            f"MPICC={spec['mpi'].mpicc}",
            f"--libdir={self.prefix.lib}",
            "--disable-ga-tensor",
            *self.enable_or_disable("fortran"),
            *self.enable_or_disable("static"),
            *self.enable_or_disable("md"),
            *self.with_or_without("cuda"),
            "--with-opencl" if spec.satisfies("+opencl") else "--without-opencl",
        ]
        # That mpiexec is a script that tells its caller to use srun.
        if spec.satisfies("^openmpi ~legacylaunchers schedulers=slurm"):
            args.append("MPIEXEC=srun")
        if spec.satisfies("+fortran"):
            args.append(f"MPIFC={spec['mpi'].mpifc}")
        if spec.satisfies("+cuda"):
            args.append(f"NVCC={spec['cuda'].prefix.bin.nvcc}")
        if spec.satisfies("+cuda") and not spec.satisfies("cuda_arch=none"):
            flags = self.cuda_flags(spec.variants["cuda_arch"].value)
            args.append(f"NVCCFLAGS={' '.join(flags)}")
        return args
