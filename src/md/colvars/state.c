/* The .colvars.state file. Its numbers have two digits more than Colvars writes, so that they are
 * read back to the bit. */
#include "md/base/failure.h"
#include "md/colvars/bias.h"
#include "md/colvars/buffer.h"
#include "md/colvars/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* The version of Colvars whose layout this is. Colvars reads older files by other rules. */
#define LAYOUT_VERSION "2025-08-30"

bool colvars_state_is_due(const struct colvars *colvars, bool restart_is_due)
{
    int64_t frequency = colvars->restart_frequency;
    if (frequency < 0)
        return restart_is_due;
    return frequency > 0 && colvars->step > colvars->start_step && colvars->step % frequency == 0;
}

static void print_bias(struct buffer *text, const struct colvars *colvars, const struct bias *bias)
{
    buffer_print(text, "restraint {\n  configuration {\n    step %" PRId64 "\n    name %s\n",
                 colvars->step, bias->name);
    if (bias->steps)
        buffer_print(text, "    firstStep %12" PRId64 "\n", bias->first_step);
    if (bias->stages)
        buffer_print(text, "    stage %12d\n", bias_stage(colvars, bias));
    if (bias->moves_centers) {
        buffer_print(text, "    centers ");
        for (int i = 0; i < bias->term_count; i++)
            buffer_print(text, " %23.16e", colvars->terms.at[bias->first_term + i].center.now);
        buffer_print(text, "\n");
    }
    if (bias->moves_k)
        buffer_print(text, "    forceConstant %23.16e\n", bias->k.now);
    if (bias->output_work)
        buffer_print(text, "    accumulatedWork %23.16e\n", bias->work);
    buffer_print(text, "  }\n}\n\n");
}

char *colvars_state_text(const struct colvars *colvars)
{
    struct buffer text = {0};
    buffer_print(&text, "configuration {\n  step %12" PRId64 "\n  dt %e\n  version %s\n}\n\n",
                 colvars->step, colvars->timestep, LAYOUT_VERSION);
    for (size_t i = 0; i < colvars->variables.count; i++) {
        const struct variable *variable = &colvars->variables.at[i];
        buffer_print(&text, "colvar {\n  name %s\n  x %23.16e\n", variable->name, variable->value);
        if (variable->output_velocity)
            buffer_print(&text, "  v %23.16e\n", variable->velocity);
        buffer_print(&text, "}\n\n");
    }
    for (size_t i = 0; i < colvars->biases.count; i++)
        print_bias(&text, colvars, &colvars->biases.at[i]);
    return text.string;
}

static int64_t read_heading(struct section *top)
{
    int64_t step = 0;
    const struct entry *entry = section_find(top, "configuration");
    if (!entry) {
        if (top->problems->count == 0)
            problems_add(top->problems, 0, "this is not a state file: it has no 'configuration'.");
        return step;
    }
    struct section section = section_open(top, entry);
    option_whole(&section, "step", 0, COLVARS_MOST_STEPS, &step);
    const struct entry *units = section_find(&section, "units");
    if (units && strcasecmp(units->value, "real") != 0)
        problems_add(top->problems, units->line, "units is '%.60s'. It must be real.",
                     units->value);
    section_free(&section);
    return step;
}

static void restore_variable(struct colvars *colvars, struct section *section)
{
    const struct entry *name = section_require(section, "name");
    struct variable *variable = name ? model_find_variable(colvars, name->value) : NULL;
    if (!variable)
        return;
    if (!option_number(section, "x", ANY_SIGN, &variable->restart_value))
        section_require(section, "x");
    option_number(section, "v", ANY_SIGN, &variable->velocity);
    variable->value = variable->restart_value;
    variable->restarted = true;
}

static void restore_bias(struct colvars *colvars, struct section *section)
{
    const struct entry *name = section_require(section, "name");
    struct bias *bias = name ? model_find_bias(colvars, name->value) : NULL;
    if (!bias || !bias->steps)
        return;
    option_whole(section, "firstStep", 0, COLVARS_MOST_STEPS, &bias->first_step);
    option_number(section, "accumulatedWork", ANY_SIGN, &bias->work);
    struct numbers centers = {0};
    if ((bias->moves_centers && !option_numbers(section, "centers", bias->term_count, &centers)) ||
        (bias->moves_k && !option_number(section, "forceConstant", NOT_NEGATIVE, &bias->k.now)))
        problems_add(section->problems, section->line,
                     "%s moves its %s, but did not when this state was saved. Give it another name "
                     "to start it afresh.",
                     bias->name, bias->moves_k ? "force constant" : "centers");
    for (size_t i = 0; i < centers.count; i++)
        colvars->terms.at[bias->first_term + i].center.now = centers.at[i];
    free(centers.at);
}

/* What the configuration does not have is passed over, as in Colvars. */
static void restore(struct colvars *colvars, struct section *top)
{
    int64_t step = read_heading(top);
    const struct entry *entry = NULL;
    while ((entry = section_next(top, "colvar", entry))) {
        struct section section = section_open(top, entry);
        restore_variable(colvars, &section);
        section_free(&section);
    }
    while ((entry = section_next(top, "restraint harmonic harmonicWalls", entry))) {
        struct section outer = section_open(top, entry);
        const struct entry *inner = section_require(&outer, "configuration");
        if (inner) {
            struct section section = section_open(&outer, inner);
            restore_bias(colvars, &section);
            section_free(&section);
        }
        section_free(&outer);
    }
    colvars_set_step(colvars, step);
}

bool colvars_read_state(struct colvars *colvars, const char *prefix,
                        const struct colvars_listener *listener)
{
    struct buffer path = {0};
    buffer_print(&path, "%s.colvars.state", prefix);
    bool whole_name = access(path.string, F_OK) != 0 &&
                      (access(prefix, F_OK) == 0 || strstr(prefix, ".colvars.state"));
    struct problems problems = {.path = whole_name ? prefix : path.string, .listener = listener};
    struct section top = section_from_file(&problems);

    /* A copy goes first, so that a bad file changes nothing. */
    size_t size;
    void *bytes = colvars_pack(colvars, &size);
    struct colvars *copy = colvars_unpack(bytes);
    restore(copy, &top);
    if (problems.count == 0)
        restore(colvars, &top);
    colvars_destroy(copy);
    free(bytes);
    section_free(&top);
    free(path.string);
    return problems_finish(&problems);
}

bool colvars_check_restart(struct colvars *colvars)
{
    for (size_t i = 0; i < colvars->variables.count; i++) {
        struct variable *variable = &colvars->variables.at[i];
        double jump =
            periodic_difference(variable->periodicity, variable->value, variable->restart_value);
        if (variable->restarted && fabs(jump) > variable->width / 2)
            return fail("the colvar %s is %g, but its state file has %g. Check that the state and "
                        "the coordinates are of one step, and that wrapAll or wrapWater has not "
                        "moved its atoms.",
                        variable->name, variable->value, variable->restart_value);
        variable->restarted = false;
    }
    return true;
}
