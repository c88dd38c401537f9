/* The operands, checks, costs and wire form of the spectral routines, which follow their flags. */
#include <math.h>

#include "protocol/routines/sample.h"
#include "protocol/util/util.h"
#include "tests/unit/rows.h"

enum { SVD_A, SVD_S, SVD_U, SVD_VT, SVD_INFO };
enum { SYEVR_A, SYEVR_FOUND, SYEVR_W, SYEVR_Z, SYEVR_ISUPPZ };
enum { SYGV_A, SYGV_B, SYGV_W };
enum { GELSD_A, GELSD_B, GELSD_S, GELSD_RANK };

enum {
    N = BLASD_NO_VECTORS,
    A = BLASD_VECTORS,
    S = BLASD_THIN_VECTORS,
    O = BLASD_OVERWRITE_VECTORS,
};

#define CALL(...) sample_from_model(&(struct call){ __VA_ARGS__ })

static void assert_output(const struct call *call, int operand, int64_t bytes)
{
    assert_operand(call, operand, bytes ? ACCESS_WRITE : ACCESS_NONE, bytes);
}

static void singular_vectors_follow_their_jobs(void **state)
{
    static const struct {
        enum op op;
        int64_t job, jobvt, m, n;
        int64_t u, vt; /* elements */
    } cases[] = {
        { OP_GESDD, A, 0, 7, 3, 49, 9 }, { OP_GESDD, S, 0, 7, 3, 21, 9 },
        { OP_GESDD, A, 0, 3, 7, 9, 49 }, { OP_GESDD, S, 0, 3, 7, 9, 21 },
        { OP_GESDD, N, 0, 7, 3, 0, 0 },  { OP_GESDD, O, 0, 7, 3, 0, 9 },
        { OP_GESDD, O, 0, 3, 3, 0, 9 },  { OP_GESDD, O, 0, 3, 7, 9, 0 },
        { OP_GESVD, A, N, 7, 3, 49, 0 }, { OP_GESVD, N, S, 3, 7, 0, 21 },
        { OP_GESVD, O, A, 3, 7, 0, 49 }, { OP_GESVD, S, O, 7, 3, 21, 0 },
    };

    (void)state;
    for (int64_t layout = BLASD_ROW_MAJOR; layout <= BLASD_COL_MAJOR; layout++)
        for (size_t i = 0; i < COUNT(cases); i++) {
            const struct call call = CALL(
                cases[i].op, PREC_Z, .layout = layout, .jobz = cases[i].job, .jobu = cases[i].job,
                .jobvt = cases[i].jobvt, .m = cases[i].m, .n = cases[i].n);
            const bool overwrites = cases[i].job == O || cases[i].jobvt == O;

            assert_operand(&call, SVD_A, overwrites ? ACCESS_UPDATE : ACCESS_READ,
                           call.m * call.n * 16);
            assert_output(&call, SVD_S, 3 * 8);
            assert_output(&call, SVD_U, cases[i].u * 16);
            assert_output(&call, SVD_VT, cases[i].vt * 16);
            assert_output(&call, SVD_INFO, 4);
        }
}

static void eigenvectors_fill_the_square(void **state)
{
    struct call call = CALL(OP_SYEVD, PREC_D, .jobz = N, .n = 5);
    struct footprint a = call_footprint(&call, 0);
    int64_t begin, end;

    (void)state;
    footprint_owned(&a, 3, &begin, &end);
    assert_true(a.access == ACCESS_READ && begin == 3 && end == 5);
    call.jobz = A;
    a = call_footprint(&call, 0);
    footprint_owned(&a, 3, &begin, &end);
    assert_true(a.access == ACCESS_UPDATE && begin == 0 && end == 5);
}

static void syevr_has_room_for_its_range(void **state)
{
    static const struct {
        int64_t job, range, il, iu;
        int64_t values, vectors, supports;
    } cases[] = {
        { A, BLASD_ALL_VALUES, -9, INT64_MIN, 6, 6, 6 },
        { N, BLASD_ALL_VALUES, 2, 4, 6, 0, 0 },
        { A, BLASD_BY_VALUE, 2, 4, 6, 6, 0 },
        { A, BLASD_BY_INDEX, 2, 4, 3, 3, 0 },
        { A, BLASD_BY_INDEX, 1, 6, 6, 6, 6 },
        { N, BLASD_BY_INDEX, 6, 6, 1, 0, 0 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct call call =
            CALL(OP_SYEVR, PREC_C, .jobz = cases[i].job, .range = cases[i].range, .il = cases[i].il,
                 .iu = cases[i].iu, .n = 6, .vl.re = -INFINITY);

        assert_operand(&call, SYEVR_A, ACCESS_READ, 36 * 8);
        assert_output(&call, SYEVR_FOUND, 4);
        assert_output(&call, SYEVR_W, cases[i].values * 4);
        assert_output(&call, SYEVR_Z, cases[i].vectors * 6 * 8);
        assert_output(&call, SYEVR_ISUPPZ, cases[i].supports * 2 * 4);
    }
}

/* An operand that is only written would come back as whatever the device's memory held. */
static void what_sygv_may_leave_alone_is_uploaded(void **state)
{
    const struct call call = sample_call(OP_SYGV, PREC_Z, 5);

    (void)state;
    assert_operand(&call, SYGV_A, ACCESS_UPDATE, 25 * 16);
    assert_operand(&call, SYGV_B, ACCESS_UPDATE, 25 * 16);
    assert_operand(&call, SYGV_W, ACCESS_UPDATE, 5 * 8);
}

static void an_empty_matrix_gives_only_integers(void **state)
{
    const struct call svd = CALL(OP_GESDD, PREC_D, .m = 4);
    const struct call gelsd = CALL(OP_GELSD, PREC_D, .n = 4, .nrhs = 2);
    const struct call syevr = CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_INDEX);

    (void)state;
    assert_output(&svd, SVD_U, 0);
    assert_output(&svd, SVD_INFO, 4);
    assert_output(&gelsd, GELSD_B, 0);
    assert_output(&gelsd, GELSD_RANK, 4);
    assert_output(&syevr, SYEVR_W, 0);
    assert_output(&syevr, SYEVR_FOUND, 4);
}

