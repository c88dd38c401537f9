#include "client/dropin/translation.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "client/dropin/values.h"
#include "client/util/spare_memory.h"

/* Beside a smaller copy, finding out how much memory is spare would take too long. */
#define LEAST_CHECKED_BYTES (32 * MIB)

static bool is_by_value(const struct call *call)
{
    return call->range == BLASD_BY_VALUE;
}

static bool is_integer(const struct call *call, int operand)
{
    return call_operand(call, operand)->element == ELEMENT_INDEX32;
}

static bool needs_copy(const struct route *r, int operand)
{
    if (is_by_value(&r->call))
        return call_operand(&r->call, operand)->param != P_A;
    return r->binding->wide && is_integer(&r->call, operand);
}

/* Not from malloc, whose later choices for the program depend on what has been freed. */
static blasd_status make_copy(struct translation *t, const struct route *r, int operand,
                              struct error *err)
{
    const struct footprint f = call_footprint(&t->call, operand);
    const int64_t bytes = footprint_extent(&f);
    void *copy = MAP_FAILED;

    if (bytes == 0)
        return BLASD_OK;
    if (bytes < LEAST_CHECKED_BYTES || bytes <= spare_memory("") / 2)
        copy =
            mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return FAIL(err, BLASD_OUT_OF_MEMORY,
                    "the process cannot spare %lld bytes for a copy of %s", (long long)bytes,
                    param_name(call_operand(&t->call, operand)->param));
    t->operands[operand] = copy;
    t->copied_bytes[operand] = (size_t)bytes;
    for (int64_t i = 0; f.access & ACCESS_READ && i < f.rows; i++) /* only pivots are read */
        ((int32_t *)copy)[i] = (int32_t)integer_at(r->operands[operand], i, true);
    return BLASD_OK;
}

blasd_status translation_begin(struct translation *t, struct route *r, struct error *err)
{
    *t = (struct translation){ r->call };
    if (is_by_value(&t->call))
        t->call.ldz = max64(t->call.n, 1);
    for (int i = 0; i < routine_operand_count(&routines[t->call.op]); i++) {
        const enum param param = call_operand(&t->call, i)->param;

        t->operands[i] = r->operands[i];
        if (param == P_RESULT || param == P_INFO) {
            t->operands[i] = r->arguments.result;
        } else if (needs_copy(r, i) && make_copy(t, r, i, err)) {
            translation_end(t, r, false);
            return err->status;
        }
    }
    return BLASD_OK;
}

void translation_widen_interval(struct translation *t)
{
    if (!is_by_value(&t->call))
        return;
    t->call.vl.re = -INFINITY;
    t->call.vu.re = INFINITY;
}

static void give_integers(const struct translation *t, const struct route *r)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const int32_t *const narrow = t->operands[i];

        if (!t->copied_bytes[i] || !(call_footprint(&t->call, i).access & ACCESS_WRITE))
            continue;
        for (size_t k = 0; k < t->copied_bytes[i] / sizeof *narrow; k++)
            set_integer_at(r->operands[i], (int64_t)k, r->binding->wide, narrow[k]);
    }
}

static void give_eigenpairs_in_interval(const struct translation *t, const struct route *r)
{
    const struct call *call = &r->call;
    const struct routine *syevr = &routines[call->op];
    const int found = routine_operand(syevr, P_FOUND), w = routine_operand(syevr, P_W),
              z = routine_operand(syevr, P_Z);
    const int64_t computed = min64(*(const int32_t *)t->operands[found], call->n);
    const int64_t element = precision_size(call->precision);
    const enum precision real = precision_real(call->precision);
    int64_t given = 0;

    for (int64_t j = 0; j < computed; j++) {
        const struct scalar value = scalar_load(real, t->operands[w], j);

        if (!(value.re > call->vl.re && value.re <= call->vu.re))
            continue;
        scalar_store(real, r->operands[w], given, value);
        if (t->copied_bytes[z])
            memcpy((char *)r->operands[z] + given * call->ldz * element,
                   (const char *)t->operands[z] + j * t->call.ldz * element,
                   (size_t)(call->n * element));
        given++;
    }
    set_integer_at(r->operands[found], 0, r->binding->wide, given);
}

void translation_end(struct translation *t, const struct route *r, bool done)
{
    if (done)
        (is_by_value(&t->call) ? give_eigenpairs_in_interval : give_integers)(t, r);
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (t->copied_bytes[i])
            munmap(t->operands[i], t->copied_bytes[i]);
}
