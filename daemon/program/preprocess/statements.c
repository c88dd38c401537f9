/* Statements are copied as they are, but for marked loops and the jumps out of those. */
#include <string.h>

#include "daemon/program/preprocess/lexer.h"
#include "daemon/program/preprocess/rewriter.h"

enum { MAX_COPIES = 4096 };

/* Where a jump leads once its loop is gone. */
struct label {
    int number;
    bool used;
};

/* What surrounds a statement. A NULL label leaves that kind of jump as it is. */
struct context {
    struct label *on_break, *on_continue;
    bool repeated;  /* it is being written more than once */
    bool in_switch; /* one that is itself inside all marked loops */
};

/* for (first; test; step) body. Each part ends one token before the next begins. */
struct loop {
    const struct token *keyword, *first, *test, *step, *body;
};

static const struct token *rewrite_statement(struct rewriter *r, struct context context,
                                             const struct token *t);

const struct token *find_semicolon(struct rewriter *r, const struct token *first)
{
    const struct token *t = token_find(first, r->end, "; ) ] }");

    if (!token_is(t, ";"))
        refuse(r->pass, first, "this statement has no semicolon");
    return t;
}

/* Past the brackets that follow a keyword. */
static const struct token *after_head(struct rewriter *r, const struct token *keyword)
{
    if (!token_is(keyword + 1, "("))
        refuse(r->pass, keyword, "brackets must follow %.*s", SPELLING(keyword));
    return token_after(keyword + 1);
}

static struct loop read_loop(struct rewriter *r, const struct token *keyword)
{
    struct loop loop = { .keyword = keyword, .first = keyword + 2, .body = after_head(r, keyword) };

    loop.test = find_semicolon(r, loop.first) + 1;
    loop.step = find_semicolon(r, loop.test) + 1;
    return loop;
}

/* For the body of a loop that never runs, which must not be evaluated. */
static const struct token *skip_statement(struct rewriter *r, const struct token *t)
{
    const struct token *first = t;

    pass_descend(r->pass, t);
    if (t->kind == TOKEN_PRAGMA)
        t = skip_statement(r, t + 1);
    else if (token_is(t, "if for while switch"))
        t = skip_statement(r, after_head(r, t));
    else if (token_is(t, "do"))
        t = find_semicolon(r, skip_statement(r, t + 1)) + 1;
    else if (token_is(t, "case") || (t->kind == TOKEN_NAME && token_is(t + 1, ":")))
        refuse(r->pass, t, "a marked loop cannot hold a label");
    else
        t = token_is(t, "{") ? token_after(t) : find_semicolon(r, t) + 1;
    if (token_is(first, "if") && token_is(t, "else"))
        t = skip_statement(r, t + 1);
    pass_spend(r->pass, first, t - first);
    pass_ascend(r->pass);
    return t;
}

static void write_label(struct rewriter *r, const struct label *label)
{
    const struct token last = r->out.last;

    if (label->used)
        write_text(&r->out, &last, "past" GENERATED_MARK "%d:;", label->number);
}

/* Writes the body once, in braces, so that a `continue` can jump past it. */
static const struct token *write_copy(struct rewriter *r, const struct loop *loop,
                                      struct label *on_break)
{
    struct label on_continue = { .number = r->labels++ };
    const struct context context = { on_break, &on_continue, .repeated = true };
    const struct token *end = rewrite_statement(r, context, loop->body);

    write_label(r, &on_continue);
    return end;
}

static struct integer value_in_head(struct rewriter *r, const struct token *first,
                                    const struct token *end)
{
    return require_result(r->pass, evaluate(r->pass, &r->scope, first, end),
                          "in the head of a marked loop");
}

static void advance(struct rewriter *r, const struct loop *loop, struct symbol *counter)
{
    const struct token *step = loop->step, *end = loop->body - 1;
    const bool prefixed = token_is(step, "++ --");
    const struct token *name = step + prefixed, *sign = step + !prefixed;
    struct integer operand = { 1, { 4, true, false } };

    if (end - step < 2 || !tokens_equal(name, counter->name) ||
        !token_is(sign, end - step == 2 ? "++ --" : "= += -= *= /= <<= >>="))
        refuse(r->pass, step, "a marked loop must step its counter, and nothing else");
    if (end - step > 2)
        operand = value_in_head(r, step + 2, end);
    if (!token_is(sign, "="))
        operand = require_result(r->pass,
                                 apply_operator(sign, sign->length - 1, counter->constant, operand),
                                 "in the head of a marked loop");
    counter->constant = convert(operand, counter->constant.type);
}

