/* Fuzzed lines of the form "NAME VALUE", as a configuration. Fuzzed text is never run as Tcl, and
 * never names a file that is opened. */
#ifndef FUZZ_MD_WORDS_H
#define FUZZ_MD_WORDS_H

#include "md/config/configuration.h"

/* Sets each keyword without Tcl, and goes on after an error as under `catch`. A path must be one of
 * the small system's files. */
bool words_set_keywords(struct config *config, const uint8_t *data, size_t size);

/* Gives Tcl the lines that start with one of NAMD's keywords or commands, with the rest of each
 * line quoted. They act on a configuration of their own, whose files nobody opens. */
bool words_run_script(struct config *config, const uint8_t *data, size_t size);

#endif
