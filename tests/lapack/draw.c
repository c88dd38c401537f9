#include "tests/lapack/draw.h"

#include <inttypes.h>
#include <stdio.h>

#include "protocol/util/util.h"

enum { LOW_RANK = 3, NONZEROS_PER_COLUMN = 6, MOST_PRODUCT_TERMS = 4000000 };

/* The inverse of a random triangle grows exponentially, and one of this order does not overflow. */
enum { ILL_CONDITIONED_ORDER = 40 };

static int64_t between(struct problem *p, int64_t low, int64_t high)
{
    return random_between(&p->random, low, high);
}

static bool chance(struct problem *p, int n)
{
    return one_in(&p->random, n);
}

/* Half of the sizes are at or beside a multiple of a power of two, where blocks end. */
static int64_t draw_size(struct problem *p, int64_t least, int64_t most)
{
    if (chance(p, 12))
        return min64(between(p, 0, 3), most);

    const int64_t size = between(p, clamp64(least, 1, most), most);
    const int64_t unit = (int64_t)4 << between(p, 0, 6);

    if (size < unit || chance(p, 3))
        return size;
    return min64(size / unit * unit + between(p, -1, 1), most);
}

/* A long matrix has no more elements than the largest square one. */
static void draw_rectangle(struct problem *p, const struct limits *limits, int64_t *m, int64_t *n)
{
    if (limits->length > limits->size && chance(p, 2)) {
        const bool tall = !chance(p, 3);
        const int64_t length =
            draw_size(p, max64(limits->size, limits->length / 4), limits->length);
        const int64_t most = clamp64(limits->size * limits->size / (length + 1), 1, limits->size);
        const int64_t width = draw_size(p, most / 2, most);

        *m = tall ? length : width;
        *n = tall ? width : length;
    } else {
        *m = draw_size(p, limits->least, limits->size);
        *n = chance(p, 4) ? *m : draw_size(p, limits->least, limits->size);
    }
}

static void draw_sizes(struct problem *p, const struct limits *limits)
{
    int64_t *v = p->call.integer;

    if (takes(p->call.routine, M))
        draw_rectangle(p, limits, &v[M], &v[N]);
    else
        v[M] = v[N] = draw_size(p, limits->least, limits->size);
    if (p->call.routine == ORGQR && v[N] > v[M]) {
        const int64_t rows = v[N];

        v[N] = v[M];
        v[M] = rows;
    }

    const int64_t lesser = min64(v[M], v[N]), greater = max64(v[M], v[N]);
    const int64_t most_sides =
        clamp64(limits->size * limits->size / (greater + 1), 1, limits->size);

    v[K] = lesser == 0 || chance(p, 2) ? lesser : draw_size(p, 1, lesser);
    v[NRHS] = chance(p, 4) ? 1 : draw_size(p, 1, chance(p, 2) ? 8 : most_sides);
}

static void draw_flags(struct problem *p)
{
    const enum routine routine = p->call.routine;
    int64_t *v = p->call.integer;

    v[LAYOUT] = chance(p, 2) ? BLASD_ROW_MAJOR : BLASD_COL_MAJOR;
    v[SIDE] = chance(p, 2) ? BLASD_LEFT : BLASD_RIGHT;
    v[UPLO] = chance(p, 2) ? BLASD_LOWER : BLASD_UPPER;
    v[DIAG] = takes(routine, DIAG) && chance(p, 3) ? BLASD_UNIT : BLASD_NON_UNIT;
    v[TRANS] = BLASD_NO_TRANS;
    if (takes(routine, TRANS) && chance(p, 2)) {
        const bool only_adjoint =
            p->call.precision->is_complex && (routine == ORMQR || routine == GELS);

        v[TRANS] = only_adjoint || chance(p, 2) ? BLASD_CONJ_TRANS : BLASD_TRANS;
    }
}

/* A side that is far longer than the limit on a square's gets thin vectors in place of all. */
static void draw_jobs(struct problem *p, const struct limits *limits)
{
    static const int64_t jobs[] = { BLASD_NO_VECTORS, BLASD_VECTORS, BLASD_THIN_VECTORS,
                                    BLASD_OVERWRITE_VECTORS };
    static const int64_t ranges[] = { BLASD_ALL_VALUES, BLASD_BY_VALUE, BLASD_BY_INDEX };
    int64_t *v = p->call.integer;
    const int64_t lengths[] = { max64(v[M], v[N]), v[M], v[N] };

    for (enum argument a = JOBZ; a <= JOBVT; a++) {
        v[a] = jobs[between(p, 0, takes(p->call.routine, U) ? 3 : 1)];
        if (v[a] == BLASD_VECTORS && lengths[a - JOBZ] > 2 * limits->size)
            v[a] = BLASD_THIN_VECTORS;
    }
    if (v[JOBU] == BLASD_OVERWRITE_VECTORS && v[JOBVT] == BLASD_OVERWRITE_VECTORS)
        v[chance(p, 2) ? JOBU : JOBVT] = BLASD_THIN_VECTORS;
    v[RANGE] = ranges[between(p, 0, 2)];
    v[ITYPE] = between(p, 1, 3);
}

