/* Runs a command under a seccomp filter, like a container's, that refuses process_vm_readv,
 * process_vm_writev and membarrier. It applies to the process with the given rank in the launch, or
 * to "all". */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int confine(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    const char *rank = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "PMIX_RANK");
    if (argc < 3 || !rank) {
        fprintf(stderr, "usage: mpiexec %s all|RANK COMMAND...\n", argv[0]);
        return 2;
    }
    if ((strcmp(argv[1], "all") != 0 && strcmp(argv[1], rank) != 0) || !confine())
        execvp(argv[2], argv + 2);
    perror(argv[0]);
    return 1;
}
