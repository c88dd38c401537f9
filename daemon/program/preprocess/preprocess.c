#include "daemon/program/preprocess/preprocess.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/program/preprocess/directives.h"
#include "daemon/program/preprocess/rewriter.h"

static void check_names(struct pass *pass, const struct token *t)
{
    const int mark = sizeof GENERATED_MARK - 1;

    for (; t->kind != TOKEN_END; t++) {
        pass_spend(pass, t, t->length);
        for (int i = 1; t->kind == TOKEN_NAME && i + mark < t->length; i++) {
            if (memcmp(t->text + i, GENERATED_MARK, mark) == 0 &&
                isdigit((unsigned char)t->text[i + mark]))
                refuse(pass, t, "%.*s could clash with a name that the preprocessor makes",
                       SPELLING(t));
        }
    }
}

static void rewrite_program(struct pass *pass, struct tokens program, FILE *stream)
{
    struct rewriter *r = pass_allocate(pass, program.at, sizeof *r);

    check_names(pass, program.at);
    pair_brackets(pass, program.at);
    r->pass = r->scope.pass = r->out.pass = pass;
    r->end = &program.at[program.count - 1];
    r->out.stream = stream;
    for (const struct token *t = program.at; t < r->end;) {
        if (t->kind == TOKEN_PRAGMA && strncmp(t->text, "unroll", strlen("unroll")) == 0)
            refuse(pass, t, "only a `for` loop can be unrolled");
        if (token_is(t, ";") || (t->kind == TOKEN_PRAGMA && !is_array_mark(t)))
            write_token(&r->out, t++);
        else
            t = rewrite_declaration(r, t, true);
    }
    write_break(&r->out);
}

/* A separate function, so that the caller's variables survive the longjmp. */
static blasd_status run(struct pass *pass, const char *name, const char *source, size_t size,
                        const char *options, FILE *stream)
{
    if (setjmp(pass->escape))
        return BLASD_INVALID_ARGUMENT;
    rewrite_program(pass, resolve_directives(pass, name, source, size, options), stream);
    return BLASD_OK;
}

blasd_status preprocess(const char *name, const char *source, size_t size, const char *options,
                        char **out, struct error *err)
{
    struct pass pass = { .err = err };
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    blasd_status status;

    if (!stream)
        return error_from_errno(err, "preprocessing %s", name);
    status = run(&pass, name, source, size, options, stream);
    pass_release(&pass);
    if ((ferror(stream) | fclose(stream)) && !status)
        status = error_from_errno(err, "preprocessing %s", name);
    if (status)
        free(text);
    else
        *out = text;
    return status;
}
