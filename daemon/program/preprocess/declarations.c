/* Declarations fill the scope. A marked array, even a parameter, is declared as its scalars. */
#include "daemon/program/preprocess/rewriter.h"

enum { MAX_ELEMENTS = 1024 };

static void declare_constant(struct rewriter *r, struct symbol *symbol, struct type type,
                             const struct token *first, const struct token *end)
{
    const struct evaluation e = evaluate(r->pass, &r->scope, first, end);

    if (type.is_integer && !e.bad_token) {
        symbol->meaning = MEANS_CONSTANT;
        symbol->constant = convert(e.result, type);
    }
}

static void declare_enumerators(struct rewriter *r, const struct token *brace)
{
    const struct token *close = brace + brace->span;
    struct evaluation next = { .result = { 0, { 4, true, false } } };
    const struct type type = next.result.type;

    for (const struct token *t = brace + 1; t < close; t = token_find(t, close, ",") + 1) {
        struct symbol *symbol;

        if (token_is(t + 1, "="))
            next = evaluate(r->pass, &r->scope, t + 2, token_find(t, close, ","));
        else if (!token_is(t + 1, ", }"))
            next.bad_token = t;
        if (next.result.value > INT32_MAX ||
            next.result.value < (next.result.type.is_unsigned ? 0 : INT32_MIN))
            next.bad_token = t;
        symbol = scope_declare(&r->scope, t);
        if (next.bad_token)
            continue;
        symbol->meaning = MEANS_CONSTANT;
        symbol->constant = convert(next.result, type);
        next.result.value++;
    }
}

static struct specifiers read_specifiers(struct rewriter *r, const struct token *first)
{
    const struct specifiers s = scope_read_specifiers(&r->scope, first);

    if (s.end == first ||
        (s.end->kind == TOKEN_NAME && skip_qualifiers(s.end + 1)->kind == TOKEN_NAME))
        refuse(r->pass, s.end, "a type is expected, and \"%.*s\" is not known as one",
               SPELLING(s.end));
    for (const struct token *t = first; t < s.end; t++) {
        pass_spend(r->pass, t, 1);
        if (t->kind == TOKEN_PRAGMA)
            refuse(r->pass, t, "a pragma must come before a statement or a declaration");
        if (token_is(t, "enum") && token_is(after_tag(t), "{"))
            declare_enumerators(r, after_tag(t));
    }
    return s;
}

/* The name that a declarator declares; NULL if it has none. */
static const struct token *declared_name(const struct token *t, const struct token *end)
{
    while (t < end && (skip_qualifiers(t) != t || token_is(t, "* (")))
        t = token_is(t, "* (") ? t + 1 : skip_qualifiers(t);
    return t < end && t->kind == TOKEN_NAME ? t : NULL;
}

static struct symbol *declare_array(struct rewriter *r, const struct token *name,
                                    const struct token *end)
{
    struct extents extents = { 0 };
    struct symbol *array;

    if (name->kind != TOKEN_NAME || !token_is(name + 1, "["))
        refuse(r->pass, name, "only arrays, declared as name[size], may be marked");
    for (const struct token *t = name + 1; t < end; t = token_after(t)) {
        int64_t size;

        if (!token_is(t, "[") || extents.rank == MAX_RANK)
            refuse(r->pass, t, "a marked array may have up to %d sizes, and no attribute",
                   MAX_RANK);
        size = require_result(r->pass, evaluate(r->pass, &r->scope, t + 1, t + t->span),
                              "in the size of a marked array")
                   .value;
        if (size < 1 || size > MAX_ELEMENTS / element_count(&extents))
            refuse(r->pass, t, "a marked array must have from 1 to %d elements", MAX_ELEMENTS);
        extents.along[extents.rank++] = (int)size;
    }
    array = scope_declare(&r->scope, name);
    array->meaning = MEANS_ARRAY;
    array->extents = extents;
    return array;
}

