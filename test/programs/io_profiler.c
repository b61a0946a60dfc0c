/* A profiler that hooks in as Darshan does. It defines MPI_X and PMPI_X as one function, finds the
 * next PMPI_X with dlsym, and makes collective calls as MPI starts and ends.
 *
 * With EARLY it looks up in a constructor. With SHIFTED_ONLY it defines only PMPI_X, for the start
 * and the end. With PLAIN_ONLY it defines only MPI_X. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&P##name))dlsym(RTLD_NEXT, "P" #name))
#define ALIAS(name, function) __typeof__(MPI_##name) MPI_##name __attribute__((alias(#function)))
#define SHIFTED_ALIAS(name, function)                                                              \
    __typeof__(MPI_##name) PMPI_##name __attribute__((alias(#function)))

static MPI_Comm own;
static int starts, ranks, puts_seen;

static struct {
    __typeof__(&MPI_Init) init;
    __typeof__(&MPI_Comm_dup) dup;
    __typeof__(&MPI_Put) put;
    __typeof__(&MPI_File_open) open;
    __typeof__(&MPI_Finalize) finalize;
} next;

#ifdef EARLY
__attribute__((constructor))
#endif
static void
look_up(void)
{
    if (next.init)
        return;
    next.init = NEXT(MPI_Init);
    next.dup = NEXT(MPI_Comm_dup);
    next.put = NEXT(MPI_Put);
    next.open = NEXT(MPI_File_open);
    next.finalize = NEXT(MPI_Finalize);
}

static int start(int *argc, char ***argv)
{
    look_up();
    int error = next.init(argc, argv);
    starts++;
    next.dup(MPI_COMM_WORLD, &own);
    PMPI_Allreduce(&(int){1}, &ranks, 1, MPI_INT, MPI_SUM, own);
    return error;
}

static int finish(void)
{
    MPI_File file;
    PMPI_Allreduce(MPI_IN_PLACE, &puts_seen, 1, MPI_INT, MPI_SUM, own);
    MPI_File_open(MPI_COMM_WORLD, "profile", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    PMPI_File_close(&file);
    PMPI_Comm_free(&own);
    dprintf(STDOUT_FILENO, "profile: %d start, %d ranks, %d puts\n", starts, ranks, puts_seen);
    return next.finalize();
}

#ifndef PLAIN_ONLY
SHIFTED_ALIAS(Init, start);
SHIFTED_ALIAS(Finalize, finish);
#endif

#ifndef SHIFTED_ONLY
static int put(const void *origin, int count, MPI_Datatype type, int target, MPI_Aint displacement,
               int target_count, MPI_Datatype target_type, MPI_Win win)
{
    puts_seen++;
    return next.put(origin, count, type, target, displacement, target_count, target_type, win);
}

static int open_file(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    return next.open(comm, name, mode, info, file);
}

ALIAS(Init, start);
ALIAS(Finalize, finish);
ALIAS(Put, put);
ALIAS(File_open, open_file);
#ifndef PLAIN_ONLY
SHIFTED_ALIAS(Put, put);
SHIFTED_ALIAS(File_open, open_file);
#endif
#endif
