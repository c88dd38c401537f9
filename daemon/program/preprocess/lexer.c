#include "daemon/program/preprocess/lexer.h"

#include <ctype.h>
#include <string.h>

#include "protocol/util/util.h"

enum { MAX_SOURCE_BYTES = 4 << 20 };

static size_t newline_length(const char *text)
{
    return text[0] == '\r' ? 1 + (text[1] == '\n') : text[0] == '\n';
}

/* A continued line's newlines move to its end, so that the later lines keep their numbers. */
static void join_lines(char *text)
{
    size_t owed = 0;

    for (const char *from = text; *from;) {
        const char *past_blanks = *from == '\\' ? from + 1 + strspn(from + 1, " \t") : "";

        if (newline_length(past_blanks)) {
            from = past_blanks + newline_length(past_blanks);
            owed++;
        } else if (newline_length(from)) {
            from += newline_length(from);
            text = (char *)memset(text, '\n', owed + 1) + owed + 1;
            owed = 0;
        } else {
            *text++ = *from++;
        }
    }
    *text = '\0';
}

struct lexer lexer_open(struct pass *pass, const struct token *origin, const char *text,
                        size_t size)
{
    struct token where = *origin;
    char *copy;

    if (size > MAX_SOURCE_BYTES)
        refuse(pass, origin, "the source has more than %d MiB", MAX_SOURCE_BYTES >> 20);
    copy = memcpy(pass_allocate(pass, origin, size + 1), text, size);
    for (const char *c = copy; c < copy + size; where.line += *c++ == '\n') {
        if (!*c)
            refuse(pass, &where, "there is a NUL byte");
        if (c[0] == '?' && c[1] == '?' && c[2] && strchr("=/'()!<>-", c[2]))
            refuse(pass, &where, "trigraphs are not supported");
    }
    join_lines(copy);
    if (strncmp(copy, "\xef\xbb\xbf", 3) == 0)
        copy += 3;
    return (struct lexer){ pass, copy, origin->file, origin->line };
}

static struct token here(const struct lexer *lexer)
{
    return (struct token){ .text = lexer->at, .file = lexer->file, .line = lexer->line };
}

/* Stops at a newline, but not at one within a comment. */
static void skip_space(struct lexer *lexer)
{
    for (;;) {
        const struct token start = here(lexer);
        const char *end = lexer->at + strspn(lexer->at, " \t\f\v");

        if (end == lexer->at && strncmp(end, "//", 2) == 0) {
            end = strchrnul(end, '\n');
        } else if (end == lexer->at && strncmp(end, "/*", 2) == 0) {
            for (end += 2; strncmp(end, "*/", 2) != 0; lexer->line += *end++ == '\n') {
                if (!*end)
                    refuse(lexer->pass, &start, "this comment is not closed");
            }
            end += 2;
        } else if (end == lexer->at) {
            return;
        }
        lexer->at = end;
    }
}

static bool is_name_part(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static enum token_kind scan_quoted(const char **at)
{
    const char quote = *(*at)++;

    for (; **at != quote; ++*at) {
        *at += **at == '\\';
        if (!**at || **at == '\n')
            return TOKEN_STRAY;
    }
    ++*at;
    return TOKEN_QUOTED;
}

static enum token_kind scan_sign(const char **at)
{
    static const char *const digraphs[] = { "<:", ":>", "<%", "%>", "%:" };
    static const char *const long_signs[] = {
        "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
        "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
    };

    for (size_t i = 0; i < COUNT(digraphs); i++) {
        if (strncmp(*at, digraphs[i], 2) == 0) {
            *at += 2;
            return TOKEN_STRAY;
        }
    }
    for (size_t i = 0; i < COUNT(long_signs); i++) {
        if (strncmp(*at, long_signs[i], strlen(long_signs[i])) == 0) {
            *at += strlen(long_signs[i]);
            return TOKEN_SIGN;
        }
    }
    return strchr("()[]{}.,;:?+-*/%&|^~!<>=#", *(*at)++) ? TOKEN_SIGN : TOKEN_STRAY;
}

static enum token_kind scan(const char **at)
{
    const char *c = *at;

    if (isdigit((unsigned char)c[*c == '.'])) {
        while (is_name_part(*c) || *c == '.' || ((*c == '+' || *c == '-') && strchr("eEpP", c[-1])))
            c++;
        *at = c;
        return TOKEN_NUMBER;
    }
    if (!is_name_part(*c))
        return *c == '"' || *c == '\'' ? scan_quoted(at) : scan_sign(at);
    while (is_name_part(**at))
        ++*at;
    return TOKEN_NAME;
}

bool lexer_read_line(struct lexer *lexer, struct tokens *line)
{
    const bool any = *lexer->at;
    struct token token;

    line->count = 0;
    do {
        const char *before = lexer->at;

        skip_space(lexer);
        token = here(lexer);
        token.spaced = lexer->at != before || line->count == 0;
        if (*lexer->at && *lexer->at != '\n')
            token.kind = scan(&lexer->at);
        token.length = (int)(lexer->at - token.text);
        tokens_add(lexer->pass, line, token);
    } while (token.kind != TOKEN_END);
    if (*lexer->at) {
        lexer->at++;
        lexer->line++;
    }
    return any;
}

struct tokens tokens_of(struct pass *pass, const struct token *origin, const char *text,
                        size_t size)
{
    struct lexer lexer = lexer_open(pass, origin, text, size);
    struct tokens line = { 0 };

    lexer_read_line(&lexer, &line);
    return line;
}