static void rewrite_marked(struct rewriter *r, const struct token *name, const struct token *end)
{
    const struct token *equals = token_find(name, end, "=");
    const bool zeroed = end - equals == 4 && token_is(equals + 1, "{") && equals[2].length == 1 &&
                        *equals[2].text == '0';

    if (equals < end && !zeroed)
        refuse(r->pass, equals, "a marked array can only be initialised with { 0 }");
    write_scalars(r, declare_array(r, name, equals), name, "", zeroed ? " = 0" : "");
}

/* One declarator, with any initialiser. */
static void rewrite_plain(struct rewriter *r, const struct specifiers *s, const struct token *first,
                          const struct token *end)
{
    const struct token *equals = token_find(first, end, "="), *name = declared_name(first, equals);
    const struct type type = equals == first + 1 ? s->type : (struct type){ 0 };
    struct symbol *symbol = name ? scope_declare(&r->scope, name) : NULL;

    rewrite_expression(r, first, end);
    if (symbol && s->is_typedef) {
        symbol->meaning = MEANS_TYPE;
        symbol->constant.type = type;
    } else if (symbol && s->is_const && equals < end) {
        declare_constant(r, symbol, type, equals + 1, end);
    }
}

/* Returns its extents. */
static struct extents rewrite_parameter(struct rewriter *r, const struct token *first,
                                        const struct token *end)
{
    const bool marked = is_array_mark(first);
    const struct specifiers s = read_specifiers(r, first += marked);
    struct symbol *array;

    if (!marked) {
        write_tokens(&r->out, first, s.end);
        rewrite_plain(r, &s, s.end, end);
        return (struct extents){ 0 };
    }
    array = declare_array(r, s.end, end);
    array->is_parameter = true;
    for (int element = 0; element < element_count(&array->extents); element++) {
        if (element)
            write_sign(&r->out, ",");
        write_tokens(&r->out, first, s.end);
        write_scalar(r, array, s.end, element, "*", "");
    }
    return array->extents;
}

static const struct token *rewrite_function(struct rewriter *r, const struct specifiers *s,
                                            const struct token *name)
{
    const struct token *t = name + 1, *close = t + t->span;
    const struct token *body = skip_qualifiers(close + 1);
    struct extents *parameters = pass_allocate(r->pass, name, (size_t)t->span * sizeof *parameters);
    struct symbol *function = scope_declare(&r->scope, name);
    const int outside = r->scope.count;

    write_tokens(&r->out, s->end, name + 1);
    while (t + 1 < close) {
        const struct token *end = token_find(t + 1, close, ",");

        if (is_array_mark(t + 1) && s->is_kernel)
            refuse(r->pass, t + 1, "the parameters of a kernel cannot be marked");
        if (is_array_mark(t + 1))
            function->parameters = parameters;
        write_token(&r->out, t);
        parameters[function->parameter_count++] = rewrite_parameter(r, t + 1, end);
        t = end;
    }
    write_tokens(&r->out, t, body);
    if (token_is(body, "{"))
        t = rewrite_body(r, body);
    else if (token_is(body, ";"))
        write_tokens(&r->out, body, t = body + 1);
    else
        refuse(r->pass, body, "a function's body or a semicolon is expected");
    r->scope.count = outside;
    return t;
}

const struct token *rewrite_declaration(struct rewriter *r, const struct token *first,
                                        bool file_scope)
{
    const bool marked = is_array_mark(first);
    const struct specifiers s = read_specifiers(r, first += marked);
    const struct token *name = declared_name(s.end, r->end), *semicolon;

    if (marked && (file_scope || s.is_typedef))
        refuse(r->pass, first, "only the arrays of a function may be marked");
    write_tokens(&r->out, first, s.end);
    if (file_scope && name && token_is(name + 1, "("))
        return rewrite_function(r, &s, name);
    semicolon = find_semicolon(r, s.end);
    for (const struct token *t = s.end; t <= semicolon; t++) {
        const struct token *end = token_find(t, semicolon, ",");

        if (marked)
            rewrite_marked(r, t, end);
        else
            rewrite_plain(r, &s, t, end);
        write_token(&r->out, t = end);
    }
    return semicolon + 1;
}
