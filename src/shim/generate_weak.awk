# Writes a header that makes every reference to the MPI library weak, from the preprocessed
# mpi_headers.h. Each of the library's sources is compiled with it; native_link.h says why.

{
    count = split($0, words, /[^A-Za-z0-9_]+/)
    for (i = 1; i <= count; i++) {
        if (words[i] ~ /^(PMPIX?_|ompi_|OMPI_C_|MPIR_)/ && !seen[words[i]]++)
            print "#pragma weak " words[i]
    }
}
