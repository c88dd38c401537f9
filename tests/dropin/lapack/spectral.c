/*
 * Calls spectral routines twice, with blasd off and in the given mode, and compares the results.
 *
 *   spectral MODE EXPECTATION ORDER PATTERN [VARIATION...]
 *
 * The pattern chooses among cases with names such as zheevr-VIL and dgesvd-SO-wide. Each is
 * printed, with its `info`. The expectations are:
 *
 *   same       the host's results to rounding, once the sign rule has been applied to them
 *   hosts      likewise, but the values have the host's bits
 *   untouched  every bit is the host's
 *   failed     A and the values have the host's bits
 *   values     the values have the host's bits
 *
 * In each, nothing is written where the host writes nothing. The variations are:
 *
 *   nan, inf             A holds one
 *   indefinite, barely   sygv's B is not positive definite; or only just
 *   edge                 an eigenvalue is at the end of syevr's interval
 *   deficient, tolerant  two columns of A are equal; rcond is 1e-4, and not -1
 *   large-row, large-column, small-row, small-column   one of A's is in other units
 *   huge, vt-in-a        A's norm overflows; A is passed as VT too
 *   null                 pass NULL for the bounds that syevr's range does not use
 *   query, wrong         only ask for the workspaces' sizes; pass the other routines' job letter
 *   short-work, short-rwork, short-iwork   give that workspace a length of 1
 */
#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/routines/sign_weight.h"
#include "protocol/util/util.h"
#include "tests/dropin/lapack/spectral_call.h"

static const struct {
    enum routine routine;
    const char *flags[16];
} cases[] = {
    { SYEVD, { "VL", "vu", "NL", "NU" } },
    { SYEV, { "VU", "NL" } },
    { SYEVR, { "VAL", "VVU", "VIL", "NAU", "nvl", "niu" } },
    { SYGVD, { "1VL", "2VU", "3NL" } },
    { SYGV, { "3VU", "1NU" } },
    { GESDD, { "A", "S", "o", "N" } },
    { GESVD,
      { "AA", "AS", "AO", "AN", "SA", "ss", "SO", "SN", "OA", "OS", "ON", "NA", "NS", "NO",
        "NN" } },
    { GELSD, { "" } },
};

static const char *expectation;
static char label[32];
static int reports; /* by xerbla_ */

void xerbla_(const char *name, const INT *position, size_t length);

void xerbla_(const char *name, const INT *position, size_t length)
{
    (void)name, (void)position, (void)length;
    reports++;
}

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    printf("%s: wrong %s\n", label, what);
    exit(EXIT_FAILURE);
}

/* The columns of a matrix, or its rows. */
struct vectors {
    const struct matrix *matrix;
    INT count, length;
    bool are_rows;
};

static double complex element(struct vectors v, INT vector, INT i)
{
    return v.are_rows ? get(v.matrix, vector, i) : get(v.matrix, i, vector);
}

static struct vectors singular_vectors(const struct problem *p, const struct result *r, bool right)
{
    const INT length = right ? p->n : p->m;
    int job = toupper(p->flags[p->routine == GESVD && right]);

    if (p->routine == GESDD && job == 'O' && right == (p->m >= p->n))
        job = 'A';
    return (struct vectors){ job == 'O' ? &r->a
                             : right    ? &r->vt
                                        : &r->u,
                             job == 'N'   ? 0
                             : job == 'A' ? length
                                          : r->values.rows,
                             length, right };
}

/* The eigenvectors count as left ones, which have no partners. */
static struct vectors vectors_of(const struct problem *p, const struct result *r, bool right)
{
    if (p->routine == GESDD || p->routine == GESVD)
        return singular_vectors(p, r, right);
    if (right || p->routine == GELSD || toupper(p->flags[!!isdigit(p->flags[0])]) == 'N')
        return (struct vectors){ 0 };
    return p->routine == SYEVR ? (struct vectors){ &r->u, r->count, p->n }
                               : (struct vectors){ &r->a, p->n, p->n };
}

static double complex factor_by_rule(struct vectors v, INT vector)
{
    double complex sum = 0;

    for (INT i = 0; i < v.length; i++)
        sum += sign_weight((unsigned)i) * element(v, vector, i);
    return conj(sum) / cabs(sum);
}

static void compare_vectors(const struct problem *p, const struct result *host,
                            const struct result *ours, bool right, double tolerance)
{
    const struct vectors h = vectors_of(p, host, right), o = vectors_of(p, ours, right);
    const struct vectors partners = right ? (struct vectors){ 0 } : vectors_of(p, host, true);

    for (INT j = 0; j < h.count; j++) {
        const bool has_partner = j < (INT)min64(partners.count, host->values.rows);
        const double complex factor =
            has_partner ? conj(factor_by_rule(partners, j)) : factor_by_rule(h, j);

        require(has_partner || cabs(factor_by_rule(o, j) - 1) < tolerance, "sign");
        /* Those past min(m, n) are any basis of what remains. */
        for (INT i = 0; j < host->values.rows && i < h.length; i++)
            require(cabs(factor * element(h, j, i) - element(o, j, i)) < tolerance, "vector");
    }
}

