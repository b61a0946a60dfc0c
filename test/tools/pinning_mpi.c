/* A registration cache with no limit, as in UCX. It pins the window memory that the MPI library is
 * given, until munmap or madvise covers some of it. The file pinned.PID holds the number of bytes.
 * For programs of one thread. */
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EAGER_LIMIT = 64 << 10, MOST = 256 };

static struct range {
    uintptr_t start, end;
} pinned[MOST];

static void publish(void)
{
    long bytes = 0;
    for (int i = 0; i < MOST; i++)
        bytes += (long)(pinned[i].end - pinned[i].start);
    char name[32];
    snprintf(name, sizeof name, "pinned.%d", getpid());
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    if (write(file, &bytes, sizeof bytes) != sizeof bytes)
        abort();
    close(file);
}

static bool is_window_memory(uintptr_t address)
{
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512], *rest; !found && fgets(line, sizeof line, maps);)
        found = strtoul(line, &rest, 16) <= address && address < strtoul(rest + 1, NULL, 16) &&
                strstr(line, "memfd:wraith");
    fclose(maps);
    return found;
}

static void pin(const void *buffer, int count, MPI_Datatype type)
{
    if (type != MPI_BYTE || count < EAGER_LIMIT || !is_window_memory((uintptr_t)buffer))
        return;
    int i = 0;
    while (pinned[i].end)
        if (++i == MOST)
            abort();
    pinned[i] = (struct range){(uintptr_t)buffer, (uintptr_t)buffer + count};
    publish();
}

static void unpin(const void *memory, size_t size)
{
    for (int i = 0; i < MOST; i++) {
        if (pinned[i].start < (uintptr_t)memory + size && (uintptr_t)memory < pinned[i].end) {
            pinned[i] = (struct range){0};
            publish();
        }
    }
}

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    static __typeof__(PMPI_Isend) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, __func__);
    pin(buf, count, datatype);
    return real(buf, count, datatype, dest, tag, comm, request);
}

int PMPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    static __typeof__(PMPI_Irecv) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, __func__);
    pin(buf, count, datatype);
    return real(buf, count, datatype, source, tag, comm, request);
}

int madvise(void *addr, size_t len, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_REMOVE)
        unpin(addr, len);
    return (int)syscall(SYS_madvise, addr, len, advice);
}

int munmap(void *addr, size_t len)
{
    unpin(addr, len);
    return (int)syscall(SYS_munmap, addr, len);
}