static void write_counter(struct rewriter *r, const struct loop *loop, const struct symbol *counter)
{
    const struct integer *now = &counter->constant;

    write_break(&r->out);
    write_sign_at(&r->out, loop->keyword, "{");
    write_text(&r->out, loop->keyword, "const %s%s %.*s = %lld;", now->type.is_unsigned ? "u" : "",
               now->type.size == 4 ? "int" : "long", counter->name->length, counter->name->text,
               (long long)now->value);
}

/* Each pass becomes a block in which the counter is a constant. */
static const struct token *unroll_wholly(struct rewriter *r, const struct loop *loop)
{
    const struct specifiers s = scope_read_specifiers(&r->scope, loop->first);
    struct label on_break = { .number = r->labels++ };
    struct symbol *counter;

    if (!s.type.is_integer || s.end->kind != TOKEN_NAME || !token_is(s.end + 1, "="))
        refuse(r->pass, loop->first, "a marked loop must declare an int or long counter");
    counter = scope_declare(&r->scope, s.end);
    counter->constant = convert(value_in_head(r, s.end + 2, loop->test - 1), s.type);
    counter->meaning = MEANS_COUNTER;
    write_sign(&r->out, "{");
    for (int copies = 0; value_in_head(r, loop->test, loop->step - 1).value; copies++) {
        if (copies == MAX_COPIES)
            refuse(r->pass, loop->keyword, "a marked loop may run at most %d times", MAX_COPIES);
        write_counter(r, loop, counter);
        write_copy(r, loop, &on_break);
        write_sign(&r->out, "}");
        advance(r, loop, counter);
    }
    write_label(r, &on_break);
    write_sign(&r->out, "}");
    return skip_statement(r, loop->body);
}

static void rewrite_head(struct rewriter *r, const struct loop *loop)
{
    const struct token *t = loop->first;

    write_tokens(&r->out, loop->keyword, t);
    if (scope_read_specifiers(&r->scope, t).end != t)
        t = rewrite_declaration(r, t, false);
    rewrite_expression(r, t, loop->body);
}

/* The step and the test stand between the copies, so this suits any loop. */
static const struct token *unroll_partly(struct rewriter *r, const struct loop *loop,
                                         int64_t copies)
{
    const struct token *end;

    if (copies < 1 || copies > MAX_COPIES)
        refuse(r->pass, loop->keyword, "a loop may be unrolled from 1 to %d times", MAX_COPIES);
    rewrite_head(r, loop);
    write_sign(&r->out, "{");
    for (end = write_copy(r, loop, NULL); --copies > 0; write_copy(r, loop, NULL)) {
        write_break(&r->out);
        rewrite_expression(r, loop->step, loop->body - 1);
        write_sign(&r->out, ";");
        if (loop->test == loop->step - 1)
            continue;
        write_text(&r->out, loop->test, "if (!(");
        rewrite_expression(r, loop->test, loop->step - 1);
        write_text(&r->out, loop->step - 1, ")) break;");
    }
    write_sign(&r->out, "}");
    return end;
}

static const struct token *rewrite_pragma(struct rewriter *r, struct context context,
                                          const struct token *pragma)
{
    const struct tokens words = tokens_of(r->pass, pragma, pragma->text, (size_t)pragma->length);
    const struct token *last = &words.at[words.count - 1], *end;
    const int outside = r->scope.count;
    struct loop loop;

    if (!token_is(words.at, "unroll")) {
        write_token(&r->out, pragma);
        return token_is(pragma + 1, "}") ? pragma + 1 : rewrite_statement(r, context, pragma + 1);
    }
    if (!token_is(pragma + 1, "for"))
        refuse(r->pass, pragma, "only a `for` loop can be unrolled");
    loop = read_loop(r, pragma + 1);
    if (words.at + 1 == last) {
        end = unroll_wholly(r, &loop);
    } else {
        pair_brackets(r->pass, words.at);
        end = unroll_partly(r, &loop, value_in_head(r, words.at + 1, last).value);
    }
    r->scope.count = outside;
    return end;
}

