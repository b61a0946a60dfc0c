/* A preload that plays Yama for Wraith, and leaves the MPI library alone. It keeps two files for
 * each process in the working folder: PID.ancestors, and PID.ptracer once the process has named
 * one. YAMA_SCOPE is the value of kernel.yama.ptrace_scope. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct iovec;

static bool is_in_wraith(void *address)
{
    Dl_info library;
    return dladdr(address, &library) && strstr(library.dli_fname, "libwraith.so");
}

/* The number that follows `label` at the start of a line, or 0. */
static long read_number(const char *path, const char *label)
{
    char line[256];
    long number = 0;
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtol(line + strlen(label), NULL, 10);
    if (file)
        fclose(file);
    return number;
}

static long parent_of(long pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/status", pid);
    return read_number(path, "PPid:");
}

static FILE *open_record(const char *kind, const char *mode)
{
    char path[64];
    snprintf(path, sizeof path, "%d.%s", getpid(), kind);
    return fopen(path, mode);
}

__attribute__((constructor)) static void record_ancestors(void)
{
    FILE *file = open_record("ancestors", "w");
    fprintf(file, "%s\n", getenv(getenv("PMI_RANK") ? "PMI_RANK" : "PMIX_RANK"));
    for (long pid = getppid(); pid > 0; pid = parent_of(pid))
        fprintf(file, "%ld\n", pid);
    fclose(file);
}

int prctl(int option, ...)
{
    long words[4];
    va_list arguments;
    va_start(arguments, option);
    for (int i = 0; i < 4; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (option != PR_SET_PTRACER || !is_in_wraith(__builtin_return_address(0)))
        return (int)syscall(SYS_prctl, option, words[0], words[1], words[2], words[3]);
    FILE *file = open_record("ptracer", "a");
    fprintf(file, "%ld\n", words[0]);
    return fclose(file);
}

static bool may_reach(pid_t target)
{
    const char *scope = getenv("YAMA_SCOPE");
    if (!scope || *scope == '0' || target == getpid())
        return true;
    char path[64];
    snprintf(path, sizeof path, "%d.ptracer", target);
    long ptracer = read_number(path, ""), pid = getpid();
    while (pid > 0 && pid != ptracer)
        pid = parent_of(pid);
    return *scope == '1' && (pid > 0 || ptracer == (long)PR_SET_PTRACER_ANY);
}

#define GUARD(call)                                                                                \
    ssize_t call(pid_t pid, const struct iovec *near, unsigned long near_count,                    \
                 const struct iovec *far, unsigned long far_count, unsigned long flags)            \
    {                                                                                              \
        if (!is_in_wraith(__builtin_return_address(0)) || may_reach(pid))                          \
            return syscall(SYS_##call, pid, near, near_count, far, far_count, flags);              \
        errno = EPERM;                                                                             \
        return -1;                                                                                 \
    }

GUARD(process_vm_readv)
GUARD(process_vm_writev)
