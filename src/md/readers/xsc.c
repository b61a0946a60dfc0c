#include "md/readers/xsc.h"

#include "md/base/cell.h"
#include "md/base/failure.h"
#include "md/io/text.h"

#include <string.h>

/* An older file has no labels. Its columns are those of a full one, as far as they go. The last
 * three are the sizes of the trial moves of NAMD's Monte Carlo barostat, which mean nothing here.
 */
static const char *const labels[] = {"step", "a_x", "a_y", "a_z", "b_x", "b_y", "b_z", "c_x",
                                     "c_y",  "c_z", "o_x", "o_y", "o_z", "s_x", "s_y", "s_z",
                                     "s_u",  "s_v", "s_w", "v_x", "v_y", "v_z"};
enum { LABEL_COUNT = sizeof labels / sizeof *labels, SHORTEST_ENTRY = 13, LONGEST_ENTRY = 19 };

struct columns {
    int count; /* 0 without labels */
    int meaning[TEXT_MAX_WORDS];
};

static bool read_labels(struct text *text, struct columns *columns)
{
    columns->count = text->word_count - 1;
    for (int i = 0; i < columns->count; i++) {
        int label = 0;
        while (label < LABEL_COUNT && strcasecmp(text->words[i + 1], labels[label]) != 0)
            label++;
        if (label == LABEL_COUNT)
            return text_fail(text, "'%.40s' is no label of an .xsc file.", text->words[i + 1]);
        columns->meaning[i] = label;
    }
    return true;
}

static bool read_entry(struct text *text, const struct columns *columns, struct cell_settings *cell)
{
    int count = text->word_count;
    if (columns->count ? count != columns->count : count < SHORTEST_ENTRY || count > LONGEST_ENTRY)
        return text_fail(text, "expected %d numbers for the step and the cell, and found %d words.",
                         columns->count ? columns->count : SHORTEST_ENTRY, count);
    double values[LABEL_COUNT] = {0};
    for (int i = 0; i < count; i++)
        if (!text_numbers(text, i, 1, &values[columns->count ? columns->meaning[i] : i],
                          "the step and the cell"))
            return false;
    memcpy(cell->basis, values + 1, sizeof cell->basis);
    memcpy(cell->origin, values + 10, sizeof cell->origin);
    memcpy(cell->strain_rate, values + 13, sizeof cell->strain_rate);
    return cell_settings_check(cell) || text_fail(text, "%s", failure);
}

bool xsc_read(const char *path, struct cell_settings *cell)
{
    struct text text;
    if (!text_open(&text, path, TEXT_CELL))
        return false;
    struct columns columns = {0};
    bool found = false;
    while (text_next(&text)) {
        bool labelled = strncasecmp(text.line, "#$LABELS", 8) == 0;
        if (!labelled)
            text.line[strcspn(text.line, "#")] = '\0';
        if (text_split(&text) == 0)
            continue;
        if (labelled)
            read_labels(&text, &columns);
        else
            found = read_entry(&text, &columns, cell);
    }
    if (!found)
        text_fail(&text, "the file has no line with a step and a cell.");
    return text_close(&text);
}

bool cell_settings_check(struct cell_settings *cell)
{
    struct vector basis[3];
    int given = 0;
    for (int i = 0; i < 3; i++) {
        basis[i] = (struct vector){cell->basis[i][0], cell->basis[i][1], cell->basis[i][2]};
        given += vector_length(basis[i]) > 0;
    }
    cell->periodic = given == 3;
    if (given == 1 || given == 2)
        return fail("the cell has %d basis vectors. It must have all three or none.", given);
    struct cell unused;
    return cell_set(&unused, basis, (struct vector){0});
}
