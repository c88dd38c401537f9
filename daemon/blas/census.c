#include "daemon/blas/census.h"

#include <string.h>

#include "protocol/util.h"

struct call sample_call(enum op op, enum precision precision, int64_t n)
{
    const int64_t values[P_ALPHA] = {
        [P_LAYOUT] = BLASD_COL_MAJOR,
        [P_SIDE] = BLASD_LEFT,
        [P_UPLO] = BLASD_LOWER,
        [P_TRANS] = BLASD_NO_TRANS,
        [P_TRANSA] = BLASD_NO_TRANS,
        [P_TRANSB] = BLASD_NO_TRANS,
        [P_DIAG] = BLASD_NON_UNIT,
        [P_M] = n,
        [P_N] = routines[op].level == 1 ? n * n : n,
        [P_K] = routines[op].level == 3 ? n : n - 1,
        [P_KL] = (n - 1) / 2,
        [P_KU] = (n - 1) / 2,
        [P_LDA] = n,
        [P_LDB] = n,
        [P_LDC] = n,
        [P_INCX] = 1,
        [P_INCY] = 1,
        [P_MODE] = BLASD_CROSS_CORRELATION,
        [P_CHANNELS] = 1,
        [P_HEIGHT] = n,
        [P_WIDTH] = n,
        [P_KERNEL_H] = 1,
        [P_KERNEL_W] = 1,
        [P_STRIDE_H] = 1,
        [P_STRIDE_W] = 1,
        [P_DILATION_H] = 1,
        [P_DILATION_W] = 1,
        [P_INCZ] = 1,
    };
    struct call call = { .op = op, .precision = precision };

    for (const enum param *p = routines[op].params; *p; p++) {
        if (param_is_integer(*p))
            call.integer[*p] = values[*p];
        else if (*p < P_ROTATION)
            call.scalar[*p - P_ALPHA].re = 0.5;
    }
    return call;
}

static void add(struct census *census, const struct recipe *recipe)
{
    for (int i = 0; i < census->count; i++)
        if (memcmp(&census->recipes[i], recipe, sizeof *recipe) == 0)
            return;
    if (census->count < MAX_CENSUS)
        census->recipes[census->count++] = *recipe;
}

void census_add(struct census *census, const struct plan *plan)
{
    for (int i = 0; i < plan->recipe_count; i++)
        add(census, &plan->recipes[i]);
}

/* The bits of `choices` turn each argument that can select another program. */
static bool vary(struct call *call, unsigned choices)
{
    static const enum param turned[] = { P_TRANS, P_TRANSA, P_TRANSB, P_SIDE, P_LAYOUT };
    const bool hermitian = routines[call->op].operands[OPERAND_C].form == FORM_HERMITIAN;

    for (size_t i = 0; i < COUNT(turned); i++) {
        int64_t *value = &call->integer[turned[i]];

        if (!*value)
            continue;
        if (choices & 1)
            *value = turned[i] == P_SIDE     ? BLASD_RIGHT
                     : turned[i] == P_LAYOUT ? BLASD_ROW_MAJOR
                     : hermitian             ? BLASD_CONJ_TRANS
                                             : BLASD_TRANS;
        choices >>= 1;
    }
    return choices == 0;
}

static void survey(const struct device_info *device, const struct params *params,
                   struct call sample, struct census *out)
{
    static const int64_t offsets[OPERAND_COUNT];
    struct error ignored;
    struct plan plan;

    for (unsigned choices = 0;; choices++) {
        struct call call = sample;

        if (!vary(&call, choices) || plan_call(&plan, &call, offsets, device, params, &ignored))
            return;
        census_add(out, &plan);
        plan_release(&plan);
    }
}

void take_census(const struct device_info *device, const struct params *params, int lowest_level,
                 struct census *out)
{
    /* Each size class, with aligned columns and without, and a problem within one tile. */
    static const int64_t sizes[] = { 2048, 1024, 512, 2049, 1025, 513, 4, 3 };
    static const enum precision precisions[PREC_COUNT] = { PREC_D, PREC_S, PREC_Z, PREC_C, PREC_H };

    out->count = 0;
    for (size_t s = 0; s < COUNT(sizes); s++)
        for (size_t p = 0; p < COUNT(precisions); p++)
            for (int op = OP_COUNT - 1; op >= 0 && routines[op].level >= lowest_level; op--)
                if (precision_in(precisions[p], routines[op].precisions) &&
                    !(routines[op].flags & BATCHED)) /* these mostly use the same programs */
                    survey(device, params, sample_call(op, precisions[p], sizes[s]), out);
}
