#include "daemon/program/preprocess/constant.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

static const struct type int_type = { 4, true, false }, long_type = { 8, true, false };

struct parser {
    struct pass *pass;
    struct scope *scope;
    const struct token *at, *end;
    int unevaluated; /* how many of &&, || and ?: pass over what is being read */
    struct evaluation outcome;
};

struct integer convert(struct integer value, struct type type)
{
    if (type.size == 4)
        value.value = type.is_unsigned ? (int64_t)(uint32_t)value.value : (int32_t)value.value;
    value.type = type;
    return value;
}

static struct type common_type(struct type a, struct type b)
{
    return a.size > b.size || (a.size == b.size && a.is_unsigned) ? a : b;
}

static struct evaluation faulty(const struct token *bad_token, const char *fault, struct type type)
{
    return (struct evaluation){ { 0, type }, bad_token, fault };
}

static struct evaluation shift(const struct token *sign, struct integer a, int64_t count)
{
    const uint64_t bits = (uint64_t)a.value;
    struct integer result = a;

    if (count < 0 || count >= 8 * (int64_t)a.type.size)
        return faulty(sign, "shifts too far", a.type);
    if (*sign->text == '>') {
        result.value = a.type.is_unsigned ? (int64_t)(bits >> count) : a.value >> count;
        return (struct evaluation){ .result = result };
    }
    result = convert((struct integer){ .value = (int64_t)(bits << count) }, a.type);
    if (!a.type.is_unsigned && result.value >> count != a.value)
        return faulty(sign, "overflows", a.type);
    return (struct evaluation){ .result = result };
}

/* For operands of one type. */
static struct evaluation arithmetic(const struct token *sign, struct integer a, struct integer b)
{
    const char op = *sign->text;
    const bool wraps = a.type.is_unsigned;
    const uint64_t x = (uint64_t)a.value, y = (uint64_t)b.value;
    struct integer exact = a;
    bool overflows = false;

    if (op == '+')
        overflows = __builtin_add_overflow(a.value, b.value, &exact.value);
    else if (op == '-')
        overflows = __builtin_sub_overflow(a.value, b.value, &exact.value);
    else if (op == '*')
        overflows = __builtin_mul_overflow(a.value, b.value, &exact.value);
    else if (op != '/' && op != '%')
        exact.value = (int64_t)(op == '&' ? x & y : op == '|' ? x | y : x ^ y);
    else if (y == 0)
        return faulty(sign, "divides by zero", a.type);
    else if (wraps)
        exact.value = (int64_t)(op == '/' ? x / y : x % y);
    else if (a.value == INT64_MIN && b.value == -1)
        overflows = true;
    else
        exact.value = op == '/' ? a.value / b.value : a.value % b.value;
    if (!wraps && (overflows || convert(exact, a.type).value != exact.value))
        return faulty(sign, "overflows", a.type);
    return (struct evaluation){ .result = convert(exact, a.type) };
}

struct evaluation apply_operator(const struct token *sign, int length, struct integer a,
                                 struct integer b)
{
    const struct type type = common_type(a.type, b.type);
    struct token op = *sign;
    bool less, truth;

    op.length = length;
    if (token_is(&op, "<< >>"))
        return shift(sign, a, b.value);
    a = convert(a, type);
    b = convert(b, type);
    if (token_is(&op, "+ - * / % & | ^"))
        return arithmetic(sign, a, b);
    less = type.is_unsigned ? (uint64_t)a.value < (uint64_t)b.value : a.value < b.value;
    if (token_is(&op, "&& ||"))
        truth = token_is(&op, "&&") ? a.value && b.value : a.value || b.value;
    else
        truth = token_is(&op, a.value == b.value ? "== <= >=" : less ? "!= < <=" : "!= > >=");
    return (struct evaluation){ .result = { truth, int_type } };
}

/* Records a fault. From then on the parser sees only the end of the input. */
static struct integer stop(struct parser *p, const struct token *bad_token, const char *fault)
{
    if (!p->outcome.bad_token)
        p->outcome = faulty(bad_token, fault, int_type);
    p->at = p->end;
    return p->outcome.result;
}

static bool accept(struct parser *p, const char *words)
{
    const bool found = p->at < p->end && token_is(p->at, words);

    p->at += found;
    return found;
}

static void expect(struct parser *p, const char *word)
{
    if (!accept(p, word))
        stop(p, p->at, "is not expected there");
}

static struct integer whole(const struct parser *p, int64_t value)
{
    return (struct integer){ value, p->scope ? int_type : long_type };
}

static struct integer operate(struct parser *p, const struct token *sign, struct integer a,
                              struct integer b)
{
    struct evaluation e = apply_operator(sign, sign->length, a, b);

    if (!p->scope)
        e.result.type.size = 8;
    return e.bad_token && !p->unevaluated ? stop(p, e.bad_token, e.fault) : e.result;
}

static struct integer literal(struct parser *p, const struct token *t)
{
    char text[32] = "", *suffix;
    struct type type = whole(p, 0).type;
    struct token ending = { .kind = TOKEN_NAME };
    uint64_t value;

    if (t->length >= (int)sizeof text)
        return stop(p, t, "is too long");
    errno = 0;
    value = strtoull(memcpy(text, t->text, (size_t)t->length), &suffix, 0);
    ending.text = suffix;
    ending.length = (int)strlen(suffix);
    if (*suffix && !token_is(&ending, "u U l L ul UL uL Ul lu LU lU Lu") &&
        (p->scope || !token_is(&ending, "ll LL ull ULL")))
        return stop(p, t, "is not an integer");
    type.is_unsigned = strpbrk(suffix, "uU") != NULL;

