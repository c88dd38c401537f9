#include "protocol/text.h"

void vprint_line(FILE *stream, const char *prefix, const char *format, va_list args)
{
    char text[2048], escaped[4 * sizeof text];
    char *to = escaped;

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
    *to = '\0';
    fprintf(stream, "%s%s\n", prefix, escaped);
}

void print_line(FILE *stream, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stream, "", format, args);
    va_end(args);
}
