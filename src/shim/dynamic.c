#include "shim/dynamic.h"

#include "util/log.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

_Static_assert(sizeof(void *) == 8, "Wraith needs a 64-bit machine");

/* Returns 0 for a tag that is missing. */
static Elf64_Xword tag_value(const struct library *library, Elf64_Sxword tag)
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
static void *tag_address(const struct library *library, Elf64_Sxword tag)
{
    Elf64_Addr address = tag_value(library, tag);
    return (void *)(address && address < library->bias ? address + library->bias : address);
}

/* Only a hash table tells. GNU's has a header of four words, a filter, the buckets, and then a word
 * for each hashed symbol, which is odd at the end of a bucket. */
static size_t count_symbols(const struct library *library)
{
    const uint32_t *hash = tag_address(library, DT_GNU_HASH);
    if (!hash) {
        const Elf_Symndx *old = tag_address(library, DT_HASH);
        return old ? old[1] : 0;
    }
    uint32_t first_hashed = hash[1], last = 0;
    const uint32_t *buckets = hash + 4 + 2 * (size_t)hash[2], *words = buckets + hash[0];
    for (const uint32_t *bucket = buckets; bucket < words; bucket++)
        last = *bucket > last ? *bucket : last;
    if (!last)
        return first_hashed;
    while (words[last - first_hashed] % 2 == 0)
        last++;
    return last + 1;
}

struct symbols dynamic_symbols(const struct library *library)
{
    struct symbols symbols = {tag_address(library, DT_SYMTAB), 0, tag_address(library, DT_STRTAB)};
    if (symbols.table && symbols.names)
        symbols.count = count_symbols(library);
    return symbols;
}

void *dynamic_find(const struct library *library, const char *name)
{
    struct symbols symbols = dynamic_symbols(library);
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.table[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(symbols.names + symbol->st_name, name) == 0)
            return dynamic_address_of(library, symbol);
    }
    return NULL;
}

