#include "client/dropin/inspection.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "client/dropin/factorisations.h"
#include "client/dropin/singularity.h"
#include "protocol/util/util.h"

static const char POSITIVE_INFO[] = "the matrix is singular or not positive definite";

/* As array_is_finite, but it skips indices, and what LAPACK neither reads nor writes. */
static bool values_are_finite(const struct call *call, struct array array, struct block block,
                              const char *packed)
{
    const struct operand_spec *spec = call_operand(call, array.operand);

    if (element_is_index(spec->element))
        return true;
    if (is_lapack(call->op) && spec->param == P_A && call->diag == BLASD_UNIT) {
        if (call->uplo == BLASD_LOWER)
            array.shape.first++;
        else
            array.shape.last--;
    }
    return array_is_finite(&array, block, packed);
}

/* The first objection stands. */
static bool reject(struct inspection *inspection, const char *objection)
{
    atomic_compare_exchange_strong(&inspection->objection, &(const char *){ NULL }, objection);
    return false;
}

static bool accepts_input(struct inspector *self, const struct array *array, struct block block)
{
    struct inspection *inspection = CONTAINER(self, struct inspection, inspector);
    const struct call *call = inspection->call;
    struct array read = *array;

    if (inspection->objection)
        return false;
    /* An Inf or a NaN in a factorisation's input is still there in its result. */
    if (!is_lapack(call->op) || is_factorisation(call->op))
        return true;
    /* The reflectors lie below the diagonal of A's first k columns. */
    if ((call->op == OP_ORGQR || call->op == OP_ORMQR) &&
        call_operand(call, array->operand)->param == P_A) {
        read.shape.first = read.shape.first_step = 1;
        block.cols = min64(block.cols, call->k - block.col);
    }
    return values_are_finite(call, read, block, NULL) ||
           reject(inspection, "an operand holds an Inf or a NaN");
}

static bool accepts_output(struct inspector *self, const struct array *array, struct block block,
                           const char *packed)
{
    struct inspection *inspection = CONTAINER(self, struct inspection, inspector);

    if (call_operand(inspection->call, array->operand)->param == P_INFO)
        return *(const int32_t *)packed == 0 || reject(inspection, POSITIVE_INFO);
    return values_are_finite(inspection->call, *array, block, packed) ||
           reject(inspection, "the result holds an Inf or a NaN");
}

static bool is_nearly_singular(const struct inspection *inspection, const struct array *a)
{
    const struct call *call = inspection->call;

    if (is_lu(call->op))
        return lu_is_nearly_singular(a);
    if (is_cholesky(call->op))
        return cholesky_is_nearly_singular(a, call->uplo == BLASD_LOWER, inspection->diagonal);
    return call->op == OP_GELS && qr_is_nearly_singular(a);
}

static bool accepts_result(struct inspector *self, const struct array operands[MAX_OPERANDS])
{
    struct inspection *inspection = CONTAINER(self, struct inspection, inspector);
    const enum op op = inspection->call->op;

    return !is_factorisation(op) ||
           !is_nearly_singular(inspection, &operands[routine_operand(&routines[op], P_A)]) ||
           reject(inspection, "the matrix is nearly singular");
}

bool inspection_begin(struct inspection *inspection, const struct call *call,
                      void *const operands[MAX_OPERANDS])
{
    *inspection = (struct inspection){ { accepts_input, accepts_output, accepts_result }, call };
    if (!is_cholesky(call->op))
        return true;

    const void *const a = operands[routine_operand(&routines[call->op], P_A)];

    inspection->diagonal = calloc((size_t)call->n, sizeof *inspection->diagonal);
    for (int64_t i = 0; inspection->diagonal && i < call->n; i++) {
        inspection->diagonal[i] = scalar_load(call->precision, a, i * call->lda + i).re;
        /* The host would stop at that column, but the device goes through them all. */
        if (inspection->diagonal[i] <= 0)
            reject(inspection, POSITIVE_INFO);
    }
    return inspection->diagonal;
}

void inspection_end(struct inspection *inspection)
{
    free(inspection->diagonal);
}

bool result_is_finite(const struct call *call, void *const operands[MAX_OPERANDS])
{
    for (int i = 0; i < routine_operand_count(&routines[call->op]); i++) {
        const struct array array = array_of_operand(call, i, operands[i]);

        if (array.shape.access & ACCESS_WRITE &&
            !values_are_finite(call, array, array_whole(&array), NULL))
            return false;
    }
    return true;
}
