#include "md_words.h"

#include "md_rules.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/config/commands.h"
#include "md/config/keywords.h"
#include "md/config/script.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCRIPT "quoted.namd"

static char *as_string(const uint8_t *data, size_t size)
{
    return memcpy(allocate(size + 1, 1), data, size);
}

static bool is_path(const char *name)
{
    int index = keyword_find(name);
    return index >= 0 && keywords[index].kind >= VALUE_PATH;
}

bool words_set_keywords(struct config *config, const uint8_t *data, size_t size)
{
    static const char files[] = "small.psf small.pdb small.prm small.xsc small.coor absent";
    char *text = as_string(data, size), *rest = text, *value;
    while ((value = strsep(&rest, "\n"))) {
        const char *name = strsep(&value, " ");
        /* The search for what a misspelt name meant is slow, so only the first line may have one.
         */
        if (name != text && !config_knows(name))
            continue;
        if (value && (!is_path(name) || word_index(files, value) >= 0) &&
            !config_set(config, name, value, FROM_SCRIPT, "the input"))
            puts(failure);
    }
    free(text);
    return true;
}

/* Tcl takes an escaped character for itself. Only the spaces between words stay as they are. */
static void write_line(FILE *file, char *line)
{
    size_t length = strcspn(line, " =");
    char *name = strndup(line, length);
    if (config_knows(name) || command_find(name)) {
        fputs(name, file);
        for (const unsigned char *at = (unsigned char *)line + length; *at; at++)
            if (*at == ' ')
                fputc(' ', file);
            else
                fprintf(file, "\\u%04x", *at);
        fputc('\n', file);
    }
    free(name);
}

static bool pretend(void *context, const struct action *action)
{
    struct config *config = context;
    REQUIRE(action->steps >= 0 && isfinite(action->number));
    config->started = true;
    return true;
}

static bool pretend_to_serve(void *context, struct request *request)
{
    (void)context;
    rules_check_finite((const double *)request->forces, 3 * (size_t)request->count);
    return true;
}

bool words_run_script(struct config *config, const uint8_t *data, size_t size)
{
    (void)config;
    FILE *file = fopen(SCRIPT, "we");
    REQUIRE(file);
    char *text = as_string(data, size), *rest = text, *line;
    while ((line = strsep(&rest, "\n")))
        write_line(file, line);
    free(text);
    REQUIRE(fclose(file) == 0);

    struct config own;
    config_init(&own);
    own.checking = size % 2;
    const struct script_callbacks callbacks = {pretend, pretend_to_serve, &own, 1};
    struct script *script = script_create(&own, &callbacks, SCRIPT, 0, NULL);
    bool good = script_run_file(script, SCRIPT);
    script_destroy(script);
    config_free(&own);
    return good;
}
