#include "daemon/program/preprocess/scope.h"

#include <string.h>

#include "protocol/util/util.h"

static const char qualifiers[] =
    "const volatile restrict static extern inline typedef register global local constant private "
    "kernel read_only write_only __global __local __constant __private __kernel __read_only "
    "__write_only __restrict __restrict__ __inline __inline__ __attribute__";

static const char opaque_types[] =
    "void bool size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t cl_mem_fence_flags image1d_t "
    "image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t";

struct symbol *scope_declare(struct scope *scope, const struct token *name)
{
    if (scope->count == MAX_SYMBOLS)
        refuse(scope->pass, name, "more than %d names are in scope", MAX_SYMBOLS);
    scope->symbols[scope->count] = (struct symbol){ .name = name };
    return &scope->symbols[scope->count++];
}

struct symbol *scope_find(struct scope *scope, const struct token *name)
{
    int i = name->kind == TOKEN_NAME ? scope->count : 0;
    const int start = i;

    while (i > 0 && !tokens_equal(scope->symbols[i - 1].name, name))
        i--;
    pass_spend(scope->pass, name, (int64_t)(start - i + 1) * (1 + name->length / 16));
    return i ? &scope->symbols[i - 1] : NULL;
}

/* Such as "uint" or "float4". */
static bool is_numeric_type(const struct token *name, struct type *out)
{
    static const struct {
        const char *name;
        struct type type;
    } scalars[] = {
        { "char", { .size = 1 } },      { "uchar", { .size = 1 } },
        { "short", { .size = 2 } },     { "ushort", { .size = 2 } },
        { "half", { .size = 2 } },      { "float", { .size = 4 } },
        { "double", { .size = 8 } },    { "int", { 4, true, false } },
        { "uint", { 4, true, true } },  { "long", { 8, true, false } },
        { "ulong", { 8, true, true } },
    };
    static const struct {
        const char *suffix;
        int room;
    } widths[] = { { "", 1 }, { "2", 2 }, { "3", 4 }, { "4", 4 }, { "8", 8 }, { "16", 16 } };

    for (size_t s = 0; s < COUNT(scalars) && name->kind == TOKEN_NAME; s++) {
        const size_t stem = strlen(scalars[s].name);

        for (size_t w = 0; w < COUNT(widths); w++) {
            if (stem + strlen(widths[w].suffix) != (size_t)name->length ||
                memcmp(name->text, scalars[s].name, stem) != 0 ||
                memcmp(name->text + stem, widths[w].suffix, strlen(widths[w].suffix)) != 0)
                continue;
            *out = w ? (struct type){ .size = scalars[s].type.size * widths[w].room }
                     : scalars[s].type;
            return true;
        }
    }
    return false;
}

static const struct token *after_qualifier(const struct token *t)
{
    return token_is(t, "__attribute__") && token_is(t + 1, "(") ? token_after(t + 1) : t + 1;
}

const struct token *skip_qualifiers(const struct token *token)
{
    while (token_is(token, qualifiers))
        token = after_qualifier(token);
    return token;
}

const struct token *after_tag(const struct token *keyword)
{
    const struct token *t = keyword + 1;

    while (token_is(t, "__attribute__"))
        t = after_qualifier(t);
    return t + (t->kind == TOKEN_NAME);
}

/* Takes one more word of a type's name, if it is one. `words` have come before. */
static bool read_type_word(struct scope *scope, const struct token *t, int words, struct type *type)
{
    const struct symbol *symbol = words ? NULL : scope_find(scope, t);
    struct type named = { 0 };

    if (token_is(t, "signed unsigned"))
        named = (struct type){ 4, true, token_is(t, "unsigned") };
    else if (symbol && symbol->meaning == MEANS_TYPE)
        named = symbol->constant.type;
    else if (!is_numeric_type(t, &named) && !token_is(t, opaque_types))
        return false;

    /* In "unsigned long int" the word that is not of an int's size decides. */
    named.is_unsigned |= type->is_unsigned;
    if (words == 0 || type->size == 4)
        *type = named;
    else if (named.size == 4)
        type->is_unsigned = named.is_unsigned;
    else
        *type = (struct type){ 0 };
    return true;
}

struct specifiers scope_read_specifiers(struct scope *scope, const struct token *first)
{
    enum { STEPS_PER_WORD = 64 };
    struct specifiers s = { .end = first };
    bool opaque = false;
    int words = 0;

    for (const struct token *t = first;; t = s.end) {
        pass_spend(scope->pass, t, STEPS_PER_WORD);
        if (token_is(t, qualifiers)) {
            s.is_const |= token_is(t, "const constant __constant");
            s.is_static |= token_is(t, "static");
            s.is_typedef |= token_is(t, "typedef");
            s.is_kernel |= token_is(t, "kernel __kernel");
            opaque |= token_is(t, "volatile __attribute__"); /* one can make a vector */
            s.end = after_qualifier(t);
        } else if (token_is(t, "struct union enum")) {
            s.end = token_is(after_tag(t), "{") ? token_after(after_tag(t)) : after_tag(t);
            words++;
        } else if (read_type_word(scope, t, words, &s.type)) {
            s.end++;
            words++;
        } else {
            break;
        }
    }
    if (opaque)
        s.type = (struct type){ 0 };
    return s;
}
