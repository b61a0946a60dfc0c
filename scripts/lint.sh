# shellcheck shell=bash
# The linters.

python_linters=(ruff==0.6.9 mypy==1.11.2)

install_python_linters() {
    local stamp=build/venv/installed
    [[ ! -f $stamp || $(<$stamp) != "${python_linters[*]}" ]] || return 0
    python -m venv --clear build/venv
    build/venv/bin/python -m pip install --quiet "${python_linters[@]}"
    echo "${python_linters[*]}" >$stamp
}

# tidy FOLDER takes the generated headers from that build.
tidy() {
    local word offload
    local flags=(-std=c11 -fopenmp -D_GNU_SOURCE -Iinclude -Isrc "-I$1" "-I$1/src")
    for word in $("$(mpi_compiler)" -show) $(configured "$1" HWLOC_CFLAGS) \
        $(configured "$1" TCL_CFLAGS); do
        [[ $word != -I* ]] || flags+=(-isystem "${word#-I}")
    done
    read -ra offload <<<"$(configured "$1" GPU_CPPFLAGS)"
    flags+=(-DMD_HAVE_HWLOC '-DMPI_SONAME=""' '-DHWLOC_SONAME=""' "${offload[@]}")
    # With its usual budget for each function, the analyser alone takes minutes.
    flags+=(-Xclang -analyzer-config -Xclang max-nodes=20000)
    # Without the carets, clang does not count the warnings that it hid in system headers.
    find src apps examples test -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" -fno-caret-diagnostics
}

# Runs every linter, so that one pass shows all the findings.
lint() {
    local c_files scripts failed=() folder=build/lint
    mapfile -t c_files < <(find include src apps examples test -name '*.[ch]')
    mapfile -t scripts < <(grep -rlIE '^#!.*[/ ](ba)?sh$' --exclude='*.py' \
        quickstart ./*.sh .ci scripts src apps test)
    prepare_sources
    install_python_linters

    if [[ ${WERROR-} ]]; then
        folder=build
        install_main || failed+=("the compiler")
    else
        build $folder --enable-werror || failed+=("the compiler")
    fi
    python scripts/check_includes.py src || failed+=(check_includes.py)
    clang-format --dry-run --Werror "${c_files[@]}" || failed+=(clang-format)
    shellcheck --external-sources "${scripts[@]}" scripts/*.sh || failed+=(shellcheck)
    shellcheck --external-sources --check-sourced apps/run/wraith-run.in || failed+=(shellcheck)
    build/venv/bin/ruff check || failed+=("ruff check")
    build/venv/bin/ruff format --check || failed+=("ruff format")
    build/venv/bin/python -m mypy || failed+=(mypy)
    tidy $folder || failed+=(clang-tidy)
    ((${#failed[@]} == 0)) || die "findings from: ${failed[*]}"
}
