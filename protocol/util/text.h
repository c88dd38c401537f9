/* Printing text that others chose, such as paths and device names. */
#ifndef PROTOCOL_UTIL_TEXT_H
#define PROTOCOL_UTIL_TEXT_H

#include <stdarg.h>
#include <stdio.h>

enum { PRINTED_LINE_SIZE = 8448 };

/* The prefix, the text with its control characters escaped, and a newline. */
void vformat_line(char line[PRINTED_LINE_SIZE], const char *prefix, const char *format,
                  va_list args);

/* Writes that, all at once. */
void vprint_line(FILE *stream, const char *prefix, const char *format, va_list args);

/* Likewise, with no prefix. */
void print_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