bool dynamic_has_prefix(const struct library *library, const char *prefix, bool is_defined)
{
    struct symbols symbols = dynamic_symbols(library);
    for (size_t i = 0; i < symbols.count; i++)
        if ((symbols.table[i].st_shndx != SHN_UNDEF) == is_defined &&
            strncasecmp(symbols.names + symbols.table[i].st_name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static void protect(const struct library *library, void *start, size_t size, int access)
{
    size_t offset = (Elf64_Addr)start % getpagesize();
    if (mprotect((char *)start - offset, size + offset, access) != 0)
        log_fatal("cannot hide the ghosts from %s: mprotect: %s", library->path, strerror(errno));
}

/* ThreadSanitizer takes a store to a segment of code for a race, and Intel MPI has its symbols
 * there. */
__attribute__((no_sanitize("thread"))) void dynamic_rewrite_symbols(const struct library *library,
                                                                    dynamic_choice *choose)
{
    struct symbols symbols = dynamic_symbols(library);
    const Elf64_Phdr *segment = library_segment(library, PT_LOAD, symbols.table);
    if (!segment)
        return;
    int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    size_t size = symbols.count * sizeof *symbols.table;
    bool is_open = false;
    for (Elf64_Sym *symbol = symbols.table; symbol < symbols.table + symbols.count; symbol++) {
        void *now = dynamic_address_of(library, symbol);
        void *chosen = now ? choose(library, symbols.names + symbol->st_name, now) : now;
        if (chosen == now)
            continue;
        if (!is_open)
            protect(library, symbols.table, size, access | PROT_WRITE);
        is_open = true;
        symbol->st_value = (Elf64_Addr)chosen - library->bias;
    }
    if (is_open)
        protect(library, symbols.table, size, access);
}

static void store(const struct library *library, void **slot, void *function)
{
    /* The loader seals only the whole pages of this segment. */
    const Elf64_Phdr *sealed = library_segment(library, PT_GNU_RELRO, slot);
    size_t size = getpagesize();
    Elf64_Addr page = (Elf64_Addr)slot / size * size;
    if (sealed && page + size > library->bias + sealed->p_vaddr + sealed->p_memsz)
        sealed = NULL;
    if (sealed)
        protect(library, slot, sizeof *slot, PROT_READ | PROT_WRITE);
    *slot = function;
    if (sealed)
        protect(library, slot, sizeof *slot, PROT_READ);
}

typedef void relocation_step(const struct library *library, dynamic_choice *choose,
                             const Elf64_Sym *symbol, const char *name, Elf64_Sxword addend,
                             void **slot);

static void walk_relocations(const struct library *library, relocation_step *step,
                             dynamic_choice *choose, Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
    const Elf64_Rela *table = tag_address(library, table_tag);
    const Elf64_Sym *symbols = tag_address(library, DT_SYMTAB);
    const char *names = tag_address(library, DT_STRTAB);
    size_t count = table && symbols && names ? tag_value(library, size_tag) / sizeof *table : 0;
    for (const Elf64_Rela *entry = table; count > 0; count--, entry++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        if (symbol == symbols)
            continue;
        void **slot = (void **)(library->bias + entry->r_offset);
        const Elf64_Phdr *segment = library_segment(library, PT_LOAD, slot);
        if (segment && (segment->p_flags & PF_W) && (Elf64_Addr)slot % sizeof *slot == 0)
            step(library, choose, symbol, names + symbol->st_name, entry->r_addend, slot);
    }
}

static void rewrite_import(const struct library *library, dynamic_choice *choose,
                           const Elf64_Sym *symbol, const char *name, Elf64_Sxword addend,
                           void **slot)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (addend || (type != STT_FUNC && type != STT_NOTYPE))
        return;
    void *now = *slot, *chosen = choose(library, name, now);
    if (chosen != now)
        store(library, slot, chosen);
}

void dynamic_rewrite_imports(const struct library *library, dynamic_choice *choose)
{
    walk_relocations(library, rewrite_import, choose, DT_JMPREL, DT_PLTRELSZ);
    walk_relocations(library, rewrite_import, choose, DT_RELA, DT_RELASZ);
}

static void bind_weak(const struct library *library, dynamic_choice *choose,
                      const Elf64_Sym *symbol, const char *name, Elf64_Sxword addend, void **slot)
{
    bool is_open = symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
    char *address = is_open ? choose(library, name, NULL) : NULL;
    if (address)
        store(library, slot, address + addend);
}

void dynamic_bind_weak(const struct library *library, dynamic_choice *choose)
{
    walk_relocations(library, bind_weak, choose, DT_JMPREL, DT_PLTRELSZ);
    walk_relocations(library, bind_weak, choose, DT_RELA, DT_RELASZ);
}

/* It reads the gaps between the variables too. */
__attribute__((no_sanitize("address"))) void
dynamic_rewrite_variables(const struct library *library, void *(*choose)(void *now))
{
    for (int i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        Elf64_Addr start = library->bias + segment->p_vaddr, end = start + segment->p_memsz;
        for (Elf64_Addr at = start + -start % sizeof at; at + sizeof at <= end; at += sizeof at) {
            void *now = *(void **)at, *chosen = now ? choose(now) : now;
            if (chosen != now)
                store(library, (void **)at, chosen);
        }
    }
}

/* A profiler may have a name like these and define PMPI_Init, but hardly this function. */
bool library_is_mpi(const struct library *library)
{
    return strncmp(basename(library->path), "libmpi", 6) == 0 &&
           dynamic_find(library, "PMPI_Group_incl");
}

bool library_is_fortran_binding(const struct library *library)
{
    const char *name = basename(library->path);
    return strncmp(name, "libmpi", 6) == 0 &&
           (strstr(name, "fort") || strstr(name, "_mpifh") || strstr(name, "_usempi"));
}