struct problem draw_problem(enum routine routine, const struct precision *precision, int64_t seed,
                            int64_t case_number, const struct limits *limits)
{
    static const enum data turns[] = { PLAIN, NEAR_OVERFLOW,   SINGULAR, GRADED_COLUMNS,
                                       PLAIN, NEAR_UNDERFLOW,  EXACT,    GRADED_ROWS,
                                       PLAIN, ILL_CONDITIONED, SINGULAR, WITH_NAN };
    const uint64_t series = scramble(scramble(seed) + (uint64_t)routine * 256 + precision->letter);
    struct problem p = { { routine, precision },
                         turns[(series % 256 + case_number) % COUNT(turns)],
                         { scramble(series + case_number) } };

    draw_flags(&p);
    draw_sizes(&p, limits);
    if (is_spectral(routine)) {
        p.data = (series % 256 + case_number) % DATA_COUNT;
        draw_jobs(&p, limits);
    }
    p.call.seed = random_bits(&p.random);
    return p;
}

void problem_print(const struct problem *p)
{
    static const char *const data_names[DATA_COUNT] = {
        "plain",
        "near overflow",
        "near underflow",
        "graded rows",
        "graded columns",
        "ill-conditioned",
        "exact",
        "singular",
        "with a NaN",
        "clustered",
        "repeated",
        "diagonal",
        "glued Wilkinson",
        "tridiagonal",
        "zero rows or columns",
        "zero",
    };
    char name[NAME_SIZE];

    routine_name(p->call.routine, p->call.precision, name);
    printf("%s", name);
    for (enum argument a = LAYOUT; a <= NRHS; a++)
        if (takes(p->call.routine, a))
            printf(" %s=%" PRId64, argument_name(p->call.routine, a), p->call.integer[a]);
    printf(", %s\n", data_names[p->data]);
}

struct matrix rounded(const struct problem *p, struct matrix a)
{
    const bool is_single = p->call.precision->real_bytes == sizeof(float);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(a, i, j) = is_single ? (float complex)AT(a, i, j) : (double complex)AT(a, i, j);
    }
    return a;
}

real draw_real(struct problem *p)
{
    return (real)(int64_t)random_bits(&p->random) * 0x1p-63L;
}

struct matrix draw_uniform(struct problem *p, int64_t rows, int64_t cols)
{
    const struct matrix a = zeros(rows, cols);

    FOR_EACH_ELEMENT(i, j, a) {
        const real re = draw_real(p);

        AT(a, i, j) = from_parts(re, p->call.precision->is_complex ? draw_real(p) : 0);
    }
    return rounded(p, a);
}

number draw_sign(struct problem *p)
{
    const number signs[] = { 1, -1, I, -I };

    return signs[between(p, 0, p->call.precision->is_complex ? 3 : 1)];
}

/* As in LAPACK's tests, a matrix near either limit stays a factor of about 1 / epsilon from it. */
static real overall_scale(const struct problem *p)
{
    const int exponent = p->call.precision->max_exponent - p->call.precision->digits - 4;

    return ldexpl(1, p->data == NEAR_OVERFLOW    ? exponent
                     : p->data == NEAR_UNDERFLOW ? -exponent
                                                 : 0);
}

static struct matrix draw_grades(struct problem *p, int64_t n, int largest_exponent)
{
    const struct matrix d = zeros(n, 1);

    for (int64_t i = 0; i < n; i++)
        AT(d, i, 0) = ldexpl(1, (int)between(p, -largest_exponent, largest_exponent));
    return d;
}

static struct matrix draw_column_grades(struct problem *p, int64_t n)
{
    return draw_grades(p, n, p->call.precision->max_exponent / 6);
}

