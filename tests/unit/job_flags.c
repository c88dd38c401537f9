/*
 * A row can describe operands that follow a job flag. No routine has one yet, so this program links
 * its own table in place of the product's, in which other parameters stand in under other names.
 */
#include "protocol/routines/sample.h"
#include "protocol/util/util.h"
#include "tests/unit/rows.h"

/* The rows, and each one's operands. */
#define GESDD ((enum op)0)
#define SYEVD ((enum op)1)
enum { GESDD_A, GESDD_S, GESDD_U, GESDD_VT, GESDD_INFO };

/* jobz is passed as `trans`. */
enum { JOB_NONE = BLASD_NO_TRANS, JOB_SOME = BLASD_TRANS, JOB_ALL = BLASD_CONJ_TRANS };

static bool has_no_rows(const struct call *call)
{
    return call->n == 0;
}

static bool has_no_elements(const struct call *call)
{
    return call->m == 0 || call->n == 0;
}

static void shape_of_s(const struct call *call, struct operand_shape *shape)
{
    shape->rows = min64(call->m, call->n);
}

static void shape_of_u(const struct call *call, struct operand_shape *shape)
{
    if (call->trans == JOB_NONE)
        shape->rows = shape->cols = 0;
    if (call->trans == JOB_SOME)
        shape->cols = min64(call->m, call->n);
}

static void shape_of_vt(const struct call *call, struct operand_shape *shape)
{
    if (call->trans == JOB_NONE)
        shape->rows = shape->cols = 0;
    if (call->trans == JOB_SOME)
        shape->rows = min64(call->m, call->n);
}

/* Eigenvectors fill the whole of A. Without them, one triangle is only read. */
static void shape_of_eigenvectors(const struct call *call, struct operand_shape *shape)
{
    if (call->trans == JOB_NONE)
        shape->access = ACCESS_READ;
    else
        shape->form = FORM_GENERAL;
}

/* clang-format off */
#define MATRIX(letter, access_, rows_, cols_) .param = P_##letter, .stride = P_LD##letter, \
    .access = ACCESS_##access_, .rows = DIM_##rows_, .cols = DIM_##cols_
#define ARRAY(param_, name_, access_, element_, length) .param = (param_), .name = (name_), \
    .access = ACCESS_##access_, .element = ELEMENT_##element_, .storage = STORAGE_VECTOR, \
    .rows = DIM_##length
#define INFO { ARRAY(P_INFO, NULL, WRITE, INDEX32, ONE), .always_written = true }

const struct routine routines[OP_COUNT] = {
    [GESDD] = {
        .name = "gesdd", .precisions = PRECS_STANDARD,
        .params = { P_LAYOUT, P_TRANS, P_M, P_N, P_A, P_LDA, P_X, P_B, P_LDB, P_C, P_LDC, P_INFO },
        .operands = { { MATRIX(A, UPDATE, M, N) },
                      { ARRAY(P_X, "s", WRITE, REAL, N), .adjust = shape_of_s },
                      { MATRIX(B, WRITE, M, M), .name = "u", .adjust = shape_of_u },
                      { MATRIX(C, WRITE, N, N), .name = "vt", .adjust = shape_of_vt }, INFO },
        .quick_return = has_no_elements,
    },
    [SYEVD] = {
        .name = "syevd", .precisions = PRECS_REAL,
        .params = { P_LAYOUT, P_TRANS, P_UPLO, P_N, P_A, P_LDA, P_X, P_INFO },
        .operands = { { MATRIX(A, UPDATE, N, N), .form = FORM_SYMMETRIC,
                        .adjust = shape_of_eigenvectors },
                      { ARRAY(P_X, "w", WRITE, REAL, N) }, INFO },
        .quick_return = has_no_rows,
    },
};
/* clang-format on */

static struct call gesdd(int64_t layout, int64_t job, int64_t m, int64_t n)
{
    return sample_from_model(
        &(struct call){ GESDD, PREC_Z, .layout = layout, .trans = job, .m = m, .n = n });
}

static void shapes_follow_a_job_flag(void **state)
{
    static const struct {
        int64_t job, m, n;
        int64_t u, vt; /* elements */
    } cases[] = {
        { JOB_ALL, 7, 3, 49, 9 },  { JOB_SOME, 7, 3, 21, 9 }, { JOB_ALL, 3, 7, 9, 49 },
        { JOB_SOME, 3, 7, 9, 21 }, { JOB_NONE, 7, 3, 0, 0 },
    };

    (void)state;
    for (int64_t layout = BLASD_ROW_MAJOR; layout <= BLASD_COL_MAJOR; layout++)
        for (size_t i = 0; i < COUNT(cases); i++) {
            const struct call call = gesdd(layout, cases[i].job, cases[i].m, cases[i].n);
            const enum access vectors = cases[i].job == JOB_NONE ? ACCESS_NONE : ACCESS_WRITE;

            assert_operand(&call, GESDD_A, ACCESS_UPDATE, 21 * 16);
            assert_operand(&call, GESDD_S, ACCESS_WRITE, 3 * 8);
            assert_operand(&call, GESDD_U, vectors, cases[i].u * 16);
            assert_operand(&call, GESDD_VT, vectors, cases[i].vt * 16);
            assert_operand(&call, GESDD_INFO, ACCESS_WRITE, 4);
        }
}

static void access_and_triangle_follow_a_job_flag(void **state)
{
    struct call call = sample_call(SYEVD, PREC_D, 5);
    struct footprint a = call_footprint(&call, 0);
    int64_t begin, end;

    (void)state;
    footprint_owned(&a, 3, &begin, &end);
    assert_true(a.access == ACCESS_READ && begin == 3 && end == 5);
    call.trans = JOB_ALL;
    a = call_footprint(&call, 0);
    footprint_owned(&a, 3, &begin, &end);
    assert_true(a.access == ACCESS_UPDATE && begin == 0 && end == 5);
}

static void checks_follow_the_shapes(void **state)
{
    struct call call = gesdd(BLASD_COL_MAJOR, JOB_NONE, 3, 7);

    (void)state;
    assert_true(call.ldb == 1 && call.ldc == 1);
    call.trans = JOB_SOME;
    assert_refused(&call, "zgesdd: ldb (argument 9) is 1; it must be at least 3");
    call.ldb = call.ldc = 3;
    assert_operand(&call, GESDD_VT, ACCESS_WRITE, 21 * 16);
    call.trans = JOB_ALL;
    assert_refused(&call, "ldc (argument 11) is 3; it must be at least 7");
    call.ldc = MAX_EXTENT;
    assert_refused(&call, "vt (argument 10) would span");
    call.trans = 0;
    assert_refused(&call, "(argument 2) is 0");
}

static void a_call_survives_the_wire(void **state)
{
    const struct call sent = gesdd(BLASD_ROW_MAJOR, JOB_SOME, 7, 3);
    const struct place places[MAX_OPERANDS] = {
        { 1, 0 }, { 2, 8 }, { 3, 16 }, { 4, 32 }, { 5, 4 }
    };
    static const char *const keys[] = { "a", "s", "u", "vt", "info" };

    (void)state;
    assert_survives_the_wire(&sent, places, keys, COUNT(keys));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_follow_a_job_flag),
        cmocka_unit_test(access_and_triangle_follow_a_job_flag),
        cmocka_unit_test(checks_follow_the_shapes),
        cmocka_unit_test(a_call_survives_the_wire),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
