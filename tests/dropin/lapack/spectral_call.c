#include "tests/dropin/lapack/spectral_call.h"

#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

enum { NRHS = 5, PADDING = 3, MOST_WORDS = 26 };
enum { WORK, RWORK, IWORK };

char **variations;

bool varies(const char *word)
{
    for (char **v = variations; *v; v++)
        if (strcmp(*v, word) == 0)
            return true;
    return false;
}

static bool is_complex(const struct problem *p)
{
    return p->precision == 'c' || p->precision == 'z';
}

static size_t real_size(const struct problem *p)
{
    return p->precision == 's' || p->precision == 'c' ? sizeof(float) : sizeof(double);
}

void problem_name(const struct problem *p, char name[8])
{
    static const char *const endings[] = { "evd", "ev", "evr", "gvd", "gv", "sdd", "svd", "lsd" };
    const char *const kind = p->routine >= GESDD ? "ge" : is_complex(p) ? "he" : "sy";

    snprintf(name, 8, "%c%s%s", p->precision, kind, endings[p->routine]);
}

static struct matrix matrix_new(INT rows, INT cols, size_t part, bool pairs)
{
    struct matrix x = { NULL, rows, cols, rows + PADDING, pairs ? 2 * part : part, pairs };
    const size_t bytes = (size_t)x.ld * (size_t)cols * x.element;

    x.bytes = memset(malloc(bytes), 0xff, bytes);
    return x;
}

static void *at(const struct matrix *x, INT row, INT col)
{
    return x->bytes + ((size_t)col * (size_t)x->ld + (size_t)row) * x->element;
}

bool is_untouched(const struct matrix *x, INT row, INT col)
{
    return memcmp(at(x, row, col), (int64_t[]){ -1, -1 }, x->element) == 0;
}

double complex get(const struct matrix *x, INT row, INT col)
{
    const void *const p = at(x, row, col);

    if (x->is_complex)
        return x->element == 16 ? *(const double complex *)p : *(const float complex *)p;
    return x->element == 8 ? *(const double *)p : *(const float *)p;
}

void set(const struct matrix *x, INT row, INT col, double complex value)
{
    void *const p = at(x, row, col);

    if (x->is_complex && x->element == 16)
        *(double complex *)p = value;
    else if (x->is_complex)
        *(float complex *)p = (float complex)value;
    else if (x->element == 8)
        *(double *)p = creal(value);
    else
        *(float *)p = (float)creal(value);
}

/* Hermitian, and at most 1 in each part. */
static double complex noise(int64_t i, int64_t j, int64_t seed)
{
    const int64_t key[] = { min64(i, j), max64(i, j), seed };
    const uint64_t bits = hash_bytes(key, sizeof key);

    return (double)(bits % 2001) / 1000 - 1 +
           I * ((double)(bits / 2001 % 2001) / 1000 - 1) * ((i > j) - (i < j));
}

static bool is_read(const struct problem *p, INT row, INT col)
{
    if (p->routine >= GESDD)
        return true;
    return toupper(p->flags[strlen(p->flags) - 1]) == 'U' ? row <= col : row >= col;
}

static double unit_of(INT row, INT col)
{
    return (varies("large-row") && row == 0 ? 1e9 : 1) *
           (varies("large-column") && col == 0 ? 1e9 : 1) *
           (varies("small-row") && row == 7 ? 1e-9 : 1) *
           (varies("small-column") && col == 7 ? 1e-9 : 1);
}

/* The values lie near 1, 2, 3 and so on, so that each vector is well determined. */
static double complex element_of_a(const struct problem *p, INT i, INT j)
{
    const INT odd = (INT)min64(p->m, p->n) / 2;

    if (varies("nan") && i + j == 3)
        return NAN;
    if (varies("inf") && i + j == 3)
        return INFINITY;
    if (varies("edge") && (i == odd - 1 || j == odd - 1)) /* vu is an eigenvalue */
        return i == j ? odd + 0.5 : 0;
    if (varies("deficient") && j == odd)
        j = 0;
    if (varies("huge")) /* the largest value overflows in double precision */
        return 0x1p1020 * (2 + noise(i, j, 1));
    return unit_of(i, j) *
           (noise(i, j, 1) / sqrt((double)max64(p->m, p->n)) / 8 + (i == j ? i + 1 : 0));
}

