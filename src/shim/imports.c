#include "shim/imports.h"

#include "shim/cxx.h"
#include "shim/dynamic.h"
#include "shim/stubs.h"
#include "util/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* One of our entry points. Its plain name is MPI_X or mpi_x_, and its shifted name has a P or p in
 * front. Each pointer but the first two may be NULL. */
struct entry {
    const char *name;
    void *exported;
    void *ours; /* what stands in for the MPI library's */
    void *native_plain, *native_shifted;
    void *profiler_plain;   /* the first behind us */
    void *profiler_shifted; /* the first of all */
    bool has_layer_beneath; /* someone else stands in for the MPI library's, and we call that */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries; /* by name */
static size_t entry_count;

/* If we are behind the MPI library, the program has not asked for us. */
static bool ahead_of_native;

static bool is_fortran(const struct entry *entry)
{
    return entry->name[0] == 'm';
}

static bool is_shifted(const char *name)
{
    return name[0] == 'P' || name[0] == 'p';
}

static bool is_mpi_name(const char *name)
{
    return (name[0] == 'M' && strncmp(name, "MPI", 3) == 0) ||
           (name[0] == 'm' && strncmp(name, "mpi_", 4) == 0);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static struct entry *find_entry(const char *name)
{
    name += is_shifted(name);
    if (!entries || !is_mpi_name(name))
        return NULL;
    return bsearch(&(struct entry){.name = name}, entries, entry_count, sizeof *entries, by_name);
}

static void *inner_form(const char *name, void *exported)
{
    for (int i = 0; i < INNER_FORMS; i++)
        if (strcmp(name, imports_inner_forms[i].name) == 0)
            return imports_inner_forms[i].function;
    return exported;
}

static void list_entries(const struct library *ours)
{
    struct symbols symbols = dynamic_symbols(ours);
    entries = allocate_or_die(symbols.count, sizeof *entries);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = symbols.names + symbols.table[i].st_name;
        void *function = dynamic_address_of(ours, &symbols.table[i]);
        if (function && is_mpi_name(name))
            entries[entry_count++] = (struct entry){
                .name = name, .exported = function, .ours = inner_form(name, function)};
    }
    qsort(entries, entry_count, sizeof *entries, by_name);
}

static void note_profiler(struct entry *entry, const struct library *library, bool is_behind,
                          const char *name, void *function)
{
    if (!is_shifted(name)) {
        if (is_behind && is_fortran(entry))
            entry->has_layer_beneath = true;
        else if (is_behind && !entry->profiler_plain)
            entry->profiler_plain = function;
        return;
    }
    bool has_plain = dynamic_find(library, entry->name);
    /* Beneath us, its start and its end would wait for the ghosts. */
    if (!has_plain && entry->ours != entry->exported && !entry->profiler_plain)
        entry->profiler_plain = function;
    if (!has_plain && entry->ours == entry->exported)
        entry->has_layer_beneath = true;
    else if (!entry->profiler_shifted)
        entry->profiler_shifted = function;
}

/* Takes the libraries in the loader's order. Returns whether this one is a profiler. */
static bool note_definitions(const struct library *library, bool is_behind)
{
    bool is_native = library_is_mpi(library) || library_is_fortran_binding(library);
    bool is_profiler = false;
    struct symbols symbols = dynamic_symbols(library);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = symbols.names + symbols.table[i].st_name;
        void *function = dynamic_address_of(library, &symbols.table[i]);
        struct entry *entry = function ? find_entry(name) : NULL;
        if (entry && is_native) {
            void **native = is_shifted(name) ? &entry->native_shifted : &entry->native_plain;
            *native = *native ? *native : function;
            ahead_of_native |= is_behind && !is_fortran(entry) && *native == function;
        } else if (entry && !entry->native_shifted) {
            note_profiler(entry, library, is_behind, name, function);
            is_profiler = true;
        }
    }
    return is_profiler;
}

static struct entry *find_taken_entry(const char *name)
{
    struct entry *entry = find_entry(name);
    return entry && entry->native_shifted && !entry->has_layer_beneath ? entry : NULL;
}

static void *native_import(const struct library *library, const char *name, void *now)
{
    (void)library;
    const struct entry *entry = is_shifted(name) ? find_taken_entry(name) : NULL;
    return entry ? entry->native_shifted : now;
}