static const struct token *rewrite_block(struct rewriter *r, struct context context,
                                         const struct token *brace)
{
    const struct token *close = brace + brace->span;
    const int outside = r->scope.count;

    write_token(&r->out, brace);
    for (const struct token *t = brace + 1; t < close;)
        t = rewrite_statement(r, context, t);
    write_token(&r->out, close);
    r->scope.count = outside;
    return close + 1;
}

const struct token *rewrite_body(struct rewriter *r, const struct token *brace)
{
    return rewrite_block(r, (struct context){ 0 }, brace);
}

/* if, switch, and the loops that stay loops. */
static const struct token *rewrite_control(struct rewriter *r, struct context context,
                                           const struct token *keyword)
{
    const struct token *t = token_is(keyword, "do") ? keyword + 1 : after_head(r, keyword);
    const int outside = r->scope.count;

    if (token_is(keyword, "for")) {
        const struct loop loop = read_loop(r, keyword);

        rewrite_head(r, &loop);
    } else {
        rewrite_expression(r, keyword, t);
    }
    context.in_switch |= token_is(keyword, "switch");
    context.on_break = token_is(keyword, "if") ? context.on_break : NULL;
    context.on_continue = token_is(keyword, "if switch") ? context.on_continue : NULL;
    t = rewrite_statement(r, context, t);
    if (token_is(keyword, "if") && token_is(t, "else")) {
        write_token(&r->out, t);
        t = rewrite_statement(r, context, t + 1);
    } else if (token_is(keyword, "do")) {
        const struct token *condition = t;

        rewrite_expression(r, condition, t = find_semicolon(r, condition) + 1);
    }
    r->scope.count = outside;
    return t;
}

static const struct token *rewrite_label(struct rewriter *r, struct context context,
                                         const struct token *first)
{
    const struct token *colon = first;

    if (context.repeated && !(context.in_switch && token_is(first, "case default")))
        refuse(r->pass, first, "a marked loop cannot hold a label");
    for (int open = 1; open > 0; open += token_is(colon, "?") ? 1 : -1) {
        colon = token_find(colon + 1, r->end, "? : ; }");
        if (!token_is(colon, "? :"))
            refuse(r->pass, first, "this label has no colon");
    }
    write_token(&r->out, first);
    rewrite_expression(r, first + 1, colon + 1);
    return rewrite_statement(r, context, colon + 1);
}

static const struct token *rewrite_simple(struct rewriter *r, struct context context,
                                          const struct token *t)
{
    const struct specifiers s = scope_read_specifiers(&r->scope, t + is_array_mark(t));
    const bool two_names = t->kind == TOKEN_NAME && t[1].kind == TOKEN_NAME &&
                           !token_is(t, "return goto sizeof asm __asm __asm__");
    struct label *label = token_is(t, "break") ? context.on_break : context.on_continue;
    const struct token *semicolon;

    if (s.is_static && context.repeated)
        refuse(r->pass, t, "a marked loop cannot hold a static variable");
    if (s.end != t || two_names)
        return rewrite_declaration(r, t, false);
    semicolon = find_semicolon(r, t);
    if (token_is(t, "break continue") && label) {
        label->used = true;
        write_text(&r->out, t, "goto past" GENERATED_MARK "%d", label->number);
        t++;
    }
    rewrite_expression(r, t, semicolon + 1);
    return semicolon + 1;
}

static const struct token *rewrite_statement(struct rewriter *r, struct context context,
                                             const struct token *t)
{
    pass_descend(r->pass, t);
    if (t->kind == TOKEN_PRAGMA && !is_array_mark(t))
        t = rewrite_pragma(r, context, t);
    else if (token_is(t, "{"))
        t = rewrite_block(r, context, t);
    else if (token_is(t, "if switch for while do"))
        t = rewrite_control(r, context, t);
    else if (token_is(t, "case") || (t->kind == TOKEN_NAME && token_is(t + 1, ":")))
        t = rewrite_label(r, context, t);
    else
        t = rewrite_simple(r, context, t);
    pass_ascend(r->pass);
    return t;
}
