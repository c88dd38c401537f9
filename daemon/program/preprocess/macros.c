#include "daemon/program/preprocess/macros.h"

#include <string.h>

#include "daemon/program/preprocess/lexer.h"

enum { MAX_MACRO_PARAMETERS = 32 };

struct macro {
    struct macro *next;
    struct token name;
    struct tokens parameters, body;
    bool takes_arguments;
    bool expanding;
};

/* The link that leads to the macro, or else the list's last. */
static struct macro **find(struct macros *macros, const struct token *name)
{
    struct macro **link = &macros->first;

    for (; *link && !tokens_equal(&(*link)->name, name); link = &(*link)->next)
        pass_spend(macros->pass, name, 1 + name->length / 16);
    return link;
}

bool macro_is_defined(struct macros *macros, const struct token *name)
{
    return *find(macros, name) != NULL;
}

void macro_undefine(struct macros *macros, const struct token *name)
{
    struct macro **link = find(macros, name);

    if (*link)
        *link = (*link)->next;
}

static int parameter_index(const struct macro *macro, const struct token *token)
{
    for (int i = 0; i < macro->parameters.count; i++) {
        if (tokens_equal(&macro->parameters.at[i], token))
            return i;
    }
    return -1;
}

/* From the opening bracket to the body. */
static const struct token *read_parameters(struct pass *pass, struct macro *macro,
                                           const struct token *t)
{
    macro->takes_arguments = true;
    if (token_is(t + 1, ")"))
        return t + 2;
    do {
        if (token_is(++t, "..."))
            refuse(pass, t, "variadic macros are not supported");
        if (t->kind != TOKEN_NAME || parameter_index(macro, t) >= 0)
            refuse(pass, t, "each parameter of a macro needs a name of its own");
        if (macro->parameters.count == MAX_MACRO_PARAMETERS)
            refuse(pass, t, "a macro may have at most %d parameters", MAX_MACRO_PARAMETERS);
        tokens_add(pass, &macro->parameters, *t);
    } while (token_is(++t, ","));
    if (!token_is(t, ")"))
        refuse(pass, t, "the parameters of %.*s are not closed", SPELLING(&macro->name));
    return t + 1;
}

static bool lists_equal(const struct tokens *a, const struct tokens *b)
{
    bool equal = a->count == b->count;

    for (int i = 0; equal && i < a->count; i++)
        equal = tokens_equal(&a->at[i], &b->at[i]);
    return equal;
}

void macro_define(struct macros *macros, const struct token *name)
{
    struct pass *pass = macros->pass;
    struct macro *macro = pass_allocate(pass, name, sizeof *macro), **link = find(macros, name);
    const struct token *t = name + 1;

    if (name->kind != TOKEN_NAME || token_is(name, "defined _Pragma"))
        refuse(pass, name, "#define needs a name");
    macro->name = *name;
    if (token_is(t, "(") && !t->spaced)
        t = read_parameters(pass, macro, t);
    for (; t->kind != TOKEN_END; t++) {
        if (token_is(t, "##") &&
            (macro->body.count == 0 || t[1].kind == TOKEN_END || token_is(t + 1, "##")))
            refuse(pass, t, "## needs a token on each side");
        if (token_is(t, "#") && macro->takes_arguments && parameter_index(macro, t + 1) < 0)
            refuse(pass, t, "# must come before a parameter");
        tokens_add(pass, &macro->body, *t);
    }
    if (!*link)
        *link = macro;
    else if ((*link)->takes_arguments != macro->takes_arguments ||
             !lists_equal(&(*link)->parameters, &macro->parameters) ||
             !lists_equal(&(*link)->body, &macro->body))
        refuse(pass, name, "%.*s is already defined as something else", SPELLING(name));
}

struct token stringize(struct pass *pass, const struct token *where, const struct token *tokens,
                       int count)
{
    struct token result = *where;
    size_t room = 2;
    char *text;

    for (int i = 0; i < count; i++)
        room += 2 * (size_t)tokens[i].length + 1;
    result.text = text = pass_allocate(pass, where, room);
    *text++ = '"';
    for (const struct token *t = tokens; count-- > 0; t++) {
        if (t > tokens && t->spaced)
            *text++ = ' ';
        for (int i = 0; i < t->length; i++) {
            if (t->text[i] == '"' || t->text[i] == '\\')
                *text++ = '\\';
            *text++ = t->text[i];
        }
    }
    *text++ = '"';
    result.kind = TOKEN_QUOTED;
    result.length = (int)(text - result.text);
    return result;
}

static void paste(struct pass *pass, const struct token *use, struct token *left,
                  const struct token *right)
{
    const size_t size = (size_t)left->length + (size_t)right->length;
    char *text = pass_allocate(pass, use, size);
    struct token joined;

    memcpy(mempcpy(text, left->text, (size_t)left->length), right->text, (size_t)right->length);
    joined = tokens_of(pass, use, text, size).at[0];
    if ((size_t)joined.length != size)
        refuse(pass, use, "%.*s and %.*s do not paste into one token", SPELLING(left),
               SPELLING(right));
    joined.spaced = left->spaced;
    *left = joined;
}

