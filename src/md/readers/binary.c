#include "md/readers/binary.h"

#include "md/base/failure.h"
#include "md/io/input_file.h"
#include "md/system.h"

#include <byteswap.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* In angstrom. Beyond it, a double no longer places an atom to 1e-7 angstrom. */
#define FARTHEST 1e8

/* zlib unpacks ahead of what it is asked for, and version 1.3.2 forgets the error at the next read.
 */
static size_t read_items(struct binary *binary, void *items, size_t size, size_t count)
{
    if (binary->plain)
        return fread(items, size, count, binary->plain);
    size_t read = gzfread(items, size, count, binary->packed);
    if (!binary->fault)
        binary->fault = input_file_error(binary->packed);
    return read;
}

/* One count in 65,536 starts as gzip's mark does, such as 35,615, so zlib must not be left to tell
 * a plain file from a gzipped one. */
static bool starts_with_count(int descriptor, uint32_t count)
{
    uint32_t first;
    return pread(descriptor, &first, sizeof first, 0) == sizeof first && first == count;
}

static bool check_packing(const struct binary *binary)
{
    return !binary->fault || fail("%s: %s.", binary->path, binary->fault);
}

bool binary_open(struct binary *binary, const char *path, int atom_count)
{
    *binary = (struct binary){.path = path, .atom_count = atom_count};
    int descriptor = input_file_open(path, true);
    if (descriptor < 0)
        return false;
    uint32_t count, expected = atom_count;
    if (!starts_with_count(descriptor, expected) || !(binary->plain = fdopen(descriptor, "r")))
        binary->packed = input_file_unpack(descriptor);
    if (read_items(binary, &count, sizeof count, 1) != 1)
        return check_packing(binary) && fail("%s: the file is empty or cannot be read.", path);
    binary->swapped = count != expected;
    if (count == expected || bswap_32(count) == expected)
        return true;

    count = bswap_32(count) < count ? bswap_32(count) : count;
    if (count > SYSTEM_MAX_ATOMS)
        return fail("%s: this is not one of NAMD's binary files. For a PDB file, use `coordinates` "
                    "or `velocities`.",
                    path);
    return fail("%s: the file has %u atoms, but the structure has %u.", path, count, expected);
}

void binary_close(struct binary *binary)
{
    if (binary->plain)
        fclose(binary->plain);
    if (binary->packed)
        gzclose(binary->packed);
    *binary = (struct binary){0};
}

/* zlib may not have come to the checksum before. */
static bool check_end(struct binary *binary)
{
    char more;
    if (read_items(binary, &more, 1, 1) == 1)
        return fail("%s: the file goes on after its %d atoms.", binary->path, binary->atom_count);
    return check_packing(binary);
}

bool binary_read(struct binary *binary, int count, double *values)
{
    int first = binary->next_atom;
    size_t read = read_items(binary, values, 3 * sizeof(double), count);
    if (read < (size_t)count)
        return check_packing(binary) &&
               fail("%s: the file is cut short or damaged after %zu of %d atoms.", binary->path,
                    first + read, binary->atom_count);
    for (int i = 0; i < 3 * count; i++) {
        if (binary->swapped) {
            uint64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            bits = bswap_64(bits);
            memcpy(&values[i], &bits, sizeof bits);
        }
        if (!(fabs(values[i]) < FARTHEST))
            return fail("%s: atom %d has the value %g. It must be finite and under %g in size.",
                        binary->path, first + i / 3 + 1, values[i], FARTHEST);
    }
    binary->next_atom += count;
    return binary->next_atom < binary->atom_count || check_end(binary);
}
