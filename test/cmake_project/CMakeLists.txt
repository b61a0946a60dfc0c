# A user's project. Where a program names MPI too, it does so first, which must not hide Wraith.
cmake_minimum_required(VERSION 3.13)
project(UsesWraith LANGUAGES ${LANGUAGES})

find_package(Wraith 0.1 REQUIRED COMPONENTS static)
find_package(Wraith REQUIRED)
find_package(MPI REQUIRED)
add_link_options(LINKER:--as-needed)

foreach(kind wraith static)
  if("C" IN_LIST LANGUAGES)
    add_executable(c_${kind} ../programs/ring.c)
    target_compile_definitions(c_${kind} PRIVATE _GNU_SOURCE)
    target_link_libraries(c_${kind} PRIVATE MPI::MPI_C Wraith::${kind})

    # This one gets Wraith only through a library of the project's own.
    add_library(greeting_${kind} STATIC ../tools/hello.c)
    target_link_libraries(greeting_${kind} PRIVATE Wraith::${kind})
    file(WRITE "${CMAKE_BINARY_DIR}/empty.c" "")
    add_executable(hello_${kind} "${CMAKE_BINARY_DIR}/empty.c")
    target_link_libraries(hello_${kind} PRIVATE greeting_${kind})
  endif()
  if("Fortran" IN_LIST LANGUAGES)
    add_executable(fortran_${kind} ../../examples/rod.f90)
    target_link_libraries(fortran_${kind} PRIVATE MPI::MPI_Fortran Wraith::${kind})
  endif()
endforeach()