/* Graded rows make a matrix ill-conditioned, so they must differ by less than 1 / epsilon. */
static struct matrix badly_scaled(struct problem *p, struct matrix a)
{
    if (p->data == GRADED_ROWS)
        a = scale_rows(draw_grades(p, a.rows, p->call.precision->digits / 4), a);
    else if (p->data == GRADED_COLUMNS)
        a = scale_columns(a, draw_column_grades(p, a.cols));
    else if (overall_scale(p) != 1)
        a = scaled(overall_scale(p), a);
    return rounded(p, a);
}

static real root_of_epsilon(const struct problem *p)
{
    return ldexpl(1, -p->call.precision->digits / 2);
}

struct matrix draw_general(struct problem *p, int64_t rows, int64_t cols)
{
    struct matrix a = draw_uniform(p, rows, cols);

    if (p->data == ILL_CONDITIONED) {
        const struct matrix left = draw_uniform(p, rows, LOW_RANK);

        a = difference(product(left, draw_uniform(p, LOW_RANK, cols)),
                       scaled(root_of_epsilon(p), a));
    }
    return badly_scaled(p, a);
}

/* The eigenvalues of a random Hermitian matrix are within about 1.7 sqrt(n) of 0. */
struct matrix draw_definite(struct problem *p, int64_t n)
{
    struct matrix a = hermitian(BLASD_LOWER, draw_uniform(p, n, n));

    for (int64_t i = 0; i < n; i++)
        AT(a, i, i) += 2 * sqrtl(n) + 2;
    if (p->data == ILL_CONDITIONED) {
        const struct matrix g = draw_uniform(p, n, LOW_RANK);

        a = difference(product(g, adjoint(g)), scaled(-root_of_epsilon(p), a));
    } else if (p->data == GRADED_ROWS || p->data == GRADED_COLUMNS) {
        const struct matrix d = draw_column_grades(p, n);

        a = scale_rows(d, scale_columns(a, d));
    } else {
        a = scaled(overall_scale(p), a);
    }
    return rounded(p, a);
}

struct matrix draw_triangular(struct problem *p, int64_t n)
{
    const int64_t *v = p->call.integer;
    const int64_t first = p->data == ILL_CONDITIONED ? between(p, 0, n / 2) : n;
    const real damping = 1 / sqrtl(n);
    const struct matrix a = draw_uniform(p, n, n);

    FOR_EACH_ELEMENT(i, j, a) {
        if (i == j)
            AT(a, i, j) = AT(a, i, j) / 2 + draw_sign(p);
        else if (min64(i, j) >= first && max64(i, j) < first + ILL_CONDITIONED_ORDER)
            AT(a, i, j) *= 2;
        else
            AT(a, i, j) *= damping;
    }
    return triangle(v[UPLO], v[DIAG], v[DIAG] == BLASD_UNIT ? rounded(p, a) : badly_scaled(p, a));
}

struct matrix draw_exact_upper(struct problem *p, int64_t rows, int64_t cols)
{
    const struct matrix u = zeros(rows, cols);

    for (int64_t j = 0; j < cols && rows > 0; j++) {
        for (int count = 0; count < NONZEROS_PER_COLUMN; count++) {
            const int64_t i = between(p, 0, min64(j, rows - 1));

            AT(u, i, j) += draw_sign(p);
        }
        if (j < rows)
            AT(u, j, j) = 1 << between(p, 0, 2);
    }
    return u;
}

/* A small solution to an ill-conditioned system shows whether blocks of A were inverted. */
struct matrix draw_right_hand_sides(struct problem *p, struct matrix a, int64_t nrhs)
{
    const struct matrix b = draw_uniform(p, a.rows, nrhs);

    if (p->data == ILL_CONDITIONED && a.rows * a.cols * nrhs <= MOST_PRODUCT_TERMS)
        return rounded(p, product(op(p->call.integer[TRANS], a), b));
    return rounded(p, scaled(overall_scale(p), b));
}

int64_t draw_index(struct problem *p, int64_t n)
{
    const int64_t i = between(p, 0, n - 1);

    if (chance(p, 4))
        return chance(p, 2) ? 0 : n - 1;
    return chance(p, 2) ? i : max64(i / 8 * 8 - between(p, 0, 1), 0);
}

int64_t put_zeros_on_diagonal(struct problem *p, struct matrix a)
{
    const int64_t n = min64(a.rows, a.cols);
    int64_t first = n - 1;

    for (int64_t count = n > 0 ? between(p, 1, 3) : 0; count > 0; count--) {
        const int64_t i = draw_index(p, n);

        AT(a, i, i) = 0;
        first = min64(first, i);
    }
    return first + 1;
}
