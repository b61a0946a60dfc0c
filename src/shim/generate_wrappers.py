"""Write a C wrapper for each MPI function that takes a communicator.

Reads the host's preprocessed mpi.h on standard input. The wrappers replace MPI_COMM_WORLD with the
world that has no ghosts, and first send any operations that are held. They are weak, so an entry
point written by hand takes their place.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

# An abort must end the ghosts too, and Fortran's MPI_COMM_WORLD must keep its number.
UNWRAPPED = {"MPI_Abort", "MPI_Comm_c2f", "MPI_Comm_toint"}

PROTOTYPE = re.compile(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)")
PARAMETER = re.compile(r"(.*?)(\w+)\s*((?:\[[^]]*\]\s*)*)")


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str
    is_communicator: bool

    @property
    def argument(self) -> str:
        return f"world_inward({self.name})" if self.is_communicator else self.name


@dataclass(frozen=True)
class Function:
    name: str
    parameters: list[Parameter]

    @property
    def wrapper(self) -> str:
        declarations = ", ".join(parameter.declaration for parameter in self.parameters)
        arguments = ", ".join(parameter.argument for parameter in self.parameters)
        # Headers declare functions that some builds of the library lack.
        return (
            f"#pragma weak P{self.name}\n"
            f"__attribute__((weak)) int {self.name}({declarations})\n"
            f"{{\n    progress_before_host();\n    return P{self.name}({arguments});\n}}\n"
        )


def parse_parameter(text: str, position: int) -> Parameter:
    declaration = " ".join(text.split())
    if re.fullmatch(r"(const )?\w+|.*\*", declaration):
        declaration += f" unnamed_{position}"
    match = PARAMETER.fullmatch(declaration)
    if not match:
        raise ValueError(f"cannot read the parameter '{declaration}'")
    kind, name, brackets = match.groups()
    return Parameter(declaration, name, kind.strip() == "MPI_Comm" and not brackets)


def functions_to_wrap(header: str) -> Iterator[Function]:
    for name, text in dict(PROTOTYPE.findall(header)).items():
        wanted = name not in UNWRAPPED and re.search(r"\bMPI_Comm\b(?!\s*\*)", text)
        if wanted and re.search(rf"\bP{name}\s*\(", header):
            parameters = [parse_parameter(part, i) for i, part in enumerate(text.split(","))]
            yield Function(name, parameters)


def main() -> None:
    functions = list(functions_to_wrap(sys.stdin.read()))
    if not any(function.name == "MPI_Send" for function in functions):
        sys.exit("generate_wrappers.py: the input declares no MPI_Send, so it is not mpi.h")
    print("/* Written by generate_wrappers.py. */")
    print('#include "redirect/progress.h"')
    print('#include "shim/world.h"\n')
    print('#pragma GCC diagnostic ignored "-Wdeprecated-declarations"\n')
    print("\n".join(function.wrapper for function in functions))


if __name__ == "__main__":
    main()