/* What one token of a body stands for. *index moves on past the operand of a #. */
static struct tokens piece_at(struct macros *macros, const struct macro *macro,
                              const struct token *use, const struct tokens arguments[], int *index)
{
    const struct token *t = &macro->body.at[*index];
    const int parameter = parameter_index(macro, t);
    const bool pasted = (*index > 0 && token_is(t - 1, "##")) ||
                        (*index + 1 < macro->body.count && token_is(t + 1, "##"));
    struct tokens piece = { 0 };

    if (token_is(t, "#") && macro->takes_arguments) {
        const struct tokens *text = &arguments[parameter_index(macro, t + 1)];

        tokens_add(macros->pass, &piece, stringize(macros->pass, use, text->at, text->count));
        ++*index;
    } else if (parameter < 0) {
        piece = (struct tokens){ .at = &macro->body.at[*index], .count = 1 };
    } else if (pasted) {
        piece = arguments[parameter];
    } else {
        macros_expand(macros, arguments[parameter].at, arguments[parameter].count, &piece);
    }
    return piece;
}

static struct tokens substitute(struct macros *macros, const struct macro *macro,
                                const struct token *use, const struct tokens arguments[])
{
    struct tokens out = { 0 };
    int chain = 0; /* where the pieces that ## joins begin: all of them may be empty so far */

    for (int i = 0; i < macro->body.count; i++) {
        const bool joins = token_is(&macro->body.at[i], "##");
        const bool spaced = i ? macro->body.at[i].spaced : use->spaced;
        struct tokens piece;

        i += joins;
        chain = joins ? chain : out.count;
        piece = piece_at(macros, macro, use, arguments, &i);
        pass_spend(macros->pass, use, MAX_MACRO_PARAMETERS);
        for (int n = 0; n < piece.count; n++) {
            struct token token = piece.at[n];

            token.spaced = n ? token.spaced : spaced;
            token.file = use->file;
            token.line = use->line;
            if (n == 0 && out.count > chain)
                paste(macros->pass, use, &out.at[out.count - 1], &token);
            else
                tokens_add(macros->pass, &out, token);
        }
    }
    return out;
}

/* The input is a stack, with its next token on top. NULL once it is empty. */
static const struct token *peek(struct macros *macros, struct tokens *input)
{
    for (; input->count > 0; input->count--) {
        const struct token *top = &input->at[input->count - 1];
        struct macro *finished;

        if (top->kind != TOKEN_RESUME)
            return top;
        finished = *find(macros, top);
        if (finished)
            finished->expanding = false;
    }
    return NULL;
}

/* Takes the token that peek has shown, and returns the macro that it may be a use of. */
static struct macro *take(struct macros *macros, struct tokens *input, struct token *out)
{
    struct macro *macro;

    *out = input->at[--input->count];
    macro = out->kind == TOKEN_NAME ? *find(macros, out) : NULL;
    out->painted |= macro && macro->expanding;
    return out->painted ? NULL : macro;
}

static struct tokens *read_arguments(struct macros *macros, const struct macro *macro,
                                     const struct token *use, struct tokens *input)
{
    const int wanted = macro->parameters.count;
    struct tokens *arguments =
        pass_allocate(macros->pass, use, (size_t)(wanted + 1) * sizeof *arguments);
    int depth = 0, commas = 0;

    for (input->count--;;) {
        struct token token;

        if (!peek(macros, input))
            refuse(macros->pass, use, "the arguments of %.*s are not closed", SPELLING(use));
        take(macros, input, &token);
        depth += token_is(&token, "(") - token_is(&token, ")");
        if (depth < 0)
            break;
        if (depth == 0 && token_is(&token, ","))
            commas++;
        else if (commas <= wanted)
            tokens_add(macros->pass, &arguments[commas], token);
    }
    if (wanted ? commas + 1 != wanted : commas || arguments[0].count)
        refuse(macros->pass, use, "%.*s takes %d argument%s, not %d", SPELLING(use), wanted,
               wanted == 1 ? "" : "s", commas + 1);
    return arguments;
}

static void push(struct pass *pass, struct tokens *input, const struct token *tokens, int count)
{
    while (count > 0)
        tokens_add(pass, input, tokens[--count]);
}

void macros_expand(struct macros *macros, const struct token *tokens, int count, struct tokens *out)
{
    static const struct tokens no_arguments[1];
    struct pass *pass = macros->pass;
    struct tokens input = { 0 };

    if (count == 0)
        return;
    pass_descend(pass, tokens);
    push(pass, &input, tokens, count);
    while (peek(macros, &input)) {
        struct token token;
        struct macro *macro = take(macros, &input, &token);
        const bool takes_arguments = macro && macro->takes_arguments;
        const struct token *next = takes_arguments ? peek(macros, &input) : NULL;
        struct tokens replacement;

        if (!macro || (takes_arguments && !(next && token_is(next, "(")))) {
            tokens_add(pass, out, token);
            continue;
        }
        replacement =
            substitute(macros, macro, &token,
                       next ? read_arguments(macros, macro, &token, &input) : no_arguments);
        token.kind = TOKEN_RESUME;
        tokens_add(pass, &input, token);
        push(pass, &input, replacement.at, replacement.count);
        macro->expanding = true;
    }
    pass_ascend(pass);
}