    /* The first type that holds it. Only octal and hexadecimal ones may be unsigned without a U. */
    if (strpbrk(suffix, "lL") ||
        value > (type.is_unsigned || *text == '0' ? UINT32_MAX : INT32_MAX))
        type.size = 8;
    if (value > (type.size == 4 ? INT32_MAX : INT64_MAX) && *text == '0')
        type.is_unsigned = true;
    if (errno || (value > INT64_MAX && !type.is_unsigned))
        return stop(p, t, "is too large");
    return (struct integer){ (int64_t)value, type };
}

/* Reads a type's name in brackets, if that is what comes. */
static bool accept_type(struct parser *p, struct type *type)
{
    struct specifiers s;

    if (!p->scope || p->at == p->end || !token_is(p->at, "("))
        return false;
    s = scope_read_specifiers(p->scope, p->at + 1);
    if (s.end == p->at + 1)
        return false;
    *type = token_is(s.end, ")") ? s.type : (struct type){ 0 };
    p->at = token_after(p->at);
    return true;
}

static struct integer named(struct parser *p, const struct token *name)
{
    const struct symbol *symbol = p->scope ? scope_find(p->scope, name) : NULL;

    if (!p->scope)
        return p->unevaluated ? whole(p, 0)
                              : stop(p, name, "is not defined, or only by the compiler");
    if (symbol && (symbol->meaning == MEANS_CONSTANT || symbol->meaning == MEANS_COUNTER))
        return symbol->constant;
    return stop(p, name, "is not a constant");
}

static struct integer conditional(struct parser *p);
static struct integer unary(struct parser *p);

static struct integer primary(struct parser *p)
{
    const struct token *t = p->at;
    struct integer value;
    struct type type;

    if (accept_type(p, &type))
        return type.is_integer ? convert(unary(p), type) : stop(p, t + 1, "is not an integer type");
    if (accept(p, "(")) {
        value = conditional(p);
        expect(p, ")");
        return value;
    }
    if (p->scope && accept(p, "sizeof")) {
        /* The width of size_t depends on the device, so sizeof must come right after a cast. */
        if (!accept_type(p, &type) || !type.size || !token_is(t - 1, ")"))
            return stop(p, t, "is known only of a numeric type, and after a cast");
        return (struct integer){ type.size, int_type };
    }
    if (t == p->end || (t->kind != TOKEN_NUMBER && t->kind != TOKEN_NAME))
        return stop(p, t, "is not expected there");
    p->at++;
    return t->kind == TOKEN_NUMBER ? literal(p, t) : named(p, t);
}

static struct integer unary(struct parser *p)
{
    const struct token *sign = p->at;
    const bool has_sign = accept(p, "+ - ~ !");
    struct integer value;

    pass_descend(p->pass, sign);
    pass_spend(p->pass, sign, 32);
    value = has_sign ? unary(p) : primary(p);
    pass_ascend(p->pass);
    if (!has_sign)
        return value;
    if (token_is(sign, "!"))
        return whole(p, !value.value);
    if (token_is(sign, "~"))
        return convert((struct integer){ .value = ~value.value }, value.type);
    return operate(p, sign, whole(p, 0), value);
}

/* From 1, for the loosest; 0 if no binary operator comes next. */
static size_t precedence(const struct parser *p)
{
    static const char *const levels[] = {
        "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %",
    };
    size_t level = p->at < p->end ? COUNT(levels) : 0;

    while (level > 0 && !token_is(p->at, levels[level - 1]))
        level--;
    return level;
}

static struct integer binary(struct parser *p, size_t looser)
{
    struct integer left = unary(p);

    for (size_t level; (level = precedence(p)) > looser;) {
        const struct token *sign = p->at++;
        const bool decided = token_is(sign, left.value ? "||" : "&&");
        struct integer right;

        p->unevaluated += decided;
        right = binary(p, level);
        p->unevaluated -= decided;
        left = operate(p, sign, left, right);
    }
    return left;
}

static struct integer conditional(struct parser *p)
{
    const struct integer test = binary(p, 0);
    struct integer arms[2];

    if (!accept(p, "?"))
        return test;
    pass_descend(p->pass, p->at);
    for (int arm = 0; arm < 2; arm++) {
        const bool passed_over = arm == (test.value != 0);

        if (arm)
            expect(p, ":");
        p->unevaluated += passed_over;
        arms[arm] = conditional(p);
        p->unevaluated -= passed_over;
    }
    pass_ascend(p->pass);
    return convert(arms[!test.value], common_type(arms[0].type, arms[1].type));
}

struct evaluation evaluate(struct pass *pass, struct scope *scope, const struct token *first,
                           const struct token *end)
{
    struct parser p = { .pass = pass, .scope = scope, .at = first, .end = end };

    p.outcome.result = conditional(&p);
    if (p.at < end)
        stop(&p, p.at, "is not expected there");
    return p.outcome;
}

struct integer require_result(struct pass *pass, struct evaluation evaluation, const char *purpose)
{
    const struct token *bad_token = evaluation.bad_token;

    if (bad_token && bad_token->kind == TOKEN_END)
        refuse(pass, bad_token, "%s: the expression is incomplete", purpose);
    if (bad_token)
        refuse(pass, bad_token, "%s: %.*s %s", purpose, SPELLING(bad_token), evaluation.fault);
    return evaluation.result;
}
