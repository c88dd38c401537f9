#include "daemon/program/preprocess/writer.h"

#include <stdarg.h>
#include <string.h>

#include "protocol/util/util.h"

#define MAX_OUTPUT_BYTES (8 * MIB)

/* A longer gap is crossed with a #line. */
enum { MAX_BLANK_LINES = 2 };

void write_break(struct writer *w)
{
    if (!w->line_begun)
        return;
    w->bytes += fprintf(w->stream, "\n");
    w->line++;
    w->line_begun = false;
}

static void move_to(struct writer *w, const struct token *place)
{
    if (place->file == w->file && place->line == w->line)
        return;
    write_break(w);
    if (place->file != w->file)
        w->bytes += fprintf(w->stream, "#line %d \"%s\"\n", place->line, place->file);
    else if (place->line < w->line || place->line > w->line + MAX_BLANK_LINES)
        w->bytes += fprintf(w->stream, "#line %d\n", place->line);
    else
        w->bytes += fprintf(w->stream, "%.*s", place->line - w->line, "\n\n");
    w->file = place->file;
    w->line = place->line;
}

/* Tokens that did not touch in the source must not run together. */
static bool needs_space(const struct token *last, const struct token *next)
{
    if (token_is(last, "( [") || token_is(next, ") ] , ;"))
        return false;
    return next->spaced || (last->text + last->length != next->text && !token_is(next, "( [") &&
                            !token_is(last, ") ]"));
}

void write_token(struct writer *w, const struct token *token)
{
    if (token->kind == TOKEN_PRAGMA)
        write_break(w);
    move_to(w, token);
    w->level -= token_is(token, "}");
    if (token->kind == TOKEN_PRAGMA)
        w->bytes += fprintf(w->stream, "#pragma ");
    else
        w->bytes += fprintf(w->stream, "%*s",
                            w->line_begun ? needs_space(&w->last, token) : 2 * w->level, "");
    w->bytes += (int64_t)fwrite(token->text, 1, (size_t)token->length, w->stream);
    w->level += token_is(token, "{");
    w->line_begun = true;
    w->last = *token;
    if (token->kind == TOKEN_PRAGMA)
        write_break(w);
    if (w->bytes > MAX_OUTPUT_BYTES)
        refuse(w->pass, token, "the result has more than %lld MiB",
               (long long)(MAX_OUTPUT_BYTES / MIB));
}

void write_tokens(struct writer *w, const struct token *first, const struct token *end)
{
    while (first < end)
        write_token(w, first++);
}

void write_text(struct writer *w, const struct token *place, const char *format, ...)
{
    struct token token = { .text = "", .file = place->file, .line = place->line, .spaced = true };
    va_list args;

    write_token(w, &token);
    va_start(args, format);
    w->bytes += vfprintf(w->stream, format, args);
    va_end(args);
}

void write_sign_at(struct writer *w, const struct token *place, const char *sign)
{
    const struct token token = {
        .text = sign,
        .length = (int)strlen(sign),
        .file = place->file,
        .line = place->line,
        .kind = TOKEN_SIGN,
        .spaced = true,
    };

    write_token(w, &token);
}

void write_sign(struct writer *w, const char *sign)
{
    write_sign_at(w, &w->last, sign);
}
