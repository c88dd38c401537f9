/* The preprocessor's output, with the #line marks that keep a build log pointing at the source. */
#ifndef DAEMON_PROGRAM_PREPROCESS_WRITER_H
#define DAEMON_PROGRAM_PREPROCESS_WRITER_H

#include "daemon/program/preprocess/pass.h"

struct writer {
    /* For the caller to set; the rest starts as zeros. */
    struct pass *pass;
    FILE *stream;

    const char *file;
    int line;  /* that the compiler takes the present one for */
    int level; /* of braces */
    bool line_begun;
    struct token last;
    int64_t bytes;
};

void write_token(struct writer *writer, const struct token *token);
void write_tokens(struct writer *writer, const struct token *first, const struct token *end);

/* Writes new text in the place of a token. */
void write_text(struct writer *writer, const struct token *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Write a new token in the place of another, or of the last one written. */
void write_sign_at(struct writer *writer, const struct token *place, const char *sign);
void write_sign(struct writer *writer, const char *sign);

/* Makes the next token begin a line. */
void write_break(struct writer *writer);

#endif
