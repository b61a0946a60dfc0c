#include "shim/imports.h"

#include "node/log.h"
#include "shim/libraries.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(void *) == 8, "Wraith needs a 64-bit machine");

/* Returns 0 for a tag that is missing. */
static Elf64_Xword dynamic_value(const struct library *library, Elf64_Sxword tag)
{
    for (int i = 0; i < library->segment_count; i++) {
        if (library->segments[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (const Elf64_Dyn *)(library->bias + library->segments[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the bias already, unless the section is read-only. */
static const void *dynamic_address(const struct library *library, Elf64_Sxword tag)
{
    Elf64_Addr address = dynamic_value(library, tag);
    return (const void *)(address && address < library->bias ? address + library->bias : address);
}

static void store(const struct library *library, void **slot, void *function)
{
    const Elf64_Phdr *segment = library_segment(library, PT_LOAD, slot);
    if (!segment || !(segment->p_flags & PF_W) || *slot == function)
        return;
    /* The loader seals only the whole pages of this segment. */
    const Elf64_Phdr *sealed = library_segment(library, PT_GNU_RELRO, slot);
    size_t size = getpagesize();
    Elf64_Addr page = (Elf64_Addr)slot / size * size;
    if (sealed && page + size > library->bias + sealed->p_vaddr + sealed->p_memsz)
        sealed = NULL;
    if (sealed && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        log_fatal("cannot hide the ghosts from %s: mprotect: %s", library->path, strerror(errno));
    *slot = function;
    if (sealed)
        mprotect((void *)page, size, PROT_READ);
}

static void redirect_table(const struct library *library, const struct library *ours,
                           Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
    const Elf64_Rela *table = dynamic_address(library, table_tag);
    const Elf64_Sym *symbols = dynamic_address(library, DT_SYMTAB);
    const char *names = dynamic_address(library, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(library, size_tag) / sizeof *table : 0;
    for (const Elf64_Rela *entry = table; count > 0; count--, entry++) {
        if (ELF64_R_SYM(entry->r_info) == STN_UNDEF || entry->r_addend)
            continue;
        /* An import with a value stands in for the function everywhere, and so for us too. */
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        const char *name = names + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF || symbol->st_value || strncmp(name, "PMPI", 4) != 0)
            continue;
        void *function = library_symbol(ours, name + 1);
        if (function)
            store(library, (void **)(library->bias + entry->r_offset), function);
    }
}

/* Open MPI keeps parts of itself in plug-ins. */
static bool is_part_of_host(const struct library *library)
{
    const char *name = basename(library->path);
    return strncmp(name, "mca_", 4) == 0 || strncmp(name, "libmca_", 7) == 0 ||
           (strncmp(name, "libmpi", 6) == 0 && library_symbol(library, "PMPI_Init"));
}

/* An ELF note marks each object that holds Wraith, since a program need not export any of our
 * symbols. Its words are the lengths of its name and of its contents, and its type. */
#define NOTE_NAME "libwraith"
__asm__(".pushsection .note.wraith, \"a\", %note\n"
        ".balign 4\n"
        ".4byte 10, 0, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".popsection");

static bool holds_wraith(const struct library *library)
{
    for (int i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        const void *start = (const void *)(library->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && library_segment(library, PT_LOAD, start) &&
            memmem(start, segment->p_filesz, NOTE_NAME, sizeof NOTE_NAME))
            return true;
    }
    return false;
}

/* wraith-run preloads a second copy of us into a program that has the static library. The calls go
 * to the first in the loader's order, so the other must do nothing, and neither may lead the
 * other's PMPI_* calls back into Wraith. */
__attribute__((constructor)) void imports_redirect(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const struct library *ours = libraries_find_ours(libraries, count);
    bool is_first = true;
    for (const struct library *at = libraries; at < ours; at++)
        is_first = is_first && !holds_wraith(at);
    for (const struct library *at = libraries; is_first && at < libraries + count; at++) {
        if (at == ours || holds_wraith(at) || is_part_of_host(at))
            continue;
        redirect_table(at, ours, DT_JMPREL, DT_PLTRELSZ);
        redirect_table(at, ours, DT_RELA, DT_RELASZ);
    }
    free(libraries);
    dlerror();
}
