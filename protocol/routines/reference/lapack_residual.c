#include "protocol/routines/reference/lapack_residual.h"

#include "protocol/routines/reference/equation.h"
#include "protocol/routines/reference/spectral_checks.h"
#include "protocol/util/util.h"

/* LU */

/* v = op(P L U) v */
static void times_lu(struct vector *v, const struct host_call *factors, int64_t trans)
{
    const struct matrix *a = host_operand(factors, P_A), *ipiv = host_operand(factors, P_IPIV);
    const int64_t k = matrix_rows(ipiv);
    const struct matrix l = matrix_unit_lower(matrix_corner(*a, matrix_rows(a), k));
    const struct matrix u = matrix_triangle(matrix_corner(*a, k, matrix_columns(a)), false);

    if (trans == BLASD_NO_TRANS) {
        vector_multiply(v, u);
        vector_multiply(v, l);
        vector_permute(v, ipiv, false);
    } else {
        vector_permute(v, ipiv, true);
        vector_multiply(v, matrix_transposed(l, trans == BLASD_CONJ_TRANS));
        vector_multiply(v, matrix_transposed(u, trans == BLASD_CONJ_TRANS));
    }
}

static bool pivots_are_valid(struct matrix ipiv, int64_t rows)
{
    const int32_t *pivots = ipiv.data;

    for (int64_t i = 0; i < matrix_rows(&ipiv); i++)
        if (pivots[i] <= i || pivots[i] > rows)
            return false;
    return true;
}

/* A complex pivot has the largest |re| + |im|, so there a modulus can reach the root of 2. */
static bool multipliers_are_bounded(struct matrix a, double epsilon)
{
    const double limit = (precision_is_complex(a.precision) ? 2 : 1) * (1 + 8 * epsilon);

    for (int64_t j = 0; j < matrix_columns(&a); j++)
        for (int64_t i = j + 1; i < matrix_rows(&a); i++)
            if (squared_modulus(matrix_at(&a, i, j)) > limit)
                return false;
    return true;
}

static void check_getrf(struct check *c)
{
    const struct matrix a = input(c, P_A);

    if (!require(c, pivots_are_valid(output(c, P_IPIV), matrix_rows(&a)),
                 "a pivot is out of range"))
        return;
    require(c, multipliers_are_bounded(output(c, P_A), c->epsilon),
            "a pivot is not the largest in its column");
    begin_equation(c, matrix_columns(&a));
    vector_multiply(&c->left, a);
    times_lu(&c->right, c->after, BLASD_NO_TRANS);
    end_equation(c, "A is not P L U");
}

static void check_lu_solve(struct check *c, const struct host_call *factors, int64_t trans)
{
    begin_solve(c, c->call->n, c->call->n);
    times_lu(&c->left, factors, trans);
    end_equation(c, "op(A) X is not B");
}

static void check_getrs(struct check *c)
{
    check_lu_solve(c, c->before, c->call->trans);
}

static void check_gesv(struct check *c)
{
    check_getrf(c);
    if (isfinite(c->worst.error))
        check_lu_solve(c, c->after, BLASD_NO_TRANS);
}

/* With A on the left side. */
static void end_inverse(struct check *c, struct matrix inverse)
{
    vector_multiply(&c->left, inverse);
    end_equation(c, "inverse(A) A is not I");
}

static void check_getri(struct check *c)
{
    begin_equation(c, c->call->n);
    times_lu(&c->left, c->before, BLASD_NO_TRANS);
    end_inverse(c, output(c, P_A));
}

/* Cholesky, and triangles */

static void times_cholesky(struct vector *v, const struct host_call *factor)
{
    vector_multiply_cholesky(v, *host_operand(factor, P_A), factor->call->uplo == BLASD_LOWER);
}

static void check_potrf(struct check *c)
{
    begin_equation(c, c->call->n);
    vector_multiply(&c->left, input(c, P_A));
    times_cholesky(&c->right, c->after);
    end_equation(c, "A is not L L'");
}

static void check_cholesky_solve(struct check *c, const struct host_call *factor)
{
    begin_solve(c, c->call->n, c->call->n);
    times_cholesky(&c->left, factor);
    end_equation(c, "A X is not B");
}

static void check_potrs(struct check *c)
{
    check_cholesky_solve(c, c->before);
}

static void check_posv(struct check *c)
{
    check_potrf(c);
    check_cholesky_solve(c, c->after);
}

static void check_potri(struct check *c)
{
    struct matrix inverse = output(c, P_A);

    inverse.form = FORM_HERMITIAN;
    begin_equation(c, c->call->n);
    times_cholesky(&c->left, c->before);
    end_inverse(c, inverse);
}

static void check_trtrs(struct check *c)
{
    begin_solve(c, c->call->n, c->call->n);
    vector_multiply(&c->left, input(c, P_A));
    end_equation(c, "op(A) X is not B");
}

static void check_trtri(struct check *c)
{
    begin_equation(c, c->call->n);
    vector_multiply(&c->left, input(c, P_A));
    end_inverse(c, output(c, P_A));
}

/* QR */

static void times_q(struct vector *v, const struct host_call *factors, bool adjoint)
{
    vector_reflect(v, host_operand(factors, P_A), host_operand(factors, P_TAU), adjoint);
}

