/* Who started whom. */
#ifndef UTIL_PROCESS_TREE_H
#define UTIL_PROCESS_TREE_H

/* Returns 0 at the top, or on failure. */
int process_parent(int pid);

#endif
