# Writes the Fortran module `wraith` from the declarations in wraith.h.
#
# The module holds interfaces and constants only, so a program links nothing for it but libwraith.
# With `-v language=c` this writes the routines behind it, for src/shim/fortran_extensions.c.

BEGIN {
    kinds["int"] = kinds["wraith_channel"] = "integer(c_int)"
    kinds["MPI_Aint"] = "integer(c_intptr_t)"
    kinds["MPI_Count"] = "integer(MPI_COUNT_KIND)"
    handles["MPI_Win"] = handles["MPI_Datatype"] = handles["MPI_Op"] = 1
    logicals["served"] = logicals["reached"] = 1
}

function fail(message) {
    print "generate_module.awk: " message | "cat >&2"
    exit 1
}

function parameter_name(parameter) {
    gsub(/^.*[ *]|\[\]$/, "", parameter)
    return parameter
}

function parameter_type(parameter) {
    sub(/^const /, "", parameter)
    sub(/ \*?[a-z_]+(\[\])?$/, "", parameter)
    return parameter
}

function print_buffer(by_descriptor) {
    # A channel keeps its buffer's address, so it must not be given a temporary copy of an array
    # section. With gfortran's descriptor the library can refuse such a section.
    if (by_descriptor) {
        print "      type(*), dimension(..), intent(in), target, asynchronous :: origin"
        return
    }
    # Each compiler has its own way to accept any type, kind and rank, and takes the rest for
    # comments.
    print "      !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin"
    print "      !DEC$ ATTRIBUTES NO_ARG_CHECK :: origin"
    print "      !DIR$ IGNORE_TKR origin"
    print "      !IBM* IGNORE_TKR origin"
    print "      type(*), dimension(*) :: origin"
}

function print_declaration(routine, parameter, f08, by_descriptor,    type, name, kind, intent) {
    type = parameter_type(parameter)
    name = parameter_name(parameter)
    if (type == "void" && name == "origin") {
        print_buffer(by_descriptor)
        return
    }
    if (type in handles)
        kind = f08 ? "type(" type ")" : kinds["int"]
    else if (type in kinds)
        kind = (name in logicals) ? "logical" : kinds[type]
    else
        fail(routine ": cannot translate the parameter '" parameter "'")
    intent = parameter !~ /\*/ ? "in" : routine ~ /_free$/ ? "inout" : "out"
    print "      " kind ", intent(" intent ") :: " name (parameter ~ /\]$/ ? "(*)" : "")
}

function print_continued(text,    words, count, i, indent, line) {
    count = split(text, words, " ")
    indent = "    "
    line = words[1]
    for (i = 2; i <= count; i++) {
        if (length(line " " words[i]) <= 88) {
            line = line " " words[i]
        } else {
            print indent line " &"
            indent = "        "
            line = words[i]
        }
    }
    print indent line
}

function print_subroutine(routine, f08, by_descriptor,    name, parameters, count, i, heading) {
    name = routine (f08 ? "_f08" : "")
    count = split(parameters_of[routine], parameters, ", ")
    heading = "subroutine " name "("
    for (i = 1; i <= count; i++)
        heading = heading parameter_name(parameters[i]) ", "
    print_continued(heading "ierror)" (by_descriptor ? " bind(C,name=\"" name "_gfortran\")" : ""))
    print "      import"
    for (i = 1; i <= count; i++)
        print_declaration(routine, parameters[i], f08, by_descriptor)
    print "      integer(c_int), intent(out), optional :: ierror"
    print "    end subroutine"
}

function print_specifics(routine, by_descriptor) {
    print_subroutine(routine, 0, by_descriptor)
    if (parameters_of[routine] ~ /MPI_Win win/)
        print_subroutine(routine, 1, by_descriptor)
}

function print_interface(routine) {
    print "\n  interface " routine
    if (routine ~ /_init$/) {
        print "#ifdef __GFORTRAN__"
        print_specifics(routine, 1)
        print "#else"
        print_specifics(routine, 0)
        print "#endif"
    } else {
        print_specifics(routine, 0)
    }
    print "  end interface"
}

# Fortran passes everything by address, and handles as integers.
function print_routine(routine,    parameters, count, i, name, type, list, names, arguments) {
    count = split(parameters_of[routine], parameters, ", ")
    for (i = 1; i <= count; i++) {
        name = parameter_name(parameters[i])
        type = parameter_type(parameters[i])
        names = names name ", "
        if (parameters[i] ~ /[*\]]/) {
            list = list parameters[i] ", "
            arguments = arguments ", " (name == "origin" ? "buffer(origin)" : name)
        } else if (type in handles) {
            list = list "const int *" name ", "
            arguments = arguments ", " (type == "MPI_Datatype" ? "MPI_Type" : type) "_f2c(*" name ")"
        } else {
            list = list "const " type " *" name ", "
            arguments = arguments ", *" name
        }
    }
    print "\nvoid " routine "_(" list "int *error)\n{"
    if (list ~ /\*index/)
        print "    *index = MPI_UNDEFINED;"
    print "    give(error, " routine "(" substr(arguments, 3) "));"
    print (list ~ /\*index/ ? "    *index = position(*index);\n}" : "}")
    if (list ~ /\*win/)
        print "ALIAS(" routine "_, " routine "_f08_);"
    if (routine !~ /_init$/)
        return
    sub(/void/, "struct descriptor", list)
    sub(/origin/, "origin->address", names)
    print "\nvoid " routine "_gfortran(" list "int *error)\n{"
    print "    if (!refuse_gaps(origin, *win, channel, error, \"" routine "\"))"
    print "        " routine "_(" names "error);\n}"
    print "ALIAS(" routine "_gfortran, " routine "_f08_gfortran);"
}

/^#define WRAITH_[A-Z_]+ ./ {
    value = $0
    gsub(/^#define [A-Z_]+ \(?|\)$/, "", value)
    sub(/^1 << /, "2**", value)
    constants = constants "\n  integer, parameter :: " $2 " = " value
}

/^int wraith_/, /;$/ {
    prototype = prototype " " $0
    if (/;$/) {
        gsub(/ +/, " ", prototype)
        split(prototype, halves, /[()]/)
        routines[++routine_count] = parameter_name(halves[1])
        parameters_of[routines[routine_count]] = halves[2]
        prototype = ""
    }
}

END {
    if (language == "c") {
        for (n = 1; n <= routine_count; n++)
            print_routine(routines[n])
        exit
    }
    print "! Wraith's extensions to MPI, for programs that use mpi or mpi_f08. wraith(3) is their manual."
    print "! Generated from wraith.h. For another compiler, run its MPI wrapper with -c on this file."
    print "module wraith"
    print "  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t"
    print "  use mpi_f08, only: MPI_Win, MPI_Datatype, MPI_Op, MPI_COUNT_KIND"
    print "  implicit none"
    print "  private :: c_int, c_intptr_t, MPI_Win, MPI_Datatype, MPI_Op, MPI_COUNT_KIND"
    print constants "\n"
    print "  interface"
    print "    subroutine wraith_version(version)"
    print "      character(len=*), intent(out) :: version"
    print "    end subroutine"
    print "    subroutine wraith_region_begin(name)"
    print "      character(len=*), intent(in) :: name"
    print "    end subroutine"
    print "    subroutine wraith_region_end()"
    print "    end subroutine"
    print "  end interface"
    for (n = 1; n <= routine_count; n++)
        print_interface(routines[n])
    print "end module"
}
