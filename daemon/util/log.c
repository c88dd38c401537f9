#include "daemon/util/log.h"

#include "protocol/util/text.h"

void log_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "blasd: ", format, args);
    va_end(args);
}
