/* Whether the input files are there. */
#include "md/base/failure.h"
#include "md/config/validate.h"
#include "md/io/input_file.h"

#include <stdlib.h>
#include <unistd.h>

static bool can_open(const struct given *file)
{
    if (!file->value)
        return true;
    int descriptor = input_file_open(file->value, false);
    if (descriptor < 0)
        return fail("%s: %s", file->place, failure);
    close(descriptor);
    return true;
}

static void find_all(struct config *config, const struct path_list *files)
{
    for (int i = 0; i < files->count; i++)
        config_note(config, can_open(&files->entries[i]));
}

void validate_inputs(struct config *config)
{
    const struct run_settings *run = &config->settings.run;
    const struct {
        const char *name;
        bool needed;
    } inputs[] = {
        {config->amber ? "parmfile" : "structure", true},
        {"coordinates", !config->binary_coordinates},
        {"ambercoor", config->amber && !config->binary_coordinates},
        {"binCoordinates", true},
        {"velocities", config->velocity_source == VELOCITIES_PDB},
        {"binVelocities", config->velocity_source == VELOCITIES_BINARY},
        {"extendedSystem", true},
        {"langevinFile", run->langevin},
        {"tCoupleFile", run->coupling},
        {"fixedAtomsFile", run->fixed_atoms},
        {"consref", run->restraints},
        {"conskfile", run->restraints},
        {"SMDFile", config->settings.fixed.steering.on},
        {"consForceFile", config->constant_force},
    };
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        if (inputs[i].needed)
            config_note(config, can_open(config_given(config, inputs[i].name)));
    find_all(config, &config->parameters);
    if (config->extra_bonds && validate_needs(config, "extraBonds", "extraBondsFile"))
        find_all(config, &config->extra_files);
    if (config->colvars)
        find_all(config, &config->colvars_files);

    /* The thermostat may be turned on later, so its file is read if it is there. */
    if (!run->langevin && !can_open(config_given(config, "langevinFile"))) {
        free(config->damping_file);
        config->damping_file = NULL;
    }
}
