/* A status with the words that explain it, recorded where the failure happens. */
#ifndef PROTOCOL_UTIL_ERROR_H
#define PROTOCOL_UTIL_ERROR_H

#include "protocol/util/constants.h"

struct error {
    blasd_status status;
    char text[1024];
};

void error_set(struct error *err, blasd_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* `return FAIL(err, BLASD_LIMIT, "...")`: a macro, so that analysers see which status results. */
#define FAIL(err, status, ...) (error_set(err, status, __VA_ARGS__), (status))

/* Puts "<context>: " before the text, and returns the status. */
blasd_status error_prefix(struct error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records "<what>: <errno's text>", as BLASD_OUT_OF_MEMORY or BLASD_SYSTEM_ERROR. */
void error_set_errno(struct error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define error_from_errno(err, ...) (error_set_errno(err, __VA_ARGS__), error_memory_or_system(err))

static inline blasd_status error_memory_or_system(const struct error *err)
{
    return err->status == BLASD_OUT_OF_MEMORY ? BLASD_OUT_OF_MEMORY : BLASD_SYSTEM_ERROR;
}

const char *status_text(blasd_status status);

#endif
