/* Replaces NAME.coor, NAME.vel and NAME.xsc in one step. Whenever the process is killed, the three
 * names give either the whole old set or the whole new one. */
#ifndef MD_OUTPUT_FILE_SET_H
#define MD_OUTPUT_FILE_SET_H

#include "md/output/file.h"

enum set_member { SET_POSITIONS, SET_VELOCITIES, SET_CELL, SET_SIZE };

/* Finishes what an earlier, killed replacement left, and makes room for the new files. */
bool file_set_begin(const char *name);

/* Where a new file is written, and the name that it will have. */
struct path file_set_draft(const char *name, enum set_member member);
struct path file_set_path(const char *name, enum set_member member);

/* The drafts must be complete and on disk. The old files stay, with `backup` added to their names.
 * After a failure the names give a whole set, as a rule the old one. */
bool file_set_commit(const char *name, const char *backup);

/* Removes the drafts. */
void file_set_abandon(const char *name);

#endif
