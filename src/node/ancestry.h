/* Who started whom. */
#ifndef NODE_ANCESTRY_H
#define NODE_ANCESTRY_H

/* Returns 0 at the top, or on failure. */
int ancestry_parent_of(int pid);

#endif
