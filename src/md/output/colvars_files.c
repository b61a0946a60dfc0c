#include "md/output/colvars_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void colvars_trajectory_close(struct colvars_trajectory *trajectory)
{
    if (trajectory->file)
        fclose(trajectory->file);
    trajectory->file = NULL;
}

bool colvars_trajectory_write(struct colvars_trajectory *trajectory, const char *name,
                              struct colvars *colvars)
{
    struct path path = path_make("%s.colvars.traj", name);
    if (strcmp(path.text, trajectory->path.text) != 0)
        colvars_trajectory_close(trajectory);
    char *text = colvars_trajectory_text(colvars, !trajectory->file);
    if (!text)
        return true;
    if (!trajectory->file) {
        trajectory->file = file_create(path.text);
        trajectory->path = path;
    }
    if (trajectory->file)
        fputs(text, trajectory->file);
    free(text);
    return trajectory->file && file_flush(trajectory->file, path.text);
}

bool colvars_state_write(const char *name, const struct colvars *colvars)
{
    struct path path = path_make("%s.colvars.state", name);
    struct path draft = path_make("%s.writing", path.text), old = path_make("%s.old", path.text);
    unlink(draft.text);
    FILE *file = file_create(draft.text);
    if (!file)
        return false;
    char *text = colvars_state_text(colvars);
    fputs(text, file);
    free(text);
    bool good = file_close(file, path.text);
    if (good) {
        unlink(old.text);
        if (link(path.text, old.text) != 0) /* there is none yet, or the file system has no links */
            rename(path.text, old.text);
        good = rename(draft.text, path.text) == 0 || file_fail(path.text);
    }
    if (!good)
        unlink(draft.text);
    return good;
}
