#include "client/dropin/lapack.h"

#include <stdlib.h>
#include <string.h>

#include "client/dropin/passing.h"
#include "client/dropin/values.h"

/* The closing words, counted from the end. */
enum { INFO = 1, LWORK, WORK };

/* Each has this value in either width. */
static const int64_t ZERO = 0, ONE = 1, QUERY = -1;

static void *closing_word(const struct arguments *arguments, int which)
{
    return arguments->words[arguments->count - which].pointer;
}

/*
 * Only the function that the program is calling anyway is used. The library may have no other, and
 * the caller may be the library itself, holding a lock that its other functions take.
 */
bool lapack_probe_width(const struct symbol *symbol, void *function, bool *wide)
{
    const struct routine *r = &routines[symbol->op];
    struct arguments arguments = { 0 };
    union word *word = arguments.words;
    max_align_t unused[4] = { 0 };
    int32_t info[2] = { -1, -1 };

    for (const enum param *p = r->params; *p; p++) {
        if (param_passing(r, symbol->precision, false, *p) == NOT_PASSED)
            continue;
        if (param_is(*p, KIND_CHOICE))
            word++->pointer = *p == P_SIDE || *p == P_UPLO ? "L" : "N";
        else if (param_is(*p, KINDS_INTEGER))
            word++->pointer = (void *)(param_is(*p, KIND_SIZE) ? &ZERO : &ONE);
        else
            word++->pointer = unused;
    }
    if (routines[symbol->op].takes_workspace) {
        word++->pointer = unused;
        word++->pointer = (void *)&ONE;
    }
    word++->pointer = info;
    while (word < arguments.words + MAX_WORDS)
        word++->integer = 1; /* the lengths of the strings */
    arguments_call(&arguments, function);
    *wide = info[1] == 0;
    return info[0] == 0 && (info[1] == 0 || info[1] == -1);
}

static int64_t least_workspace(const struct call *call)
{
    const int64_t shorter = min64(call->m, call->n);

    if (call->op == OP_GELS)
        return shorter + max64(shorter, call->nrhs);
    return call->side == BLASD_RIGHT ? call->m : call->n;
}

/* How many pivots the call reads, or writes. */
static int64_t pivot_count(const struct call *call, enum access access)
{
    const int operand = routine_operand(&routines[call->op], P_IPIV);

    if (operand == NO_OPERAND || !(call_footprint(call, operand).access & access))
        return 0;
    return call_operand_shape(call, operand).rows;
}

static void *pivots_in(const struct call *call, void *const operands[MAX_OPERANDS])
{
    return operands[routine_operand(&routines[call->op], P_IPIV)];
}

/* Whether getrf could have given them. */
static bool has_valid_pivots(const struct route *r)
{
    const int64_t count = pivot_count(&r->call, ACCESS_READ);
    const void *const pivots = count ? pivots_in(&r->call, r->operands) : NULL;

    for (int64_t i = 0; i < count; i++) {
        const int64_t row = integer_at(pivots, i, r->binding->wide);

        if (row <= i || row > count)
            return false;
    }
    return true;
}

bool lapack_is_computation(const struct route *r)
{
    const struct call *call = &r->call;
    struct error ignored;

    if (call_check(call, &ignored))
        return false;
    /* The routines whose complex forms refuse 'T' have real forms that refuse 'C'. */
    if (routines[call->op].complex_trans && !precision_is_complex(call->precision) &&
        call->trans == BLASD_CONJ_TRANS)
        return false;
    if (routines[call->op].takes_workspace &&
        integer_at(closing_word(&r->arguments, LWORK), 0, r->binding->wide) <
            max64(least_workspace(call), 1))
        return false;
    return has_valid_pivots(r);
}

static bool has_wide_pivots(const struct route *r)
{
    return r->binding->wide && pivot_count(&r->call, ACCESS_UPDATE) > 0;
}

blasd_status lapack_narrow_pivots(const struct route *r, void *operands[MAX_OPERANDS],
                                  struct error *err)
{
    if (!has_wide_pivots(r))
        return BLASD_OK;

    const int64_t *const wide = pivots_in(&r->call, r->operands);
    const int64_t given = pivot_count(&r->call, ACCESS_READ);
    int32_t *const narrow = calloc((size_t)max64(r->call.n, 1), sizeof *narrow);

    if (!narrow)
        return error_from_errno(err, "copying the pivots");
    for (int64_t i = 0; i < given; i++)
        narrow[i] = (int32_t)wide[i];
    operands[routine_operand(&routines[r->call.op], P_IPIV)] = narrow;
    return BLASD_OK;
}

void lapack_widen_pivots(const struct route *r, void *const operands[MAX_OPERANDS], bool done)
{
    if (!has_wide_pivots(r))
        return;

    int64_t *const wide = pivots_in(&r->call, r->operands);
    int32_t *const narrow = pivots_in(&r->call, operands);
    const int64_t found = done ? pivot_count(&r->call, ACCESS_WRITE) : 0;

    for (int64_t i = 0; i < found; i++)
        wide[i] = narrow[i];
    free(narrow);
}

void lapack_give_result(const struct route *r)
{
    int32_t info;

    if (routines[r->call.op].takes_workspace) {
        struct arguments query = r->arguments;

        query.words[query.count - LWORK].pointer = (void *)&QUERY;
        arguments_call(&query, r->binding->function);
    }
    memcpy(&info, r->arguments.result, sizeof info);
    set_integer_at(closing_word(&r->arguments, INFO), 0, r->binding->wide, info);
    frame_return(r->frame, (union word){ 0 });
}

int64_t lapack_info(const struct route *r)
{
    return integer_at(closing_word(&r->arguments, INFO), 0, r->binding->wide);
}
