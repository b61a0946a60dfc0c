# Writes a C wrapper for each function of the MPI library, from the preprocessed mpi_headers.h.
#
# A wrapper keeps the progress thread out, replaces MPI_COMM_WORLD with the world that has no ghosts,
# first sees to the operations that are held back (rank.h), and notes a request that it makes
# (thread/tracking.h). It is weak, so an entry point written by hand takes its place.
#
# This is POSIX awk without character classes or intervals, which older mawks lack.

BEGIN {
    RS = ";"
    # These need no lock, as unwrapped.c knows. An abort must also end the ghosts.
    split("Abort Aint_add Aint_diff Get_library_version Get_version Is_thread_main Pcontrol " \
          "Wtick Wtime", safe, " ")
    for (i in safe)
        unwrapped["MPI_" safe[i]] = 1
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
    match(text, /MPIX?_[A-Za-z0-9_]+ ?\(/)
    name = trim(substr(text, RSTART, RLENGTH - 1))
    type_of[name] = trim(substr(text, 1, RSTART - 1))
    if (!(name in parameters_of))
        names[++name_count] = name
    gsub(/^[^(]*\(|\)$/, "", text)
    parameters_of[name] = text
}

function takes(name, pattern) {
    return (" " parameters_of[name] ",") ~ ("[ ,]" pattern)
}

function is_test(name) {
    return name ~ /^MPI_(Test(all|any|some)?|Request_get_status.*|Parrived|Im?probe)$/
}

# When in doubt, a call may block.
function is_local(name) {
    return name ~ /^MPIX?_(I[^n]|Ineighbor|Comm_idup|File_i|Bsend|Attr_|Pack|Unpack|Topo_test)/ ||
        name ~ /(end|ecv)_init|_(iflush|get|test|remote)_|_(attr|errhandler|get|c2f|toint)$/ ||
        name ~ /^MPI_(Comm_(rank|size|group|compare|set_name)|Cart_(coords|rank|shift))$/ ||
        name ~ /ph_neighbors|_(map|isend|irecv)$/
}

function is_wanted(name) {
    return !(name in unwrapped) && (("P" name) in profiling_names)
}

# Whether the program may count on it to move what the origin holds back.
function communicates(name) {
    return takes(name, "MPI_Comm( ?,| [^*])") && name !~ /_(c2f|toint)$/ || is_test(name) ||
        !is_local(name) && (takes(name, "MPI_(File|Message)[ ,*]") ||
                            name ~ /_(detach|flush)_buffer|Buffer_(detach|flush)|_from_groups?$/ ||
                            name ~ /^MPI_(Comm_(disconnect|join)|[A-Za-z]*(Lookup|ublish)_name)$/)
}

# After one of these, any poll may run the program's code, or MPI may have threads of its own.
function rules_thread_out(name) {
    return name ~ /^MPIX_(Async_|Continue|Stream_|Threadcomm_|Start_progress)/ ||
        name ~ /^MPI_(Register_datarep|T_event_(register_callback|set_dropped_handler))/
}

function makes_request(name) {
    return parameters_of[name] ~ /MPIO?_Request ?\* ?[A-Za-z0-9_]* ?$/ &&
        name !~ /^MPI_(Cancel|Start|Request_free)$/
}

function traits_of(name, op,    traits) {
    traits = op ? "traits" : "0"
    if (name ~ /_init(_c)?$/)
        traits = traits " | TRAIT_PERSISTENT" (op ? " | TRAIT_REDUCES" : "")
    return traits (name ~ /^MPI_(Bsend|Ibsend)/ ? " | TRAIT_BUFFERED" : "")
}

function is_file_collective(name) {
    return name ~ /^MPI_File_(read|write)_.*(all|ordered)(_begin)?(_c)?$/ ||
        name ~ /^MPI_File_(close|sync|preallocate|seek_shared|set_(size|info|view|atomicity))$/
}

function with_name(declaration, position) {
    if (declaration ~ /^(const )?[A-Za-z0-9_]+$/ || declaration ~ /\*$/)
        return declaration " unnamed_" position
    return declaration
}

# What the wrapper passes on for a parameter.
function argument(declaration, outward,    bare, is_array, name) {
    bare = declaration
    is_array = sub(/ ?\[.*$/, "", bare)
    if (!match(bare, /[A-Za-z0-9_]+$/))
        fail("cannot read the parameter '" declaration "'")
    name = substr(bare, RSTART)
    return bare == "MPI_Comm " name && !is_array && !outward ? "world_inward(" name ")" : name
}

# `passed` has the call's arguments.
function gate_of(name) {
    if (name ~ /Allreduce/)
        return "gate_before_allreduce(" passed[6] ", " passed[3] ")"
    if (name ~ /Bcast/)
        return "gate_before_bcast(" passed[5] ", " passed[2] ", " passed[3] ", " passed[4] ")"
    return "gate_before_reduce(" passed[7] ", " passed[3] ", " passed[6] ")"
}

# Prints what comes before the call, and returns the expression that makes it.
function print_steps(name, call, first, last, op,    kind) {
    kind = is_test(name) ? "testing" : is_local(name) ? "local" : "blocking"
    print "    ENTER_MPI;"
    if (name ~ /^MPI_(Allreduce|Bcast|Reduce)(_c)?$/)
        print "    __attribute__((cleanup(gate_leave))) const struct gate gate = " gate_of(name) ";"
    if (name ~ /^MPI_(Abi|Errhandler|Error|Info|Session|T|(Add|Remove)_error)_/)
        print "    native_link();"
    if (communicates(name))
        print "    rank_before_" kind "_call();"
    if (is_file_collective(name))
        print "    file_queue_drain(" (name ~ /close/ ? first " ? *" first " : MPI_FILE_NULL" : first) ");"
    if (name ~ /^MPI_File_(i?read|i?write|seek|get_position)(_c)?$/)
        print "    file_queue_guard_pointer(" first ");"
    if (rules_thread_out(name))
        print "    native_lock_veto();\n    first_pause_check();"
    if (name ~ /^MPI_P(send|recv)_init/)
        print "    rank_before_partitioned_call();"
    if (name ~ /^MPI_Comm_idup/)
        print "    demand.has_duplicated = true;"
    if (name ~ /^MPI_(Cancel|Pready)/)
        print "    demand_renew();"
    if (name ~ /^MPI_Bsend(_c)?$/)
        print "    demand_add_orphan();"
    if (op)
        print "    unsigned traits = tracking_begin_reduction(" op ");"
    if (!makes_request(name))
        return op ? "tracking_end_reduction(" call ", traits)" : call
    if (op)
        print "    demand_note_floating_point_mode();"
    return "tracking_add(" call ", " last ", " traits_of(name, op) ")"
}

function print_wrapper(name,    parts, count, i, declaration, declarations, arguments,
                       first, last, op) {
    count = parameters_of[name] == "void" ? 0 : split(parameters_of[name], parts, ",")
    for (i = 1; i <= count; i++) {
        declaration = with_name(trim(parts[i]), i - 1)
        declarations = declarations (i > 1 ? ", " : "") declaration
        # Fortran's MPI_COMM_WORLD must keep its number.
        last = argument(declaration, name ~ /_(c2f|toint)$/)
        passed[i] = last
        first = i == 1 ? last : first
        arguments = arguments (i > 1 ? ", " : "") last
        if (declaration ~ /^MPI_Op [^*]/ && communicates(name))
            op = last
    }
    # Headers declare functions that some builds of the library lack.
    print "\n#pragma weak P" name
    # The brackets keep out a macro of the same name, as MPICH 5 has for MPI_Comm_c2f.
    print "__attribute__((weak)) " type_of[name] " (" name ")(" (count ? declarations : "void") ")\n{"
    last = print_steps(name, "P" name "(" arguments ")", first, last, op)
    print "    return " last ";\n}"
}

{
    statement = " " $0
    gsub(/[ \t\r\n]+/, " ", statement)
    if (match(statement, /[^A-Za-z0-9_](int |MPI_[A-Za-z]+ |void ?\* ?)MPIX?_[A-Za-z0-9_]+ ?\([^()]*\)/))
        note_prototype(substr(statement, RSTART + 1, RLENGTH - 1))
    if (match(statement, /[^A-Za-z0-9_]PMPIX?_[A-Za-z0-9_]+ ?\(/))
        profiling_names[trim(substr(statement, RSTART + 1, RLENGTH - 2))] = 1
}

END {
    if (!is_wanted("MPI_Send"))
        fail("the input declares no MPI_Send, so it is not mpi.h")
    print "/* Written by generate_wrappers.awk. */"
    print "#include \"shim/gate.h\""
    print "#include \"shim/mpi_headers.h\""
    print "#include \"shim/native_link.h\""
    print "#include \"shim/rank.h\""
    print "#include \"shim/world.h\""
    print "#include \"thread/first_pause.h\""
    print "#include \"thread/tracking.h\"\n"
    print "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\""
    for (n = 1; n <= name_count; n++)
        if (is_wanted(names[n]))
            print_wrapper(names[n])
}