static double complex element_of_b(const struct problem *p, INT i, INT j)
{
    if (p->routine == GELSD)
        return noise(i, j, 2);
    if (varies("indefinite") && i + j == 3)
        return 2;
    if (varies("barely") && i < 2 && j < 2) /* it is definite, but only just */
        return i + j == 2 ? 1 + 0x1p-50 : 1;
    if (varies("barely") && (i < 2 || j < 2))
        return 0;
    return noise(i, j, 2) / (double)p->n / (double)p->n + (i == j);
}

static struct result prepare(const struct problem *p)
{
    const INT longer = (INT)max64(p->m, p->n);
    const bool pairs = is_complex(p);
    const size_t part = real_size(p);
    const struct result r = {
        .a = matrix_new(p->m, p->n, part, pairs),
        .b = matrix_new(longer, p->routine == GELSD ? NRHS : p->n, part, pairs),
        .values = matrix_new((INT)min64(p->m, p->n), 1, part, false),
        .u = matrix_new(p->m, p->m, part, pairs),
        .vt = matrix_new(p->n, p->n, part, pairs),
        .supports = matrix_new(2 * p->n, 1, sizeof(INT), false),
        .info = -99,
        .count = -99,
    };

    for (INT j = 0; j < p->n; j++)
        for (INT i = 0; i < p->m; i++) {
            if (is_read(p, i, j))
                set(&r.a, i, j, element_of_a(p, i, j));
            if (is_read(p, i, j) && j < r.b.cols)
                set(&r.b, i, j, element_of_b(p, i, j));
        }
    return r;
}

struct words {
    const void *list[MOST_WORDS];
    int count;
};

#define PASS(w, ...)                                                                               \
    pass(w, (const void *[]){ __VA_ARGS__ }, COUNT(((const void *[]){ __VA_ARGS__ })))
#define MATRIX(x) (x).bytes, &(x).ld

static void pass(struct words *w, const void *const *words, size_t count)
{
    memcpy(w->list + w->count, words, count * sizeof *words);
    w->count += (int)count;
}

/* The arguments that are not in the problem or its result. */
struct scalars {
    INT itype, nrhs, il, iu;
    struct matrix reals; /* vl, vu, abstol and rcond */
};

static void pass_problem(struct words *w, const struct problem *p, struct result *r,
                         const struct scalars *s)
{
    const char *letters = p->flags;
    const char range = varies("null") ? (char)toupper(letters[1]) : 0;

    if (isdigit(*letters)) {
        PASS(w, &s->itype);
        letters++;
    }
    for (const char *letter = letters; *letter; letter++)
        PASS(w, letter != letters || !varies("wrong") ? letter : p->routine < GESDD ? "A" : "V");
    if (p->routine >= GESDD)
        PASS(w, &p->m);
    PASS(w, &p->n);
    if (p->routine == GELSD)
        PASS(w, &s->nrhs);
    PASS(w, MATRIX(r->a));
    if (p->routine == SYGVD || p->routine == SYGV || p->routine == GELSD)
        PASS(w, MATRIX(r->b));
    if (p->routine == SYEVR) {
        for (INT i = 0; i < 2; i++)
            PASS(w, range && range != 'V' ? NULL : at(&s->reals, i, 0));
        PASS(w, range && range != 'I' ? NULL : &s->il, range && range != 'I' ? NULL : &s->iu);
        PASS(w, at(&s->reals, 2, 0), &r->count);
    }
    PASS(w, r->values.bytes);
    if (p->routine == SYEVR)
        PASS(w, MATRIX(r->u), r->supports.bytes);
    if (varies("vt-in-a"))
        PASS(w, MATRIX(r->u), MATRIX(r->a));
    else if (p->routine == GESDD || p->routine == GESVD)
        PASS(w, MATRIX(r->u), MATRIX(r->vt));
    if (p->routine == GELSD)
        PASS(w, at(&s->reals, 3, 0), &r->count);
}

