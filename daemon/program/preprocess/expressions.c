/* In an expression, the elements of marked arrays become scalars, and whole ones become lists. */
#include <string.h>

#include "daemon/program/preprocess/rewriter.h"

void write_scalar(struct rewriter *r, const struct symbol *array, const struct token *place,
                  int element, const char *before, const char *after)
{
    char indices[MAX_RANK * 12] = "";
    int stride = element_count(&array->extents);

    for (int i = 0; i < array->extents.rank; i++) {
        const size_t used = strlen(indices);

        stride /= array->extents.along[i];
        snprintf(indices + used, sizeof indices - used, "%s%d", i ? "_" : GENERATED_MARK,
                 element / stride % array->extents.along[i]);
    }
    write_text(&r->out, place, "%s%.*s%s%s", before, array->name->length, array->name->text,
               indices, after);
}

void write_scalars(struct rewriter *r, const struct symbol *array, const struct token *place,
                   const char *before, const char *after)
{
    for (int element = 0; element < element_count(&array->extents); element++) {
        if (element)
            write_sign(&r->out, ",");
        write_scalar(r, array, place, element, before, after);
    }
}

/* After a closing bracket, & may follow a cast, and so counts as taking an address. */
static bool has_address_taken(const struct token *name)
{
    const struct token *t = name - 1;

    while (token_is(t, "("))
        t--;
    if (!token_is(t, "&"))
        return false;
    t--;
    return token_is(t, "return else do") ||
           !(t->kind == TOKEN_NAME || t->kind == TOKEN_NUMBER || token_is(t, "]"));
}

/* Refuses plain changes to a loop counter. It becomes a const, so the compiler refuses the rest. */
static void check_counter(struct rewriter *r, const struct token *name)
{
    if (token_is(name - 1, "++ --") ||
        token_is(name + 1, "++ -- = += -= *= /= %= <<= >>= &= |= ^=") ||
        (token_is(name - 1, "&") && token_is(name - 2, "( , =")))
        refuse(r->pass, name, "the counter %.*s of a marked loop may change in its body",
               SPELLING(name));
}

static const struct token *rewrite_element(struct rewriter *r, const struct symbol *array,
                                           const struct token *name)
{
    const struct token *t = name + 1;
    int element = 0;

    if (has_address_taken(name))
        refuse(r->pass, name, "an element of the marked array %.*s has no address", SPELLING(name));
    for (int i = 0; i < array->extents.rank; i++, t = token_after(t)) {
        int64_t index;

        if (!token_is(t, "["))
            refuse(r->pass, name, "the marked array %.*s needs every index, or a marked parameter",
                   SPELLING(name));
        index = require_result(r->pass, evaluate(r->pass, &r->scope, t + 1, t + t->span),
                               "in the index of a marked array")
                    .value;
        if (index < 0 || index >= array->extents.along[i])
            refuse(r->pass, t, "the index %lld is outside the marked array %.*s", (long long)index,
                   SPELLING(name));
        element = element * array->extents.along[i] + (int)index;
    }
    write_scalar(r, array, name, element, array->is_parameter ? "(*" : "",
                 array->is_parameter ? ")" : "");
    return t;
}

/* Each scalar is passed by its address, which inlining takes away again. */
static void pass_array(struct rewriter *r, const struct extents *wanted, const struct token *first,
                       const struct token *end)
{
    const struct symbol *array = end == first + 1 ? scope_find(&r->scope, first) : NULL;

    if (!array || memcmp(&array->extents, wanted, sizeof *wanted) != 0)
        refuse(r->pass, first, "a marked parameter needs a marked array of the same sizes");
    write_scalars(r, array, first, array->is_parameter ? "" : "&", "");
}

static const struct token *rewrite_call(struct rewriter *r, const struct symbol *function,
                                        const struct token *name)
{
    const struct token *t = name + 1, *close = t + t->span;

    write_token(&r->out, name);
    for (int i = 0; i < function->parameter_count && t < close; i++) {
        const struct token *end = token_find(t + 1, close, ",");

        write_token(&r->out, t);
        if (function->parameters[i].rank)
            pass_array(r, &function->parameters[i], t + 1, end);
        else
            rewrite_expression(r, t + 1, end);
        t = end;
    }
    return t;
}

/* Members and tags have names of their own. */
static const struct symbol *symbol_at(struct rewriter *r, const struct token *t)
{
    if (t->kind != TOKEN_NAME || token_is(t - 1, ". -> struct union enum goto"))
        return NULL;
    return scope_find(&r->scope, t);
}

void rewrite_expression(struct rewriter *r, const struct token *first, const struct token *end)
{
    for (const struct token *t = first; t < end;) {
        const struct symbol *symbol = symbol_at(r, t);

        if (t->kind == TOKEN_PRAGMA)
            refuse(r->pass, t, "a pragma must come before a statement or a declaration");
        if (token_is(t, "(") && token_is(t + 1, "{"))
            refuse(r->pass, t, "statement expressions are not supported");
        if (token_is(t, "enum") && token_is(after_tag(t), "{"))
            refuse(r->pass, t, "an enum must have a declaration of its own");
        if (symbol && symbol->meaning == MEANS_COUNTER)
            check_counter(r, t);
        if (symbol && symbol->meaning == MEANS_ARRAY)
            t = rewrite_element(r, symbol, t);
        else if (symbol && symbol->parameters && token_is(t + 1, "("))
            t = rewrite_call(r, symbol, t);
        else
            write_token(&r->out, t++);
    }
}
