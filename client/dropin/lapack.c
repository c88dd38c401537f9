#include "client/dropin/lapack.h"

#include <string.h>

#include "client/dropin/passing.h"
#include "client/dropin/values.h"
#include "client/dropin/workspace.h"

/* Each has this value in either width. */
static const int64_t ZERO = 0, ONE = 1, QUERY = -1;

static bool takes(const struct call *call, enum closing_word which)
{
    return closing_set(call->op, call->precision) >> which & 1;
}

static int place_of(const struct route *r, enum closing_word which)
{
    return r->arguments.count -
           __builtin_popcount(closing_set(r->call.op, r->call.precision) >> which);
}

static void *closing_word(const struct route *r, enum closing_word which)
{
    return r->arguments.words[place_of(r, which)].pointer;
}

static bool is_length(enum closing_word which)
{
    return which == CLOSING_LWORK || which == CLOSING_LRWORK || which == CLOSING_LIWORK;
}

static const char *valid_letter(enum param p)
{
    return p == P_SIDE || p == P_UPLO ? "L" : p == P_RANGE ? "A" : "N";
}

/*
 * Only the function that the program is calling anyway is used. The library may have no other, and
 * the caller may be the library itself, holding a lock that its other functions take. A routine
 * with a workspace gets a query, as gelsd wants hundreds of elements even for an empty matrix.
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
            word++->pointer = (void *)valid_letter(*p);
        else if (param_is(*p, KINDS_INTEGER))
            word++->pointer = (void *)(param_is(*p, KIND_SIZE) ? &ZERO : &ONE);
        else
            word++->pointer = unused;
    }
    for (enum closing_word which = 0; which < CLOSING_INFO; which++)
        if (closing_set(symbol->op, symbol->precision) >> which & 1)
            word++->pointer = is_length(which) ? (void *)&QUERY : unused;
    word++->pointer = info;
    while (word < arguments.words + MAX_WORDS)
        word++->integer = 1; /* the lengths of the strings */
    arguments_call(&arguments, function);
    *wide = info[1] == 0;
    return info[0] == 0 && (info[1] == 0 || info[1] == -1);
}

/* The host answers in the first element of each workspace: the caller's, or else of `answers`. */
static void query_host(const struct route *r, max_align_t answers[CLOSING_COUNT])
{
    const struct routine *routine = &routines[r->call.op];
    const int count =
        (int)max64(routine_position(routine, P_FOUND), routine_position(routine, P_RANK));
    struct arguments query = r->arguments;
    int64_t unused;

    /* MKL clears such a count even in a query. Positions are from 1, and include the layout. */
    if (count > 0)
        query.words[count - 2].pointer = &unused;
    for (enum closing_word which = 0; which < CLOSING_COUNT; which++)
        if (takes(&r->call, which) && (is_length(which) || answers))
            query.words[place_of(r, which)].pointer =
                is_length(which) ? (void *)&QUERY : &answers[which];
    arguments_call(&query, r->binding->function);
}

static struct workspace workspace_wanted_by_host(const struct route *r)
{
    const enum precision real = precision_real(r->call.precision);
    max_align_t answers[CLOSING_COUNT] = { 0 };

    query_host(r, answers);
    return (struct workspace){ (int64_t)scalar_load(real, &answers[CLOSING_WORK], 0).re,
                               (int64_t)scalar_load(real, &answers[CLOSING_RWORK], 0).re,
                               integer_at(&answers[CLOSING_IWORK], 0, r->binding->wide) };
}

static bool is_at_least(const struct route *r, enum closing_word length, int64_t least)
{
    return !takes(&r->call, length) ||
           (least > 0 && integer_at(closing_word(r, length), 0, r->binding->wide) >= least);
}

static bool has_workspace(const struct route *r, struct workspace least)
{
    return is_at_least(r, CLOSING_LWORK, least.lwork) &&
           is_at_least(r, CLOSING_LRWORK, least.lrwork) &&
           is_at_least(r, CLOSING_LIWORK, least.liwork);
}

/* A spectral routine's query may ask for less than its documentation, as for a very tall SVD. */
static bool has_enough_workspace(const struct route *r)
{
    if (!has_workspace(r, (struct workspace){ 1, 1, 1 }))
        return false;
    return has_workspace(r, documented_workspace(&r->call)) ||
           (is_spectral(r->call.op) && has_workspace(r, workspace_wanted_by_host(r)));
}

/* Whether getrf could have given them. */
static bool has_valid_pivots(const struct route *r)
{
    const int operand = routine_operand(&routines[r->call.op], P_IPIV);

    if (operand == NO_OPERAND || !(call_footprint(&r->call, operand).access & ACCESS_READ))
        return true;
    for (int64_t i = 0; i < r->call.n; i++) {
        const int64_t row = integer_at(r->operands[operand], i, r->binding->wide);

        if (row <= i || row > r->call.n)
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
    /* The reference gelsd then passes an invalid argument to a routine of its own. */
    if (call->op == OP_GELSD && call->nrhs == 0)
        return false;
    return (!routines[call->op].takes_workspace || has_enough_workspace(r)) && has_valid_pivots(r);
}

void lapack_give_result(const struct route *r)
{
    int32_t info;

    if (routines[r->call.op].takes_workspace)
        query_host(r, NULL);
    memcpy(&info, r->arguments.result, sizeof info);
    set_integer_at(closing_word(r, CLOSING_INFO), 0, r->binding->wide, info);
    frame_return(r->frame, (union word){ 0 });
}

int64_t lapack_info(const struct route *r)
{
    return integer_at(closing_word(r, CLOSING_INFO), 0, r->binding->wide);
}
