#include "daemon/program/preprocess/directives.h"

#include <string.h>

#include "daemon/program/preprocess/constant.h"
#include "daemon/program/preprocess/lexer.h"
#include "daemon/program/preprocess/macros.h"
#include "protocol/util/util.h"

enum { MAX_CONDITIONALS = 64, MAX_LINE = 1 << 30 };

struct conditional {
    struct token opening;
    bool live;    /* the present branch is kept */
    bool settled; /* no later one can be */
    bool past_else;
};

struct reader {
    struct pass *pass;
    struct lexer lexer;
    struct macros macros;
    struct tokens pending; /* the text since the last directive */
    struct tokens out;
    int depth;
    struct conditional conditionals[MAX_CONDITIONALS + 1]; /* [0] stands for the whole file */
};

/* Whether the compiler may have a macro of this name, of which nothing is known here. */
static bool is_reserved(const struct token *name)
{
    static const char *const prefixes[] = {
        "_",     "cl_",    "CL_",      "CLK_",   "FP_",   "FLT_",     "DBL_",     "HALF_",
        "M_",    "CHAR_",  "SCHAR_",   "UCHAR_", "SHRT_", "USHRT_",   "INT_",     "UINT_",
        "LONG_", "ULONG_", "HUGE_VAL", "NAN",    "NULL",  "INFINITY", "MAXFLOAT",
    };

    for (size_t i = 0; i < COUNT(prefixes); i++) {
        if (strncmp(name->text, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

/* 1, 0, or the name itself, which is a fault if its value comes to matter. */
static struct token definedness(struct reader *r, const struct token *name)
{
    struct token answer = *name;
    const bool defined = macro_is_defined(&r->macros, name);

    if (name->kind != TOKEN_NAME)
        refuse(r->pass, name, "the name of a macro is missing");
    if (defined || !is_reserved(name)) {
        answer.kind = TOKEN_NUMBER;
        answer.text = defined ? "1" : "0";
        answer.length = 1;
    }
    return answer;
}

static bool is_true(struct reader *r, const struct token *keyword)
{
    struct tokens raw = { 0 }, expanded = { 0 };
    const struct token *t = keyword + 1;

    if (token_is(keyword, "ifdef ifndef"))
        tokens_add(r->pass, &raw, definedness(r, t++));
    for (; t->kind != TOKEN_END; t++) {
        const bool asks = token_is(t, "defined"), bracketed = asks && token_is(t + 1, "(");

        t += asks + bracketed;
        tokens_add(r->pass, &raw, asks ? definedness(r, t) : *t);
        if (bracketed && !token_is(++t, ")"))
            refuse(r->pass, t, "the bracket after `defined` is not closed");
    }
    tokens_add(r->pass, &raw, *t);
    macros_expand(&r->macros, raw.at, raw.count, &expanded);

    const struct evaluation e =
        evaluate(r->pass, NULL, expanded.at, &expanded.at[expanded.count - 1]);

    return (require_result(r->pass, e, "in a condition").value != 0) != token_is(keyword, "ifndef");
}

static void branch(struct reader *r, const struct token *keyword)
{
    struct conditional *c = &r->conditionals[r->depth];

    if (token_is(keyword, "if ifdef ifndef")) {
        if (r->depth++ == MAX_CONDITIONALS)
            refuse(r->pass, keyword, "conditionals are nested more than %d deep", MAX_CONDITIONALS);
        c[1] = (struct conditional){ .opening = *keyword, .settled = !c->live };
        c++;
    } else if (r->depth == 0) {
        refuse(r->pass, keyword, "#%.*s has no #if", SPELLING(keyword));
    } else if (token_is(keyword, "endif")) {
        r->depth--;
        return;
    } else if (c->past_else) {
        refuse(r->pass, keyword, "#%.*s comes after #else", SPELLING(keyword));
    }
    c->past_else = token_is(keyword, "else");
    c->live = !c->settled && (c->past_else || is_true(r, keyword));
    c->settled |= c->live;
}

/* A string literal's text, terminated by a NUL, with \" and \\ undone. */
static char *unquote(struct pass *pass, const struct token *string)
{
    char *text = pass_allocate(pass, string, (size_t)string->length + 1), *to = text;

    if (string->kind != TOKEN_QUOTED || *string->text != '"')
        refuse(pass, string, "a string is expected");
    for (const char *c = string->text + 1; c < string->text + string->length - 1; c++) {
        c += c[0] == '\\' && (c[1] == '"' || c[1] == '\\');
        *to++ = *c;
    }
    return text;
}

static char *spell(struct pass *pass, const struct token *where, const struct token *first,
                   int count)
{
    const struct token string = stringize(pass, where, first, count);

    return unquote(pass, &string);
}

/* Compilers expand the macros in the count of "unroll", and in no other pragma of OpenCL's. */
static void add_pragma(struct reader *r, struct token where, const struct token *first)
{
    struct tokens words = { 0 };
    int count = 0;

    while (first[count].kind != TOKEN_END)
        count++;
    if (token_is(first, "push_macro pop_macro"))
        refuse(r->pass, first, "#pragma %.*s is not supported", SPELLING(first));
    if (token_is(first, "unroll")) {
        macros_expand(&r->macros, first, count, &words);
        first = words.at;
        count = words.count;
    }
    where.text = spell(r->pass, &where, first, count);
    where.kind = TOKEN_PRAGMA;
    where.length = (int)strlen(where.text);
    tokens_add(r->pass, &r->out, where);
}

static void flush(struct reader *r)
{
    struct tokens text = { 0 };

    macros_expand(&r->macros, r->pending.at, r->pending.count, &text);
    r->pending.count = 0;
    for (int i = 0; i < text.count; i++) {
        const struct token *t = &text.at[i];
        const char *words;

        if (t->kind == TOKEN_STRAY || token_is(t, "# ##"))
            refuse(r->pass, t, "%.*s is not OpenCL C, or is not supported", SPELLING(t));
        if (!token_is(t, "_Pragma")) {
            tokens_add(r->pass, &r->out, *t);
            continue;
        }
        i += 3;
        if (i >= text.count || !token_is(t + 1, "(") || !token_is(t + 3, ")"))
            refuse(r->pass, t, "_Pragma needs a string in brackets");
        words = unquote(r->pass, t + 2);
        add_pragma(r, *t, tokens_of(r->pass, t, words, strlen(words)).at);
    }
}

static void set_line(struct reader *r, const struct token *number)
{
    const bool decimal = number->kind == TOKEN_NUMBER && *number->text != '0';
    const int64_t line = decimal ? evaluate(r->pass, NULL, number, number + 1).result.value : 0;

    if (line < 1 || line > MAX_LINE)
        refuse(r->pass, number, "#line needs a number from 1 to %d", MAX_LINE);
    r->lexer.line = (int)line;
    if (number[1].kind == TOKEN_END)
        return;
    r->lexer.file = unquote(r->pass, number + 1);
    if (strpbrk(r->lexer.file, "\"\\"))
        refuse(r->pass, number, "a file's name may hold no quote or backslash");
}

static void run_directive(struct reader *r, const struct tokens *line)
{
    const struct token *keyword = line->at + 1;

    if (token_is(keyword, "if ifdef ifndef elif else endif"))
        branch(r, keyword);
    else if (token_is(keyword, "elifdef elifndef"))
        refuse(r->pass, keyword, "#%.*s is not supported", SPELLING(keyword));
    else if (!r->conditionals[r->depth].live || keyword->kind == TOKEN_END)
        return;
    else if (token_is(keyword, "define"))
        macro_define(&r->macros, keyword + 1);
    else if (token_is(keyword, "undef") && definedness(r, keyword + 1).kind == TOKEN_NUMBER)
        macro_undefine(&r->macros, keyword + 1);
    else if (token_is(keyword, "line"))
        set_line(r, keyword + 1);
    else if (token_is(keyword, "pragma"))
        add_pragma(r, *keyword, keyword + 1);
    else
        refuse(r->pass, keyword, "#%s%s", spell(r->pass, keyword, keyword, line->count - 2),
               token_is(keyword, "error") ? "" : " is not supported");
}

static void define_options(struct reader *r, const char *options)
{
    const struct token origin = { .file = "options", .line = 1 };

    for (const char *word = options; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");

        if (strncmp(word, "-D", 2) == 0) {
            char *text = memcpy(pass_allocate(r->pass, &origin, length + 1), word + 2, length - 2);
            char *equals = strchrnul(text, '=');

            memcpy(equals, " 1", *equals ? 1 : 2);
            macro_define(&r->macros, tokens_of(r->pass, &origin, text, strlen(text)).at);
        }
        word += length;
    }
}

struct tokens resolve_directives(struct pass *pass, const char *name, const char *source,
                                 size_t size, const char *options)
{
    const struct token origin = { .file = name, .line = 1 };
    struct reader r = {
        .pass = pass,
        .lexer = lexer_open(pass, &origin, source, size),
        .macros = { .pass = pass },
        .conditionals = { { .live = true } },
    };
    struct tokens line = { 0 };

    /* The version counts as defined, but its value is left to the compiler. */
    define_options(&r, "-DPREPROCESSED -D__OPENCL_VERSION__=__OPENCL_VERSION__");
    define_options(&r, options);
    while (lexer_read_line(&r.lexer, &line)) {
        if (token_is(line.at, "#")) {
            flush(&r);
            run_directive(&r, &line);
        } else if (r.conditionals[r.depth].live) {
            for (int i = 0; i < line.count - 1; i++)
                tokens_add(pass, &r.pending, line.at[i]);
        }
    }
    if (r.depth > 0)
        refuse(pass, &r.conditionals[r.depth].opening, "this conditional has no #endif");
    flush(&r);
    tokens_add(pass, &r.out, line.at[0]);
    return r.out;
}
