/* Opens an input file, gzipped or not, if it is something that can be read to an end. */
#ifndef MD_IO_INPUT_FILE_H
#define MD_IO_INPUT_FILE_H

#include <stdbool.h>
#include <zlib.h>

/* Opens `path`, or `path`.gz if only that exists, and never waits for a writer. A pipe from the
 * shell will do unless the file is to be `reread`. Returns a descriptor, or -1 after describing the
 * error. */
int input_file_open(const char *path, bool reread);

/* Takes over the descriptor. Data that is not gzipped passes through. */
gzFile input_file_unpack(int descriptor);

/* Why the last read failed, or NULL if it did not. */
const char *input_file_error(gzFile file);

#endif
