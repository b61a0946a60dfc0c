#include "win/hints.h"

#include "memory/device.h"
#include "util/info.h"

#include <string.h>

enum { ORDERING, ALIGNMENT, PRIORITY, KINDS, ASSERTED_KINDS };

static const struct key {
    const char *name;
    const char *initial; /* empty: not reported unless given */
    const char *words;   /* of which the value is a list, each between commas; NULL for a number */
    bool fixed;          /* at the window's creation */
} keys[HINTS] = {
    [ORDERING] = {"accumulate_ordering", "rar,raw,war,waw", ",none,rar,raw,war,waw,", false},
    [ALIGNMENT] = {"mpi_minimum_memory_alignment", "", NULL, true},
    [PRIORITY] = {"wraith_priority", "", ",normal,urgent,", false},
    [KINDS] = {"mpi_memory_alloc_kinds", "mpi,system", ",", true},
    [ASSERTED_KINDS] = {"mpi_assert_memory_alloc_kinds", "",
                        ",system,mpi,mpi:alloc_mem,mpi:win_allocate,mpi:win_allocate_shared,",
                        false},
    {"accumulate_ops", "same_op_no_op", ",same_op,same_op_no_op,", false},
    {"no_locks", "false", ",true,false,", false},
    {"same_size", "false", ",true,false,", false},
    {"same_disp_unit", "false", ",true,false,", false},
    {"mpi_accumulate_granularity", "0", NULL, false},
    {"alloc_shared_noncontig", "", ",true,false,", false},
    {"async_config", "", ",on,", true},
    {"epochs_used", "", ",lock,lockall,pscw,fence,", false},
};

static bool has_word(const char *words, const char *word, size_t length)
{
    for (const char *at = words; at[1]; at = strchr(at + 1, ','))
        if (strncmp(at + 1, word, length) == 0 && at[1 + length] == ',')
            return true;
    return false;
}

/* Casper's lists are joined by bars. */
static bool makes_sense(const struct key *key, const char *value)
{
    if (!key->words)
        return *value && !value[strspn(value, "0123456789")];
    for (size_t length; length = strcspn(value, ",|"), has_word(key->words, value, length);) {
        if (!value[length])
            return true;
        value += length + 1;
    }
    return false;
}

static void take(struct hints *hints, MPI_Info info, bool creating)
{
    for (int i = 0; i < HINTS && info != MPI_INFO_NULL; i++) {
        struct info_value value = info_read(info, keys[i].name);
        size_t length = strlen(value.text);
        if ((creating || !keys[i].fixed) && length < HINT_LENGTH &&
            makes_sense(&keys[i], value.text))
            memcpy(hints->values[i], value.text, length + 1);
    }
    hints->unordered = strcmp(hints->values[ORDERING], "none") == 0;
    hints->urgent = strcmp(hints->values[PRIORITY], "urgent") == 0;
}

void hints_start(struct hints *hints, MPI_Info info)
{
    for (int i = 0; i < HINTS; i++)
        memcpy(hints->values[i], keys[i].initial, strlen(keys[i].initial) + 1);
    take(hints, info, true);
    if (info_alignment(info) == 1)
        hints_drop_alignment(hints);
}

void hints_update(struct hints *hints, MPI_Info info)
{
    take(hints, info, false);
}

MPI_Info hints_for_native(MPI_Info info)
{
    MPI_Info rest = MPI_INFO_NULL;
    if (info == MPI_INFO_NULL || PMPI_Info_dup(info, &rest))
        return MPI_INFO_NULL;
    for (int i = 0; i < HINTS; i++) {
        /* Only a key that is there may be deleted. */
        PMPI_Info_set(rest, keys[i].name, "-");
        PMPI_Info_delete(rest, keys[i].name);
    }
    return rest;
}

bool hints_assert_host_memory(MPI_Info info)
{
    return makes_sense(&keys[ASSERTED_KINDS], info_read(info, keys[ASSERTED_KINDS].name).text);
}

void hints_drop_alignment(struct hints *hints)
{
    *hints->values[ALIGNMENT] = '\0';
}

void hints_export(const struct hints *hints, MPI_Info info)
{
    for (int i = 0; i < HINTS; i++)
        /* Only the MPI library knows which GPUs it supports. */
        if (*hints->values[i] && !(i == KINDS && device_is_possible))
            PMPI_Info_set(info, keys[i].name, hints->values[i]);
}
