/* Flaws that copies to and from windows must avoid. */
#ifndef UTIL_COPY_H
#define UTIL_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The library's memmove may store a word twice. A target that has seen the first store and cleared
 * its flag would then see it come back. */
static inline void copy_storing_once(char *to, const char *from, int64_t bytes)
{
    if (bytes == 8)
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else if (bytes == 16)
        memmove(to, from, 16);
    else if (bytes == 2)
        memmove(to, from, 2);
    else
        memmove(to, from, bytes);
}

/* glibc copies up to this much without "rep movsb". */
enum { COPY_UNAFFECTED = 2048 };

/* On AMD's Zen 3, "rep movsb" runs at a sixteenth of its speed if the destination lies 1 to 31
 * bytes further into its page than the source. glibc and the kernel both use it, and a get from a
 * page-aligned window to a large block from malloc is just that case. */
static inline bool copy_would_crawl(int64_t to, int64_t from, int64_t bytes)
{
#ifdef __x86_64__
    return bytes > COPY_UNAFFECTED && ((uint64_t)(to - from) - 1) % 4096 < 31 &&
           __builtin_cpu_is("amd");
#else
    (void)to, (void)from, (void)bytes;
    return false;
#endif
}

/* Returns the first place in `room` whose offset in its page programs' data seldom has. */
enum { COPY_SLACK = 4096 };
static inline char *copy_safe_place(char *room)
{
    return room + (2048 + 192 - (uintptr_t)room) % 4096;
}

#endif
