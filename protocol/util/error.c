#include "protocol/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
    const size_t used = strlen(err->text);

    snprintf(err->text + used, sizeof err->text - used, ": %.*s", (int)sizeof err->text, text);
}

void error_set(struct error *err, blasd_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->status = status;
}

blasd_status error_prefix(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    va_list args;

    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    append(err, cause.text);
    return err->status;
}

void error_set_errno(struct error *err, const char *format, ...)
{
    const int number = errno;
    char words[128];
    va_list args;

    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    append(err, strerror_r(number, words, sizeof words));
    err->status = number == ENOMEM ? BLASD_OUT_OF_MEMORY : BLASD_SYSTEM_ERROR;
}

const char *status_text(blasd_status status)
{
    switch (status) {
    case BLASD_OK:
        return "success";
    case BLASD_INVALID_ARGUMENT:
        return "invalid argument";
    case BLASD_NO_DAEMON:
        return "no daemon answers";
    case BLASD_LOST:
        return "the connection to the daemon was lost";
    case BLASD_FORKED:
        return "the connection belongs to the parent process";
    case BLASD_UNSUPPORTED:
        return "not supported";
    case BLASD_OUT_OF_MEMORY:
        return "out of memory";
    case BLASD_LIMIT:
        return "past a limit";
    case BLASD_DENIED:
        return "permission denied";
    case BLASD_PROTOCOL_ERROR:
        return "protocol error";
    case BLASD_DEVICE_ERROR:
        return "device error";
    case BLASD_SYSTEM_ERROR:
        return "system error";
    case BLASD_NOT_FOUND:
        return "no such matrix";
    }
    return "unknown status";
}
