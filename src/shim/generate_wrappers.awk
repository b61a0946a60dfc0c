# Writes a C wrapper for each MPI function that takes a communicator, tests requests or may block.
#
# Reads the MPI library's preprocessed mpi.h. The wrappers replace MPI_COMM_WORLD with the world that
# has no ghosts, and first see to the operations that are held back (rank.h). They are weak, so an
# entry point written by hand takes their place.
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

function takes(name, pattern) {
    return (" " parameters_of[name] ",") ~ ("[ ,]" pattern)
}

function is_test(name) {
    return name ~ /^MPI_(Test(all|any|some)?|Request_get_status.*|Parrived)$/
}

# When in doubt, a call may block.
function is_local(name) {
    return name ~ /^MPIX?_(I[^n]|Ineighbor|Comm_idup|File_i|Bsend|Attr_|Pack|Unpack|Topo_test)/ ||
        name ~ /(end|ecv)_init|_(iflush|get|test|remote)_|_(attr|errhandler|get|c2f|toint)$/ ||
        name ~ /^MPI_(Comm_(rank|size|group|compare|set_name)|Cart_(coords|rank|shift))$/ ||
        name ~ /ph_neighbors|_(map|isend|irecv)$/
}

function is_wanted(name) {
    return !(name in unwrapped) && (("P" name) in profiling_names) &&
        (takes(name, "MPI_Comm( ?,| [^*])") || is_test(name) ||
         !is_local(name) && (takes(name, "MPI_(File|Message)[ ,*]") ||
                             name ~ /_(detach|flush)_buffer|Buffer_(detach|flush)|_from_groups?$/ ||
                             name ~ /^MPI_(Comm_(disconnect|free|join)|[A-Za-z]*(Lookup|ublish)_name)$/))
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

function print_wrapper(name,    parts, count, i, declaration, declarations, arguments, kind) {
    count = parameters_of[name] == "void" ? 0 : split(parameters_of[name], parts, ",")
    for (i = 1; i <= count; i++) {
        declaration = with_name(trim(parts[i]), i - 1)
        declarations = declarations (i > 1 ? ", " : "") declaration
        arguments = arguments (i > 1 ? ", " : "") argument(declaration)
    }
    # Headers declare functions that some builds of the library lack.
    print "\n#pragma weak P" name
    print "__attribute__((weak)) int " name "(" (count ? declarations : "void") ")"
    kind = is_test(name) ? "testing" : is_local(name) ? "local" : "blocking"
    print "{\n    rank_before_" kind "_call();"
    print "    return P" name "(" arguments ");\n}"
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
    print "#include \"shim/rank.h\""
    print "#include \"shim/world.h\"\n"
    print "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\""
    for (n = 1; n <= name_count; n++)
        if (is_wanted(names[n]))
            print_wrapper(names[n])
}
