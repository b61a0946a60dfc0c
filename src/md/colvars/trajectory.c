/* The lines of the .colvars.traj file. */
#include "md/colvars/buffer.h"
#include "md/colvars/model.h"

#include <inttypes.h>

enum { COLUMN_WIDTH = 21, LINES_PER_HEADING = 1000 };

struct row {
    struct buffer *text;
    bool heading;
};

static void add_column(struct row row, const char *prefix, const char *name, double value)
{
    int width = COLUMN_WIDTH - (int)strlen(prefix);
    if (row.heading)
        buffer_print(row.text, " %s%-*.*s", prefix, width, width, name);
    else
        buffer_print(row.text, " %*.14e", COLUMN_WIDTH, value);
}

static void add_variable(struct row row, const struct variable *variable)
{
    buffer_print(row.text, " ");
    if (variable->output_value)
        add_column(row, "", variable->name, variable->value);
    if (variable->output_velocity)
        add_column(row, "v_", variable->name, variable->velocity);
    /* The column is kept, since scripts find the others by their place. */
    if (variable->output_total_force)
        add_column(row, "ft_", variable->name, NAN);
    if (variable->output_force)
        add_column(row, "fa_", variable->name, variable->force);
}

static void add_bias(struct row row, const struct colvars *colvars, const struct bias *bias)
{
    buffer_print(row.text, " ");
    if (bias->output_energy)
        add_column(row, "E_", bias->name, bias->energy);
    for (int i = 0; bias->output_centers && i < bias->term_count; i++) {
        const struct bias_term *term = &colvars->terms.at[bias->first_term + i];
        add_column(row, "x0_", colvars->variables.at[term->variable].name, term->center.now);
    }
    if (bias->output_work)
        add_column(row, "W_", bias->name, bias->work);
}

static void add_row(struct row row, const struct colvars *colvars)
{
    if (row.heading)
        buffer_print(row.text, "# %-10s ", "step");
    else
        buffer_print(row.text, "%12" PRId64 " ", colvars->step);
    for (size_t i = 0; i < colvars->variables.count; i++)
        add_variable(row, &colvars->variables.at[i]);
    for (size_t i = 0; i < colvars->biases.count; i++)
        add_bias(row, colvars, &colvars->biases.at[i]);
    buffer_print(row.text, "\n");
}

char *colvars_trajectory_text(struct colvars *colvars, bool is_new)
{
    int64_t frequency = colvars->trajectory_frequency;
    if (frequency == 0)
        return NULL;
    struct buffer text = {0};
    if (is_new || colvars->columns_changed || colvars->step % (LINES_PER_HEADING * frequency) == 0)
        add_row((struct row){&text, .heading = true}, colvars);
    colvars->columns_changed = false;
    if (colvars->step % frequency == 0)
        add_row((struct row){&text, .heading = false}, colvars);
    return text.string;
}
