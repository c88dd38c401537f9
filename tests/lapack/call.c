#include "tests/lapack/call.h"

#include <inttypes.h>

#include "tests/conformance/random.h"
#include "tests/conformance/testing.h"
#include "tests/lapack/binding.h"
#include "tests/unit/api/support.h"

enum { GUARD_ELEMENTS = 64, ALIGNMENT = 256, INTEGER_GUARD = -77, UNWRITTEN = -777 };

/* The storage of one operand. Steps and offsets count elements. */
struct array {
    const struct call *call;
    enum argument operand;
    int kind; /* of memory */
    int64_t element_bytes, start, row_step, col_step, bytes;
    unsigned char *contents;
};

static bool holds_integers(const struct array *array)
{
    return array->operand >= IPIV;
}

static bool holds_complex(const struct array *array)
{
    return array->call->precision->is_complex && array->operand != VALUES;
}

int64_t job_for(const struct call *call, enum argument side)
{
    const int64_t *v = call->integer;

    if (call->routine == GESVD)
        return v[side == U ? JOBU : JOBVT];
    if (v[JOBZ] == BLASD_OVERWRITE_VECTORS && (v[M] >= v[N]) != (side == U))
        return BLASD_THIN_VECTORS;
    return v[JOBZ];
}

static bool has_vectors_in_a(const struct call *call)
{
    if (takes(call->routine, U))
        return job_for(call, U) == BLASD_OVERWRITE_VECTORS ||
               job_for(call, VT) == BLASD_OVERWRITE_VECTORS;
    return call->integer[JOBZ] == BLASD_VECTORS && call->routine != SYEVR;
}

/* The call's `info` must be known. */
static bool is_output(const struct call *call, enum argument operand)
{
    if (operand == INFO)
        return true;
    if (is_generalised(call->routine) && info_of(call) > call->integer[N])
        return operand == B;
    if (is_spectral(call->routine) && operand == A)
        return has_vectors_in_a(call);
    return writes(call->routine, operand);
}

static void store(const struct array *array, int64_t at, number x)
{
    void *to = array->contents + at * array->element_bytes;

    if (holds_integers(array))
        *(int32_t *)to = (int32_t)creall(x);
    else if (array->call->precision->real_bytes == sizeof(float))
        memcpy(to, (float[]){ (float)creall(x), (float)cimagl(x) }, array->element_bytes);
    else
        memcpy(to, (double[]){ (double)creall(x), (double)cimagl(x) }, array->element_bytes);
}

static number load(const struct array *array, const void *from)
{
    const struct precision *p = array->call->precision;

    if (holds_integers(array))
        return *(const int32_t *)from;
    if (p->real_bytes == sizeof(float))
        return holds_complex(array) ? *(const float complex *)from : *(const float *)from;
    return holds_complex(array) ? *(const double complex *)from : *(const double *)from;
}

static bool is_passed(const struct array *array, int64_t i, int64_t j)
{
    const int64_t *flags = array->call->integer;
    const bool has_uplo = array->operand == A || (array->operand == B && flags[ITYPE]);

    return !has_uplo || !flags[UPLO] || in_triangle(flags[UPLO], flags[DIAG], i, j);
}

static int64_t position(const struct array *array, int64_t i, int64_t j)
{
    return array->start + i * array->row_step + j * array->col_step;
}

/* A NaN shows a stray read, a number a stray update, and 0 a unit diagonal that is not ignored. */
static number draw_guard(struct random *random)
{
    return one_in(random, 2) ? from_parts(NAN, NAN) : one_in(random, 4) ? 0 : from_parts(77, 77);
}

/* The caller frees its contents. */
static struct array lay_out(const struct call *call, enum argument operand, bool row_major,
                            struct random *random, struct arguments *arguments)
{
    const struct precision *p = call->precision;
    const struct matrix a = call->operand[operand];
    const bool is_matrix = operand <= VT, by_rows = is_matrix && row_major;
    const int64_t padding = is_matrix && one_in(random, 2) ? random_between(random, 1, 9) : 0;
    const int64_t ld = max64(1, by_rows ? a.cols : a.rows) + padding;
    struct array array = { call, operand, .row_step = by_rows ? ld : 1,
                           .col_step = by_rows ? 1 : ld };
    const number guard = holds_integers(&array) ? INTEGER_GUARD : draw_guard(random);

