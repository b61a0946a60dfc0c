/* Names, backups and errors of the files that rank 0 writes. */
#ifndef MD_OUTPUT_FILE_H
#define MD_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* One that is too long for the system keeps its last byte, so that using it fails. */
struct path {
    char text[PATH_MAX + 1];
};

__attribute__((format(printf, 1, 2))) struct path path_make(const char *format, ...);
struct path path_folder(const char *path);
const char *path_leaf(const char *path);

/* Describes errno as a failure to write `path`, and returns false. */
bool file_fail(const char *path);

/* Fails unless a file could be made there. */
bool file_check_place(const char *path);

/* As in NAMD, a file that exists already becomes PATH.BAK. Returns NULL on failure. */
FILE *file_create(const char *path);

/* Fails if anything that was written has not reached the system. */
bool file_flush(FILE *file, const char *path);

/* The same, and waits for the disk. A network file system may admit only now that it is full. */
bool file_sync(FILE *file, const char *path);

/* The same again, and the file is closed even after a failure. */
bool file_close(FILE *file, const char *path);

#endif
