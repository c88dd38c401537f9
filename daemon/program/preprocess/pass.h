/* What the preprocessor's stages share: tokens, memory, limits and the way out after an error. */
#ifndef DAEMON_PROGRAM_PREPROCESS_PASS_H
#define DAEMON_PROGRAM_PREPROCESS_PASS_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "protocol/util/error.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_QUOTED,
    TOKEN_SIGN,
    TOKEN_STRAY,  /* an error, unless a conditional drops it */
    TOKEN_PRAGMA, /* its text is all that follows the word "pragma" */
    TOKEN_RESUME, /* during expansion: the end of what the macro of this name stood for */
};

struct token {
    const char *text, *file; /* the text is not terminated by a NUL */
    int length, line;
    int span; /* from an opening bracket to its partner, once brackets are paired */
    enum token_kind kind;
    bool spaced;  /* white space comes before it */
    bool painted; /* met inside its own expansion, and so never expanded */
};

/* The arguments of a "%.*s" that shows the token in a message. */
#define SPELLING(token) ((token)->length < 64 ? (token)->length : 64), (token)->text

/* All zeros is an empty list. Adding to it may move it. */
struct tokens {
    struct token *at;
    int count, capacity;
};

/* One run of the preprocessor. It owns all of the stages' memory, so an error can just longjmp. */
struct pass {
    jmp_buf escape;
    struct error *err;
    struct block *blocks;
    int64_t bytes, steps;
    int depth;
};

_Noreturn void refuse(struct pass *pass, const struct token *where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These enforce the limits on memory, time and recursion. The memory is zeroed. */
void *pass_allocate(struct pass *pass, const struct token *where, size_t bytes);
void pass_spend(struct pass *pass, const struct token *where, int64_t steps);
void pass_descend(struct pass *pass, const struct token *where);

static inline void pass_ascend(struct pass *pass)
{
    pass->depth--;
}

void pass_release(struct pass *pass);

void tokens_add(struct pass *pass, struct tokens *list, struct token token);

/* Whether it is a name or a sign, and one of `words`, which single spaces separate. */
bool token_is(const struct token *token, const char *words);

bool tokens_equal(const struct token *a, const struct token *b);

/* Sets every span, in a list that a TOKEN_END closes. */
void pair_brackets(struct pass *pass, struct token *first);

/* Past the token or, if it opens brackets, past their end. */
static inline const struct token *token_after(const struct token *token)
{
    return token + token->span + 1;
}

/* The first of `words` from here on that is outside any brackets, before `end`; or else `end`. */
const struct token *token_find(const struct token *token, const struct token *end,
                               const char *words);

#endif
