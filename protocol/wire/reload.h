/* What blasctl and the daemon share about reloading: which files count, and how a report reads. */
#ifndef PROTOCOL_WIRE_RELOAD_H
#define PROTOCOL_WIRE_RELOAD_H

#include <jansson.h>

#include "protocol/util/error.h"
#include "protocol/util/util.h"

#define MAX_PARAMETER_FILE_BYTES (16 * MIB)

#define OVERRIDE_VARIABLE "CLBLAST_JSON_FILE_OVERRIDE"

/* A format, for a report's `unsaved`. */
#define UNSAVED_WARNING "warning: a restart may undo this change, as it cannot be saved: %s"

/* Appends the paths of the folder's visible *.json and *.ini files, in the order of their names. */
blasd_status list_parameter_files(const char *folder, json_t *paths, struct error *err);

/* Appends the paths in OVERRIDE_VARIABLE. */
void list_overrides(json_t *paths);

enum { ROW_TITLE_SIZE = 64 };

/* "gemm_cpu s,d small" for a row's "kernel", "precision" and "size". */
void row_title(const json_t *row, char title[ROW_TITLE_SIZE]);

enum { VALUE_TEXT_SIZE = 32 };

/* A parameter's value, which is a word or a whole number. The result may point into `room`. */
const char *value_text(const json_t *value, char room[VALUE_TEXT_SIZE]);

typedef void line_printer(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the "files" and "devices" of a reload's reply for people. */
void print_reload_report(const json_t *report, line_printer *print);

#endif