static void compare_elements(const struct matrix *host, const struct matrix *ours, INT rows,
                             double tolerance, const char *what)
{
    for (INT j = 0; j < host->cols; j++)
        for (INT i = 0; i < rows; i++)
            require(is_untouched(host, i, j) ||
                        cabs(get(host, i, j) - get(ours, i, j)) <= tolerance,
                    what);
}

static void compare_to_rounding(const struct problem *p, const struct result *host,
                                const struct result *ours)
{
    const double rounding = host->values.element == sizeof(float) ? 1e-5 : 1e-13;
    const INT found = p->routine == SYEVR ? host->count : host->values.rows;
    const INT *const supports = (const INT *)ours->supports.bytes;
    const bool by_host = strcmp(expectation, "hosts") == 0;

    compare_elements(&host->values, &ours->values, found, by_host ? 0 : rounding * p->n, "value");
    compare_elements(&host->b, &ours->b, p->n, by_host ? 0 : rounding * p->n, "B");
    for (int right = 0; right < 2; right++)
        compare_vectors(p, host, ours, right, rounding * (by_host ? 100 : 1000));
    for (INT i = 0; i < 2 * p->n; i++)
        require(is_untouched(&host->supports, i, 0) || (supports[i] >= 1 && supports[i] <= p->n),
                "isuppz");
    for (int i = 0; i < 3; i++)
        require(ours->left[i] == ours->wanted[i] || ours->left[i] == host->left[i],
                "first element of a workspace");
}

static void compare_bits(const struct matrix *host, const struct matrix *ours, bool all)
{
    for (INT j = 0; j < host->cols; j++)
        for (INT i = 0; i < host->ld; i++)
            require(!is_untouched(host, i, j) || is_untouched(ours, i, j), "place written");
    require(!all || memcmp(host->bytes, ours->bytes,
                           (size_t)host->ld * (size_t)host->cols * host->element) == 0,
            "bits");
}

static struct result solve_in_mode(const struct problem *p, const char *mode)
{
    int (*const set_mode)(const char *) = dlsym(RTLD_DEFAULT, "blasd_set_mode");

    require(set_mode && set_mode(mode) == 0, "mode, or no blasd");
    reports = 0;
    return solve(p);
}

static void check(const struct problem *p, const char *mode)
{
    const bool untouched = strcmp(expectation, "untouched") == 0;
    const bool failed = strcmp(expectation, "failed") == 0;
    const bool only_values = strcmp(expectation, "values") == 0;
    struct result host = solve_in_mode(p, "off");
    const int host_reports = reports;
    struct result ours = solve_in_mode(p, mode);

    require(host.info == ours.info && reports == host_reports, "info");
    require(host.count == ours.count, "number of eigenvalues, or rank");
    compare_bits(&host.a, &ours.a, untouched || failed);
    compare_bits(&host.b, &ours.b, untouched);
    compare_bits(&host.values, &ours.values, untouched || failed || only_values);
    compare_bits(&host.u, &ours.u, untouched);
    compare_bits(&host.vt, &ours.vt, untouched);
    compare_bits(&host.supports, &ours.supports, untouched);
    if (!untouched && !failed && !only_values)
        compare_to_rounding(p, &host, &ours);
    printf("%s: info %ld\n", label, (long)ours.info);
    result_free(&host);
    result_free(&ours);
}

/* Returns how many shapes the pattern chose. */
static int check_shapes(struct problem p, INT order, const char *mode, const char *pattern)
{
    static const char *const shapes[] = { "", "-tall", "-wide" };
    int checked = 0;
    char name[8];

    problem_name(&p, name);
    for (int shape = 0; shape < (p.routine >= GESDD ? 3 : 1); shape++) {
        p.m = order + (shape == 1) * order / 4;
        p.n = order + (shape == 2) * order;
        snprintf(label, sizeof label, "%s%s%s%s", name, *p.flags ? "-" : "", p.flags,
                 shapes[shape]);
        if (fnmatch(pattern, label, FNM_EXTMATCH) == 0) {
            check(&p, mode);
            checked++;
        }
    }
    return checked;
}

int main(int argc, char **argv)
{
    int checked = 0;

    if (argc < 5)
        return EXIT_FAILURE;
    expectation = argv[2];
    variations = argv + 5;
    for (const char *precision = "sdcz"; *precision; precision++)
        for (size_t i = 0; i < COUNT(cases); i++)
            for (const char *const *flags = cases[i].flags; *flags; flags++)
                checked += check_shapes((struct problem){ cases[i].routine, *flags, *precision },
                                        (INT)strtol(argv[3], NULL, 10), argv[1], argv[4]);
    return checked > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
