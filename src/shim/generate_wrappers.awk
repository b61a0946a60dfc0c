# Writes a C wrapper for each MPI function that takes a communicator.
#
# Reads the host's preprocessed mpi.h. The wrappers replace MPI_COMM_WORLD with the world that has
# no ghosts, and first send any operations that are held. They are weak, so an entry point written
# by hand takes their place.
#
# This is POSIX awk without character classes or intervals, which older mawks lack.

BEGIN {
    RS = ";"
    # An abort must end the ghosts too, and Fortran's MPI_COMM_WORLD must keep its number.
    unwrapped["MPI_Abort"] = unwrapped["MPI_Comm_c2f"] = unwrapped["MPI_Comm_toint"] = 1
}

function fail(message) {
    print "generate_wrappers.awk: " message | "cat >&2"
    exit 1
}

function trim(text) {
    gsub(/^ | $/, "", text)
    return text
}

function note_prototype(text,    name) {
    match(text, /MPIX?_[A-Za-z0-9_]+/)
    name = substr(text, RSTART, RLENGTH)
    if (!(name in parameters_of))
        names[++name_count] = name
    gsub(/^[^(]*\(|\)$/, "", text)
    parameters_of[name] = text
}

function is_wanted(name) {
    return !(name in unwrapped) && (("P" name) in profiling_names) &&
        (" " parameters_of[name] ",") ~ /[ ,]MPI_Comm( ?,| [^*])/
}

function with_name(declaration, position) {
    if (declaration ~ /^(const )?[A-Za-z0-9_]+$/ || declaration ~ /\*$/)
        return declaration " unnamed_" position
    return declaration
}

# What the wrapper passes on for a parameter.
function argument(declaration,    bare, is_array, name) {
    bare = declaration
    is_array = sub(/ ?\[.*$/, "", bare)
    if (!match(bare, /[A-Za-z0-9_]+$/))
        fail("cannot read the parameter '" declaration "'")
    name = substr(bare, RSTART)
    return bare == "MPI_Comm " name && !is_array ? "world_inward(" name ")" : name
}

function print_wrapper(name,    parts, count, i, declaration, declarations, arguments) {
    count = split(parameters_of[name], parts, ",")
    for (i = 1; i <= count; i++) {
        declaration = with_name(trim(parts[i]), i - 1)
        declarations = declarations (i > 1 ? ", " : "") declaration
        arguments = arguments (i > 1 ? ", " : "") argument(declaration)
    }
    # Headers declare functions that some builds of the library lack.
    print "\n#pragma weak P" name
    print "__attribute__((weak)) int " name "(" declarations ")"
    print "{\n    progress_before_host();\n    return P" name "(" arguments ");\n}"
}

{
    statement = " " $0
    gsub(/[ \t\r\n]+/, " ", statement)
    if (match(statement, /[^A-Za-z0-9_]int MPIX?_[A-Za-z0-9_]+ ?\([^()]*\)/))
        note_prototype(substr(statement, RSTART + 1, RLENGTH - 1))
    if (match(statement, /[^A-Za-z0-9_]PMPIX?_[A-Za-z0-9_]+ ?\(/))
        profiling_names[trim(substr(statement, RSTART + 1, RLENGTH - 2))] = 1
}

END {
    if (!is_wanted("MPI_Send"))
        fail("the input declares no MPI_Send, so it is not mpi.h")
    print "/* Written by generate_wrappers.awk. */"
    print "#include \"redirect/origin.h\""
    print "#include \"shim/world.h\"\n"
    print "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\""
    for (n = 1; n <= name_count; n++)
        if (is_wanted(names[n]))
            print_wrapper(names[n])
}
