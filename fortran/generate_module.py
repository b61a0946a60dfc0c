"""Writes the Fortran module `wraith` from the declarations in wraith.h.

The module holds interfaces and constants only, so a program links nothing for it but libwraith,
where src/shim/fortran_extensions.c defines the routines.
"""

from __future__ import annotations

import re
import sys
import textwrap
from pathlib import Path

HANDLES = ("MPI_Win", "MPI_Datatype", "MPI_Op")
INTEGERS = {
    "int": "integer(c_int)",
    "wraith_channel": "integer(c_int)",
    "MPI_Aint": "integer(c_intptr_t)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
}
LOGICALS = ("served", "reached")

# Each compiler has its own way to accept any type, kind and rank, and takes the rest for comments.
BUFFER = """\
!GCC$ ATTRIBUTES NO_ARG_CHECK :: origin
!DEC$ ATTRIBUTES NO_ARG_CHECK :: origin
!DIR$ IGNORE_TKR origin
!IBM* IGNORE_TKR origin
type(*), dimension(*) :: origin"""

# A channel keeps its buffer's address, so it must not be given a temporary copy of an array
# section. With gfortran's descriptor the library can refuse such a section.
KEPT_BUFFER = "type(*), dimension(..), intent(in), target, asynchronous :: origin"

MODULE = """\
! Wraith's extensions to MPI, for programs that use mpi or mpi_f08. wraith(3) is their manual.
! Generated from wraith.h. For another compiler, run its MPI wrapper with -c on this file.
module wraith
  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t
  use mpi_f08, only: MPI_Win, MPI_Datatype, MPI_Op, MPI_COUNT_KIND
  implicit none
  private :: c_int, c_intptr_t, MPI_Win, MPI_Datatype, MPI_Op, MPI_COUNT_KIND

{constants}

  interface
    subroutine wraith_version(version)
      character(len=*), intent(out) :: version
    end subroutine
    subroutine wraith_region_begin(name)
      character(len=*), intent(in) :: name
    end subroutine
    subroutine wraith_region_end()
    end subroutine
  end interface

{interfaces}
end module"""


def declare(function: str, parameter: str, f08: bool) -> tuple[str, str]:
    """Returns the name of a C parameter, and its declaration in Fortran."""
    parts = re.fullmatch(r"(?:const )?(\w+) (\*?)(\w+)(\[\])?", parameter)
    if not parts:
        sys.exit(f"{function}: cannot translate the parameter '{parameter}'")
    c_type, pointer, name, array = parts.groups()
    if c_type == "void":
        return name, BUFFER
    if c_type in HANDLES:
        kind = f"type({c_type})" if f08 else INTEGERS["int"]
    else:
        kind = "logical" if name in LOGICALS else INTEGERS[c_type]
    intent = "in" if not pointer else "inout" if function.endswith("_free") else "out"
    return name, f"{kind}, intent({intent}) :: {name}{'(*)' if array else ''}"


def subroutine(function: str, parameters: list[str], f08: bool, by_descriptor: bool) -> str:
    declared = dict(declare(function, parameter, f08) for parameter in parameters)
    declared["ierror"] = "integer(c_int), intent(out), optional :: ierror"
    name = f"{function}_f08" if f08 else function
    heading = f"subroutine {name}({', '.join(declared)})"
    if by_descriptor:
        declared["origin"] = KEPT_BUFFER
        heading += f' bind(C,name="{name}_gfortran")'
    heading = " &\n    ".join(textwrap.wrap(heading, 88))
    body = textwrap.indent("\n".join(["import", *declared.values()]), "  ")
    return textwrap.indent(f"{heading}\n{body}\nend subroutine", "    ")


def interface(function: str, parameters: list[str]) -> str:
    forms = [False, True] if "MPI_Win win" in parameters else [False]

    def specifics(by_descriptor: bool) -> str:
        return "\n".join(subroutine(function, parameters, f08, by_descriptor) for f08 in forms)

    body = specifics(False)
    if function.endswith("_init"):
        body = f"#ifdef __GFORTRAN__\n{specifics(True)}\n#else\n{body}\n#endif"
    return f"  interface {function}\n{body}\n  end interface"


def constant(name: str, value: str) -> str:
    value = re.sub(r"1 << (\d+)", r"2**\1", value.strip("()"))
    return f"  integer, parameter :: {name} = {value}"


def main() -> None:
    header = Path(sys.argv[1]).read_text()
    constants = re.findall(r"^#define (WRAITH_\w+) (.+)", header, re.MULTILINE)
    functions = re.findall(r"^int (wraith_\w+)\((.*?)\);", header, re.MULTILINE | re.DOTALL)
    print(
        MODULE.format(
            constants="\n".join(constant(name, value) for name, value in constants),
            interfaces="\n\n".join(
                interface(name, re.split(r",\s+", parameters)) for name, parameters in functions
            ),
        )
    )


if __name__ == "__main__":
    main()
