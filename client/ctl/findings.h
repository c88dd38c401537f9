/* The findings of `blasctl doctor`: a JSON array of objects with a level, a topic and a text. */
#ifndef CLIENT_CTL_FINDINGS_H
#define CLIENT_CTL_FINDINGS_H

#include <jansson.h>
#include <stdbool.h>

enum level { PROBLEM, WARNING, FINE };

void findings_add(json_t *findings, enum level level, const char *topic, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/*
 * `files` is an object with a text for each file. Those with the same text make one finding, which
 * names the first few, and lists all in its member "files".
 */
void findings_add_files(json_t *findings, enum level level, const char *topic, json_t *files);

bool findings_have_problem(const json_t *findings);

/* Problems come first and warnings next, each in the order in which they were added. */
void findings_print(const json_t *findings, bool json);

/*
 * The level for calls that bypass the daemon: a warning in auto mode, where that costs only speed,
 * and a problem in require mode.
 */
enum level level_of_bypass(void);

#endif