static void checks_follow_the_shapes(void **state)
{
    struct call call = CALL(OP_GESDD, PREC_Z, .jobz = N, .m = 3, .n = 7);

    (void)state;
    assert_true(call.ldu == 1 && call.ldvt == 1);
    call.jobz = S;
    assert_refused(&call, "zgesdd: ldu (argument 9) is 1; it must be at least 3");
    call.ldu = call.ldvt = 3;
    assert_output(&call, SVD_VT, 21 * 16);
    call.jobz = A;
    assert_refused(&call, "ldvt (argument 11) is 3; it must be at least 7");
    call.ldvt = MAX_EXTENT;
    assert_refused(&call, "vt (argument 10) would span");
}

static void wrong_flags_and_ranges_are_named(void **state)
{
    const struct {
        struct call call;
        const char *words;
    } cases[] = {
        { CALL(OP_SYEVD, PREC_Z, .jobz = S),
          "zheevd: jobz (argument 2) is 163; it must be BLASD_NO_VECTORS or BLASD_VECTORS" },
        { CALL(OP_GESDD, PREC_D, .jobz = O + 1), "jobz (argument 2) is 165" },
        { CALL(OP_GESVD, PREC_D, .jobu = O, .jobvt = O), "jobvt (argument 3)" },
        { CALL(OP_SYGV, PREC_S, .itype = 4), "itype (argument 2) is 4; it must be 1, 2 or 3" },
        { CALL(OP_SYEVR, PREC_D, .range = 'A'), "range (argument 3)" },
        { CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_VALUE, .n = 5, .vl.re = 2, .vu.re = 2),
          "vu (argument 9) is 2; it must be above vl, which is 2" },
        { CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_VALUE, .n = 5, .vl.re = NAN),
          "vu (argument 9)" },
        { CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_INDEX, .n = 5, .il = INT64_MIN, .iu = INT64_MAX),
          "il (argument 10)" },
        { CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_INDEX, .n = 5, .il = 3, .iu = 2),
          "iu (argument 11) is 2; it must be from 3 to 5" },
        { CALL(OP_SYEVR, PREC_D, .range = BLASD_BY_INDEX, .n = 5, .iu = 6), "iu (argument 11)" },
        { CALL(OP_GELSD, PREC_D, .m = 3, .n = 7, .nrhs = 1, .ldb = 3), "ldb (argument 8)" },
        { CALL(OP_GESDD, PREC_S, .jobz = N, .m = 1LL << 31, .n = 1), "at most 2^31 - 1" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(&cases[i].call, cases[i].words);
}

static void a_reduction_costs_more_bytes_than_its_operands(void **state)
{
    const struct call vectors = sample_call(OP_SYEVD, PREC_D, 600);
    const struct call values = CALL(OP_SYEVD, PREC_D, .jobz = N, .n = 600);
    const struct call svd = sample_call(OP_GESDD, PREC_D, 600);

    (void)state;
    assert_true(call_flops(&values) == 4 * 600 * 600 * 200);
    assert_true(call_cost(&values).bytes > 100 * call_traffic(&values));
    assert_true(call_cost(&svd).bytes > 3 * call_cost(&vectors).bytes);
    assert_true(call_cost(&svd).steps == 2 * call_cost(&vectors).steps);
}

static void a_call_survives_the_wire(void **state)
{
    const struct call svd = CALL(OP_GESVD, PREC_Z, .jobu = S, .jobvt = O, .m = 7, .n = 3);
    const struct call syevr = CALL(OP_SYEVR, PREC_Z, .range = BLASD_BY_VALUE, .n = 7, .il = -3,
                                   .vl.re = -INFINITY, .vu.re = 0.1, .abstol.re = 1e-300);
    const struct place places[MAX_OPERANDS] = {
        { 1, 0 }, { 2, 8 }, { 3, 16 }, { 4, 32 }, { 5, 4 }
    };
    static const char *const svd_keys[] = { "a", "s", "u", "vt", "info" };
    static const char *const syevr_keys[] = { "a", "found", "w", "z", "isuppz" };

    (void)state;
    assert_survives_the_wire(&svd, places, svd_keys, COUNT(svd_keys));
    assert_survives_the_wire(&syevr, places, syevr_keys, COUNT(syevr_keys));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_vectors_follow_their_jobs),
        cmocka_unit_test(eigenvectors_fill_the_square),
        cmocka_unit_test(syevr_has_room_for_its_range),
        cmocka_unit_test(what_sygv_may_leave_alone_is_uploaded),
        cmocka_unit_test(an_empty_matrix_gives_only_integers),
        cmocka_unit_test(checks_follow_the_shapes),
        cmocka_unit_test(wrong_flags_and_ranges_are_named),
        cmocka_unit_test(a_reduction_costs_more_bytes_than_its_operands),
        cmocka_unit_test(a_call_survives_the_wire),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