#define SIX(x, i) x(i), x((i) + 1), x((i) + 2), x((i) + 3), x((i) + 4), x((i) + 5)
#define ALL_WORDS(x) SIX(x, 0), SIX(x, 6), SIX(x, 12), SIX(x, 18), x(24), x(25)
#define WORD_TYPE(i) const void *
#define WORD(i) w.list[i]

/* Sets `firsts` to the first element of each workspace afterwards. */
static void call(const struct problem *p, struct words w, const INT lengths[3], INT *info,
                 double firsts[3])
{
    const bool has_lengths = p->routine == SYEVD || p->routine == SYEVR || p->routine == SYGVD;
    const bool has_iwork = has_lengths || p->routine == GESDD || p->routine == GELSD;
    const INT ample = 8 * (p->m + p->n + 30) * (p->m + p->n + 30);
    struct matrix work = matrix_new((INT)max64(lengths[WORK], 1), 1, real_size(p), is_complex(p));
    struct matrix rwork = { calloc((size_t)ample, real_size(p)), .element = real_size(p) };
    INT *const iwork = calloc((size_t)ample, sizeof *iwork);
    char name[8], symbol[16];

    PASS(&w, work.bytes, &lengths[WORK]);
    if (is_complex(p))
        pass(&w, (const void *[]){ rwork.bytes, &lengths[RWORK] }, 1 + has_lengths);
    if (has_iwork)
        pass(&w, (const void *[]){ iwork, &lengths[IWORK] }, 1 + has_lengths);
    PASS(&w, info);
    while (w.count < MOST_WORDS)
        PASS(&w, (const void *)1); /* NOLINT(performance-no-int-to-ptr): the strings' lengths */
    problem_name(p, name);
    snprintf(symbol, sizeof symbol, "%s_", name);
    ((void (*)(ALL_WORDS(WORD_TYPE)))dlsym(RTLD_DEFAULT, symbol))(ALL_WORDS(WORD));
    firsts[WORK] = creal(get(&work, 0, 0));
    firsts[RWORK] = creal(get(&rwork, 0, 0));
    firsts[IWORK] = (double)iwork[0];
    free(work.bytes);
    free(rwork.bytes);
    free(iwork);
}

struct result solve(const struct problem *p)
{
    static const char *const shortages[] = { "short-work", "short-rwork", "short-iwork" };
    const INT half = p->n / 2;
    const struct scalars s = { p->flags[0] - '0', NRHS, 3, half,
                               matrix_new(4, 1, real_size(p), false) };
    struct result r = prepare(p);
    struct words w = { 0 };
    INT lengths[3] = { -1, -1, -1 };

    set(&s.reals, 0, 0, 2.5);
    set(&s.reals, 1, 0, half + 0.5);
    set(&s.reals, 2, 0, 0);
    set(&s.reals, 3, 0, varies("tolerant") ? 1e-4 : -1);
    pass_problem(&w, p, &r, &s);
    call(p, w, lengths, &r.info, r.wanted);
    if (r.info == 0 && !varies("query")) {
        for (int i = 0; i < 3; i++) /* a float may have been rounded down */
            lengths[i] = varies(shortages[i]) ? 1 : (INT)(r.wanted[i] * (1 + 0x1p-22));
        r.info = -99;
        call(p, w, lengths, &r.info, r.left);
    }
    free(s.reals.bytes);
    return r;
}

void result_free(struct result *r)
{
    free(r->a.bytes);
    free(r->b.bytes);
    free(r->values.bytes);
    free(r->u.bytes);
    free(r->vt.bytes);
    free(r->supports.bytes);
}
