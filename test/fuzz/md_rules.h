/* What the engine takes on trust from the readers, as system.h and settings.h state it. */
#ifndef FUZZ_MD_RULES_H
#define FUZZ_MD_RULES_H

#include "md/config/configuration.h"
#include "md/system.h"

#define REQUIRE(rule) ((rule) ? (void)0 : rules_abort(__FILE__, __LINE__, #rule))

__attribute__((noreturn)) void rules_abort(const char *file, int line, const char *rule);

/* Each of these aborts if a rule is broken. */
void rules_check_finite(const double *values, size_t count);
void rules_check_settings(const struct config *config);
void rules_check_system(const struct system *system);

#endif
