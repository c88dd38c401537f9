/*
 * The second stage copies the program, following its statements and declarations just far enough
 * to know what each name means. Functions that take a token return the one after what they copied.
 */
#ifndef DAEMON_PROGRAM_PREPROCESS_REWRITER_H
#define DAEMON_PROGRAM_PREPROCESS_REWRITER_H

#include "daemon/program/preprocess/constant.h"
#include "daemon/program/preprocess/writer.h"

struct rewriter {
    struct pass *pass;
    const struct token *end; /* of the program */
    struct scope scope;
    struct writer out;
    int labels; /* made so far */
};

/* Every name that the rewriter makes has two underscores before a digit, and no other name may. */
#define GENERATED_MARK "__"

static inline bool is_array_mark(const struct token *token)
{
    static const struct token mark = { .text = "promote_to_registers", .length = 20 };

    return token->kind == TOKEN_PRAGMA && tokens_equal(token, &mark);
}

/* statements.c */

const struct token *rewrite_body(struct rewriter *r, const struct token *brace);

/* The semicolon that ends the statement which begins here. */
const struct token *find_semicolon(struct rewriter *r, const struct token *first);

/* declarations.c */

/* A declaration, which may be marked. At file scope it may also be a function with its body. */
const struct token *rewrite_declaration(struct rewriter *r, const struct token *first,
                                        bool file_scope);

/* expressions.c */

void rewrite_expression(struct rewriter *r, const struct token *first, const struct token *end);

/* Lists the scalars of a marked array, each between the two texts. */
void write_scalars(struct rewriter *r, const struct symbol *array, const struct token *place,
                   const char *before, const char *after);

/* Writes the name of one of them. Elements are counted as they would lie in memory. */
void write_scalar(struct rewriter *r, const struct symbol *array, const struct token *place,
                  int element, const char *before, const char *after);

static inline int element_count(const struct extents *extents)
{
    int count = 1;

    for (int i = 0; i < extents->rank; i++)
        count *= extents->along[i];
    return count;
}

#endif
