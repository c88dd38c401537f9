/* Cuts source text into lines of tokens. */
#ifndef DAEMON_PROGRAM_PREPROCESS_LEXER_H
#define DAEMON_PROGRAM_PREPROCESS_LEXER_H

#include "daemon/program/preprocess/pass.h"

struct lexer {
    struct pass *pass;
    const char *at;   /* in the pass's own copy of the text */
    const char *file; /* a #line may set this and the next */
    int line;
};

/* For text that stands at the file and line of `origin`. */
struct lexer lexer_open(struct pass *pass, const struct token *origin, const char *text,
                        size_t size);

/* Fills *line with the next line's tokens and a TOKEN_END. False if there is no more text. */
bool lexer_read_line(struct lexer *lexer, struct tokens *line);

/* The tokens of a text of one line, likewise. */
struct tokens tokens_of(struct pass *pass, const struct token *origin, const char *text,
                        size_t size);

#endif
