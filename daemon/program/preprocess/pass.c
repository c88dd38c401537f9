#include "daemon/program/preprocess/pass.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

#define MAX_BYTES (128 * MIB)
enum { MAX_STEPS = 200 * 1000 * 1000, MAX_DEPTH = 200 };

struct block {
    struct block *next;
    max_align_t bytes[];
};

void refuse(struct pass *pass, const struct token *where, const char *format, ...)
{
    char reason[sizeof pass->err->text];
    va_list args;

    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    error_set(pass->err, BLASD_INVALID_ARGUMENT, "%s:%d: %s", where->file, where->line, reason);
    longjmp(pass->escape, 1);
}

void *pass_allocate(struct pass *pass, const struct token *where, size_t bytes)
{
    struct block *block;

    pass->bytes += (int64_t)(sizeof *block + bytes);
    if (pass->bytes > MAX_BYTES)
        refuse(pass, where, "preprocessing takes more than %lld MiB", (long long)(MAX_BYTES / MIB));
    block = calloc(1, sizeof *block + bytes);
    if (!block)
        refuse(pass, where, "out of memory");
    block->next = pass->blocks;
    pass->blocks = block;
    return block->bytes;
}

void pass_spend(struct pass *pass, const struct token *where, int64_t steps)
{
    pass->steps += steps;
    if (pass->steps > MAX_STEPS)
        refuse(pass, where, "preprocessing takes more than %d steps", MAX_STEPS);
}

void pass_descend(struct pass *pass, const struct token *where)
{
    if (++pass->depth > MAX_DEPTH)
        refuse(pass, where, "this is nested more than %d deep", MAX_DEPTH);
}

void pass_release(struct pass *pass)
{
    while (pass->blocks) {
        struct block *block = pass->blocks;

        pass->blocks = block->next;
        free(block);
    }
}

void tokens_add(struct pass *pass, struct tokens *list, struct token token)
{
    enum { STEPS_PER_TOKEN = 16 };

    pass_spend(pass, &token, STEPS_PER_TOKEN);
    if (list->count == list->capacity) {
        const struct token *old = list->at;

        list->capacity = 2 * list->capacity + 4;
        list->at = pass_allocate(pass, &token, (size_t)list->capacity * sizeof token);
        if (old)
            memcpy(list->at, old, (size_t)list->count * sizeof token);
    }
    list->at[list->count++] = token;
}

bool token_is(const struct token *token, const char *words)
{
    if (token->kind != TOKEN_NAME && token->kind != TOKEN_SIGN)
        return false;
    while (*words) {
        const char *end = strchrnul(words, ' ');

        if (end - words == token->length && memcmp(words, token->text, (size_t)token->length) == 0)
            return true;
        words = end + (*end == ' ');
    }
    return false;
}

bool tokens_equal(const struct token *a, const struct token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

/* Returns the first token that closes something which it did not see opened. */
static struct token *pair_within(struct pass *pass, struct token *token)
{
    for (; token->kind != TOKEN_END && !token_is(token, ") ] }"); token++) {
        struct token *opener = token;

        if (!token_is(opener, "( [ {"))
            continue;
        pass_descend(pass, opener);
        token = pair_within(pass, opener + 1);
        pass_ascend(pass);
        if (!token_is(token, *opener->text == '(' ? ")" : *opener->text == '[' ? "]" : "}"))
            refuse(pass, opener, "this %c is not closed", *opener->text);
        opener->span = (int)(token - opener);
    }
    return token;
}

void pair_brackets(struct pass *pass, struct token *first)
{
    const struct token *last = pair_within(pass, first);

    if (last->kind != TOKEN_END)
        refuse(pass, last, "this %c closes nothing", *last->text);
}

const struct token *token_find(const struct token *token, const struct token *end,
                               const char *words)
{
    while (token < end && !token_is(token, words))
        token = token_after(token);
    return token < end ? token : end;
}