static void *foreign_import(const struct library *library, const char *name, void *now)
{
    const struct entry *entry = find_entry(name);
    if (!entry)
        return cxx_trampoline_for(name, now);
    if (is_fortran(entry) && (entry->has_layer_beneath || library_is_fortran_binding(library)))
        return native_import(library, name, now);
    if (is_shifted(name) && entry->has_layer_beneath)
        return dynamic_find(library, name) ? now : entry->ours;
    if (is_shifted(name))
        return entry->profiler_shifted ? entry->profiler_shifted : entry->ours;
    if (now == entry->exported || (now && now == entry->native_plain && ahead_of_native))
        return entry->profiler_plain ? entry->profiler_plain : entry->exported;
    return now;
}

/* Our Fortran routines call the binding's by their plain names. */
static void *native_symbol(const struct library *library, const char *name, void *now)
{
    (void)library;
    const struct entry *entry = find_taken_entry(name);
    bool is_ours = entry && (is_shifted(name) || (ahead_of_native && !is_fortran(entry)));
    return is_ours ? entry->ours : now;
}

static void *wraith_symbol(const struct library *library, const char *name, void *now)
{
    (void)library;
    const struct entry *entry = is_shifted(name) ? NULL : find_entry(name);
    if (!entry || is_fortran(entry))
        return now;
    return entry->profiler_plain ? entry->profiler_plain : entry->exported;
}

/* A profiler's constructor may have run before ours, and kept what dlsym gave it. */
static void *profiler_variable(void *now)
{
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++)
        if ((now == entry->native_shifted || now == entry->native_plain) &&
            !entry->has_layer_beneath)
            return entry->ours;
    return now;
}

/* Open MPI keeps parts of itself in plug-ins, and release 6 most of itself in libopen_mpi. */
static bool is_part_of_native(const struct library *library)
{
    const char *name = basename(library->path);
    return strncmp(name, "mca_", 4) == 0 || strncmp(name, "libmca_", 7) == 0 ||
           strncmp(name, "libopen_mpi.", 12) == 0 || library_is_mpi(library);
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

bool imports_is_foreign(const struct library *library)
{
    return !holds_wraith(library) && !is_part_of_native(library);
}

bool imports_has_entry(const char *name)
{
    return find_entry(name) != NULL;
}

static void redirect(const struct library *libraries, int count, const struct library *ours)
{
    bool first_time = !entries, *ran_early = allocate_or_die(count, sizeof *ran_early);
    if (first_time)
        list_entries(ours);
    for (int i = 0; i < count; i++) {
        bool is_behind = &libraries[i] > ours;
        if (!holds_wraith(&libraries[i]) && !stubs_is_one(libraries, &libraries[i]))
            ran_early[i] = note_definitions(&libraries[i], is_behind) && is_behind && first_time;
    }
    /* Imports first, so that none of ours or the MPI library's is bound by the new symbols. */
    for (int i = 0; i < count; i++) {
        const struct library *at = &libraries[i];
        if (ran_early[i])
            dynamic_rewrite_variables(at, profiler_variable);
        if (!stubs_is_one(libraries, at))
            dynamic_rewrite_imports(at, imports_is_foreign(at) ? foreign_import : native_import);
    }
    for (const struct library *at = libraries; at < libraries + count; at++) {
        if (holds_wraith(at))
            dynamic_rewrite_symbols(at, wraith_symbol);
        else if (library_is_mpi(at) || library_is_fortran_binding(at))
            dynamic_rewrite_symbols(at, native_symbol);
    }
    free(ran_early);
}

/* wraith-run preloads a second copy of us into a program that has the static library. The calls go
 * to the first in the loader's order, so the other must do nothing. */
__attribute__((constructor(101))) void imports_redirect(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const struct library *ours = libraries_find_ours(libraries, count);
    bool is_first = true;
    for (const struct library *at = libraries; at < ours; at++)
        is_first = is_first && !holds_wraith(at);
    pthread_mutex_lock(&mutex);
    if (is_first)
        redirect(libraries, count, ours);
    pthread_mutex_unlock(&mutex);
    free(libraries);
}

void *imports_profiler(const char *name)
{
    if (!entries)
        imports_redirect();
    const struct entry *entry = find_entry(name);
    return entry && entry->native_shifted ? entry->profiler_plain : NULL;
}