    array.kind = (int)random_between(random, 0, KIND_COUNT - 1);
    array.start = GUARD_ELEMENTS + (one_in(random, 2) ? random_between(random, 1, 7) : 0);
    array.element_bytes = holds_integers(&array) ? 4 : p->real_bytes * (1 + holds_complex(&array));

    const int64_t elements = array.start + ld * (by_rows ? a.rows : a.cols) + GUARD_ELEMENTS;

    array.bytes = elements * array.element_bytes;
    array.contents = allocate(array.bytes);
    store(&array, 0, guard);
    for (int64_t at = array.element_bytes; at < array.bytes; at *= 2)
        memcpy(array.contents + at, array.contents, min64(at, array.bytes - at));
    FOR_EACH_ELEMENT(i, j, a) {
        if (is_passed(&array, i, j))
            store(&array, position(&array, i, j), AT(a, i, j));
    }
    if (is_matrix)
        arguments->integer[LDA + operand - A] = ld;
    return array;
}

/* Reads an output from `after`, and then puts its old bytes back there. */
static struct matrix take_output(const struct array *array, unsigned char *after)
{
    const struct matrix old = array->call->operand[array->operand];
    const struct matrix a = identity(old.rows, old.cols);
    const bool is_whole = array->operand == A && has_vectors_in_a(array->call);

    FOR_EACH_ELEMENT(i, j, a) {
        const int64_t at = position(array, i, j) * array->element_bytes;

        if (is_whole || is_passed(array, i, j)) {
            AT(a, i, j) = load(array, after + at);
            memmove(after + at, array->contents + at, array->element_bytes);
        }
    }
    return a;
}

static void assert_unchanged(const struct array *array, const unsigned char *after)
{
    static const char *const kinds[] = { "ordinary", "shared", "device" };
    int64_t at = 0;

    if (memcmp(array->contents, after, array->bytes) == 0)
        return;
    while (array->contents[at] == after[at])
        at++;
    fail_msg("the call changed element %" PRId64 " of %s, in %s memory with steps of %" PRId64
             " and %" PRId64,
             at / array->element_bytes - array->start,
             argument_name(array->call->routine, array->operand), kinds[array->kind],
             array->row_step, array->col_step);
}

static void *upload(const struct array *array)
{
    void *memory = NULL;

    if (array->kind == ORDINARY)
        assert_int_equal(posix_memalign(&memory, ALIGNMENT, array->bytes), 0);
    else
        assert_ok(blasd_alloc(connection, array->kind, array->bytes, &memory));
    assert_ok(blasd_copy(connection, memory, array->contents, array->bytes));
    return memory;
}

/* Returns ordinary memory, in place of what it is given. */
static unsigned char *download(const struct array *array, void *memory)
{
    if (array->kind == ORDINARY)
        return memory;

    unsigned char *after = allocate(array->bytes);

    assert_ok(blasd_copy(connection, after, memory, array->bytes));
    assert_ok(blasd_free(connection, memory));
    return after;
}

static struct matrix unwritten(int64_t rows, int64_t cols, number guard)
{
    const struct matrix a = zeros(rows, cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(a, i, j) = guard;
    }
    return a;
}

static void add_syevr_outputs(struct call *call)
{
    const int64_t *v = call->integer;
    const int64_t most = v[RANGE] == BLASD_BY_INDEX ? v[IU] - v[IL] + 1 : v[N];
    const bool has_vectors = v[JOBZ] == BLASD_VECTORS;
    const bool has_supports = has_vectors && most == v[N] && v[RANGE] != BLASD_BY_VALUE;

    call->operand[FOUND] = unwritten(1, 1, INTEGER_GUARD);
    call->operand[VALUES] = unwritten(most, 1, UNWRITTEN);
    call->operand[Z] = has_vectors ? unwritten(v[N], most, UNWRITTEN) : zeros(0, 0);
    call->operand[ISUPPZ] = unwritten(has_supports ? 2 * most : 0, 1, INTEGER_GUARD);
}