static void check_geqrf(struct check *c)
{
    begin_equation(c, c->call->n);
    vector_multiply(&c->left, input(c, P_A));
    vector_multiply(&c->right, matrix_triangle(output(c, P_A), false));
    times_q(&c->right, c->after, false);
    end_equation(c, "A is not Q R");

    begin_equation(c, c->call->m);
    times_q(&c->left, c->after, false);
    times_q(&c->left, c->after, true);
    end_equation(c, "Q is not unitary");
}

static void check_orgqr(struct check *c)
{
    begin_equation(c, c->call->n);
    vector_multiply(&c->left, output(c, P_A));
    times_q(&c->right, c->before, false);
    end_equation(c, "A is not the product of the reflectors");
}

static void check_ormqr(struct check *c)
{
    const bool adjoint = c->call->trans != BLASD_NO_TRANS;

    begin_equation(c, c->call->n);
    vector_multiply(&c->left, output(c, P_C));
    if (c->call->side == BLASD_RIGHT)
        times_q(&c->right, c->before, adjoint);
    vector_multiply(&c->right, input(c, P_C));
    if (c->call->side == BLASD_LEFT)
        times_q(&c->right, c->before, adjoint);
    end_equation(c, "C is not the product with Q");
}

/*
 * The solution of least norm equals its projection on the rows of M, which is op(A). That is
 * M' inverse(M M') M X, and M M' = L L' for the triangle that gels leaves in A.
 */
static void check_least_norm(struct check *c, struct matrix m, bool adjoint)
{
    const int64_t rows = matrix_rows(&m);
    const struct matrix corner = matrix_corner(output(c, P_A), rows, rows);
    const struct matrix l = adjoint ? adjoint_of(corner) : corner;

    begin_solve(c, rows, matrix_columns(&m));
    vector_copy(&c->right, &c->left);
    vector_multiply(&c->right, m);
    vector_solve(&c->right, l, true);
    vector_solve(&c->right, adjoint_of(l), false);
    vector_multiply(&c->right, adjoint_of(m));
    end_equation(c, "X is not the solution of least norm");
}

static void check_gels(struct check *c)
{
    const bool adjoint = c->call->trans != BLASD_NO_TRANS;
    const struct matrix m = adjoint ? adjoint_of(input(c, P_A)) : input(c, P_A);

    begin_solve(c, matrix_rows(&m), matrix_columns(&m));
    vector_multiply(&c->left, m);
    if (matrix_rows(&m) > matrix_columns(&m)) {
        vector_subtract(&c->left, &c->right);
        vector_multiply(&c->left, adjoint_of(m));
        require_zero(c, &c->left, "X is not the least-squares solution");
        return;
    }
    end_equation(c, "op(A) X is not B");
    if (matrix_rows(&m) < matrix_columns(&m))
        check_least_norm(c, m, adjoint);
}

/* clang-format off */
static void (*const checks[OP_COUNT])(struct check *) = {
    [OP_GETRF] = check_getrf, [OP_GETRS] = check_getrs, [OP_GESV] = check_gesv,
    [OP_GETRI] = check_getri,
    [OP_POTRF] = check_potrf, [OP_POTRS] = check_potrs, [OP_POSV] = check_posv,
    [OP_POTRI] = check_potri,
    [OP_TRTRS] = check_trtrs, [OP_TRTRI] = check_trtri,
    [OP_GEQRF] = check_geqrf, [OP_ORGQR] = check_orgqr, [OP_ORMQR] = check_ormqr,
    [OP_GELS] = check_gels,
    [OP_SYEVD] = check_syev, [OP_SYEV] = check_syev, [OP_SYEVR] = check_syevr,
    [OP_SYGVD] = check_sygv, [OP_SYGV] = check_sygv,
    [OP_GESDD] = check_svd, [OP_GESVD] = check_svd, [OP_GELSD] = check_gelsd,
};
/* clang-format on */

static struct residual run_check(void (*check)(struct check *), const struct host_call *before,
                                 const struct host_call *after, int info)
{
    const struct call *call = before->call;
    const struct matrix *given = host_operand(after, P_INFO);
    const int64_t largest = max64(max64(call->m, call->n), call->nrhs);
    struct check c = { call, before, after, precision_epsilon(call->precision) };
    const bool has_room = vector_create(&c.left, largest) && vector_create(&c.right, largest);

    if (require(&c, has_room, "there is no memory to check it") &&
        require(&c, check, "the routine has no check") &&
        require(&c, !given || *(const int32_t *)given->data == info, "info is wrong") &&
        (info == 0 || call->op == OP_GETRF))
        check(&c);
    vector_release(&c.left);
    vector_release(&c.right);
    return c.worst;
}

struct residual lapack_residual(const struct host_call *before, const struct host_call *after,
                                int info)
{
    return run_check(checks[before->call->op], before, after, info);
}

struct residual lapack_residual_of_mrrr(const struct host_call *before,
                                        const struct host_call *after)
{
    return run_check(check_syevr_by_mrrr, before, after, 0);
}

struct residual lapack_sign_residual(const struct host_call *after)
{
    return run_check(check_signs, after, after, 0);
}

struct residual lapack_disagreement(const struct host_call *one, const struct host_call *other)
{
    return run_check(check_same_values, one, other, 0);
}
