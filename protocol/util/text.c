#include "protocol/util/text.h"

#include <string.h>

enum { MAX_TEXT = 2048, MAX_PREFIX = PRINTED_LINE_SIZE - 4 * MAX_TEXT };

void vformat_line(char line[PRINTED_LINE_SIZE], const char *prefix, const char *format,
                  va_list args)
{
    char text[MAX_TEXT], *to = mempcpy(line, prefix, strnlen(prefix, MAX_PREFIX));

    vsnprintf(text, sizeof text, format, args);
    for (const unsigned char *c = (unsigned char *)text; *c; c++) {
        /* U+0080 to U+009F are control characters too, and terminals obey them. */
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
            to += snprintf(to, 9, "\\xc2\\x%02x", *++c);
        else if (*c < ' ' || *c == 0x7f)
            to += snprintf(to, 5, "\\x%02x", *c);
        else
            *to++ = (char)*c;
    }
    *to++ = '\n';
    *to = '\0';
}

void vprint_line(FILE *stream, const char *prefix, const char *format, va_list args)
{
    char line[PRINTED_LINE_SIZE];

    vformat_line(line, prefix, format, args);
    fputs(line, stream);
}

void print_line(FILE *stream, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stream, "", format, args);
    va_end(args);
}