static struct matrix unwritten_side(const struct call *call, enum argument side)
{
    const int64_t m = call->integer[M], n = call->integer[N], job = job_for(call, side);
    const int64_t length = side == U ? m : n, count = job == BLASD_VECTORS ? length : min64(m, n);

    if (job == BLASD_NO_VECTORS || job == BLASD_OVERWRITE_VECTORS)
        return zeros(0, 0);
    return side == U ? unwritten(length, count, UNWRITTEN) : unwritten(count, length, UNWRITTEN);
}

/* Adds the operands that are only written, and drops the flags that the routine does not take. */
static struct arguments complete(struct call *call)
{
    const int64_t steps = min64(call->operand[A].rows, call->operand[A].cols);
    struct arguments arguments = { 0 };

    for (enum argument a = LAYOUT; a <= IU; a++)
        arguments.integer[a] = call->integer[a] = takes(call->routine, a) ? call->integer[a] : 0;
    memcpy(arguments.scalar, call->scalar, sizeof arguments.scalar);
    if (writes(call->routine, TAU))
        call->operand[TAU] = unwritten(steps, 1, NAN);
    if (writes(call->routine, IPIV))
        call->operand[IPIV] = unwritten(steps, 1, INTEGER_GUARD);
    if (writes(call->routine, RANK))
        call->operand[RANK] = unwritten(1, 1, INTEGER_GUARD);
    if (call->routine == SYEVR)
        add_syevr_outputs(call);
    else if (writes(call->routine, VALUES))
        call->operand[VALUES] = unwritten(steps, 1, UNWRITTEN);
    for (enum argument side = U; side <= VT && takes(call->routine, side); side++)
        call->operand[side] = unwritten_side(call, side);
    call->operand[INFO] = unwritten(1, 1, takes(call->routine, INFO) ? INTEGER_GUARD : 0);
    return arguments;
}

static bool may_be_null(const struct call *call, enum argument operand)
{
    return (operand == Z || operand == U || operand == VT || operand == ISUPPZ) &&
           call->operand[operand].rows == 0;
}

struct call on_daemon(struct call call)
{
    const bool row_major = call.integer[LAYOUT] == BLASD_ROW_MAJOR;
    struct arguments arguments = complete(&call);
    struct random random = { call.seed };
    struct array arrays[OPERAND_END];
    unsigned char *memory[OPERAND_END] = { 0 };

    for (enum argument a = A; a <= INFO; a++) {
        if (takes(call.routine, a)) {
            arrays[a] = lay_out(&call, a, row_major, &random, &arguments);
            memory[a] = upload(&arrays[a]);
            arguments.address[a] = memory[a] + arrays[a].start * arrays[a].element_bytes;
            if (may_be_null(&call, a) && one_in(&random, 2))
                arguments.address[a] = NULL;
        }
    }
    assert_ok(call_daemon(call.routine, call.precision, &arguments));
    for (enum argument a = INFO; a >= A; a--) {
        if (memory[a]) {
            unsigned char *after = download(&arrays[a], memory[a]);

            if (is_output(&call, a))
                call.operand[a] = take_output(&arrays[a], after);
            assert_unchanged(&arrays[a], after);
            free(after);
            free(arrays[a].contents);
        }
    }
    return call;
}

struct call on_reference(struct call call)
{
    struct arguments arguments = complete(&call);
    struct random random = { call.seed };
    struct array arrays[OPERAND_END];

    for (enum argument a = A; a <= INFO; a++) {
        arrays[a] = lay_out(&call, a, false, &random, &arguments);
        arguments.address[a] = arrays[a].contents + arrays[a].start * arrays[a].element_bytes;
    }
    call_reference(call.routine, call.precision, &arguments);
    for (enum argument a = INFO; a >= A; a--) {
        if (is_output(&call, a))
            call.operand[a] = take_output(&arrays[a], arrays[a].contents);
        free(arrays[a].contents);
    }
    return call;
}
