#include "shim/libraries.h"

#include "util/log.h"

struct list {
    struct library *libraries;
    int count;
};

static int add(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)size;
    struct list *list = state;
    list->libraries = resize_or_die(list->libraries, list->count + 1, sizeof *list->libraries);
    list->libraries[list->count++] =
        (struct library){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    return 0;
}

/* A copy, because calling the loader from inside its own loop can deadlock. */
struct library *libraries_list(int *count)
{
    struct list list = {0};
    dl_iterate_phdr(add, &list);
    *count = list.count;
    return list.libraries;
}

const struct library *libraries_find(const struct library *libraries, int count,
                                     const void *address)
{
    for (const struct library *at = libraries; at < libraries + count; at++)
        if (library_segment(at, PT_LOAD, address))
            return at;
    return NULL;
}

const struct library *libraries_find_ours(const struct library *libraries, int count)
{
    static const char anchor;
    const struct library *ours = libraries_find(libraries, count, &anchor);
    if (!ours)
        log_fatal("the loader does not list the object that holds Wraith.");
    return ours;
}

const ElfW(Phdr) *
    library_segment(const struct library *library, ElfW(Word) type, const void *address)
{
    for (int i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == type &&
            (ElfW(Addr))address - library->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}
