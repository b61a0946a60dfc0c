/* What the kernel lets the processes of a node do to one another's memory. */
#ifndef MEMORY_ACCESS_H
#define MEMORY_ACCESS_H

/* Each is 0, or the errno of some refusal. All processes of the job hold the same values. */
struct access {
    int cannot_map;  /* the arenas */
    int cannot_copy; /* private memory, with process_vm_readv and process_vm_writev */
};

extern struct access node_access;

/* Collective over all processes. */
void access_probe(void);

#endif
