#include "protocol/routines/reference/spectral_checks.h"

#include "protocol/routines/sign_weight.h"
#include "protocol/routines/spectral.h"
#include "protocol/util/util.h"

/* Values */

static double value_at(struct matrix values, int64_t i)
{
    return creal(matrix_at(&values, i, 0));
}

static int64_t integer_in(const struct host_call *h, enum param operand)
{
    return *(const int32_t *)host_operand(h, operand)->data;
}

/* The eigenvalues or singular values in a result. For syevr, `found` must be in range. */
static struct matrix values_of(const struct host_call *h)
{
    if (h->call->op == OP_SYEVR)
        return matrix_corner(*host_operand(h, P_W), integer_in(h, P_FOUND), 1);
    return *host_operand(h, host_operand(h, P_W) ? P_W : P_S);
}

/* Whether they are finite and ascend; or with a sign of -1, descend. */
static bool are_ordered(struct matrix values, double sign)
{
    for (int64_t i = 0; i < matrix_rows(&values); i++)
        if (!isfinite(value_at(values, i)) ||
            (i > 0 && sign * value_at(values, i) < sign * value_at(values, i - 1)))
            return false;
    return true;
}

/* Unitary transformations keep the Frobenius norm. Returns that of A. */
static double check_norm(struct check *c, struct matrix a, struct matrix values)
{
    const double norm = vector_multiply(&c->left, a);
    double squares = 0;

    for (int64_t i = 0; i < matrix_rows(&values); i++)
        squares += value_at(values, i) * value_at(values, i);
    record_difference(c, sqrt(squares) - norm, norm, "the values do not have the norm of A");
    return norm;
}

/* The 2-norm of a random Hermitian A, roughly. A range of its values may lack the largest. */
static double typical_norm(const struct check *c)
{
    return sqrt((double)c->call->n);
}

void check_same_values(struct check *c)
{
    const struct matrix one = values_of(c->before), other = values_of(c->after);
    double largest = 0, difference = 0;

    if (!require(c, matrix_rows(&one) == matrix_rows(&other),
                 "another library finds more or fewer"))
        return;
    for (int64_t i = 0; i < matrix_rows(&one); i++) {
        largest = fmax(largest, fabs(value_at(one, i)));
        difference = fmax(difference, fabs(value_at(one, i) - value_at(other, i)));
    }
    if (c->call->op == OP_SYEVR)
        largest = fmax(largest, typical_norm(c));
    record_difference(c, difference, largest, "another library finds other values");
}

/* Vectors */

/* Q' Q = I, to within `allowance` times the usual error. */
static void check_orthonormal(struct check *c, struct matrix q, double allowance, const char *fault)
{
    begin_equation(c, matrix_columns(&q));
    vector_multiply(&c->left, q);
    vector_multiply(&c->left, adjoint_of(q));
    c->left.scale = allowance;
    end_equation(c, fault);
}

/* Leaves Z on the left, for the caller to multiply by A, and Z W on the right. */
static void begin_eigenvectors(struct check *c, struct matrix z, struct matrix w)
{
    begin_equation(c, matrix_columns(&z));
    vector_multiply(&c->left, z);
    vector_multiply_diagonal(&c->right, w);
    vector_multiply(&c->right, z);
}

/* Eigenvalues */

static struct matrix hermitian_input(const struct check *c, enum param operand)
{
    return matrix_hermitian(input(c, operand), c->call->uplo == BLASD_LOWER);
}

static bool eigenvalues_ascend(struct check *c)
{
    return require(c, are_ordered(values_of(c->after), 1), "the values do not ascend");
}

static void check_all_values(struct check *c)
{
    const struct matrix a = hermitian_input(c, P_A), w = values_of(c->after);
    const double norm = check_norm(c, a, w);
    double difference = 0;

    for (int64_t i = 0; i < c->call->n; i++)
        difference += value_at(w, i) - creal(matrix_at(&a, i, i));
    record_difference(c, difference, norm, "the values do not add up to the trace");
}

static void check_eigenvectors(struct check *c, struct matrix z, double allowance)
{
    begin_eigenvectors(c, z, values_of(c->after));
    vector_multiply(&c->left, hermitian_input(c, P_A));
    end_equation(c, "A Z is not Z W");
    check_orthonormal(c, z, allowance, "Z is not orthonormal");
}

void check_syev(struct check *c)
{
    if (!eigenvalues_ascend(c))
        return;
    if (c->call->jobz == BLASD_NO_VECTORS)
        check_all_values(c);
    else
        check_eigenvectors(c, output(c, P_A), 1);
}

static void check_range(struct check *c, double allowance)
{
    const struct call *call = c->call;
    const struct matrix w = output(c, P_W);
    const int64_t found = integer_in(c->after, P_FOUND), most = matrix_rows(&w);
    const bool by_value = call->range == BLASD_BY_VALUE;

    if (!require(c, by_value ? found >= 0 && found <= most : found == most, "found is wrong") ||
        !eigenvalues_ascend(c))
        return;
    if (by_value && found > 0)
        record_difference(
            c, fdim(call->vl.re, value_at(w, 0)) + fdim(value_at(w, found - 1), call->vu.re),
            typical_norm(c), "a value is outside the range");
    if (call->jobz != BLASD_NO_VECTORS)
        check_eigenvectors(c, matrix_corner(output(c, P_Z), call->n, found), allowance);
    else if (found == call->n)
        check_all_values(c);
}

void check_syevr(struct check *c)
{
    check_range(c, 1);
}

/* Its loss of orthogonality grows as n, and not as its root: up to some 200 n epsilons. */
void check_syevr_by_mrrr(struct check *c)
{
    check_range(c, 16 * sqrt((double)c->call->n));
}

static void check_generalized_vectors(struct check *c, struct matrix z, struct matrix b)
{
    static const char *const faults[] = { "A Z is not B Z W", "A B Z is not Z W",
                                          "B A Z is not Z W" };
    const int64_t type = c->call->itype;

    begin_eigenvectors(c, z, values_of(c->after));
    if (type == 2)
        vector_multiply(&c->left, b);
    vector_multiply(&c->left, hermitian_input(c, P_A));
    if (type != 2)
        vector_multiply(type == 1 ? &c->right : &c->left, b);
    end_equation(c, faults[type - 1]);

    /* Type 3 has Z' inverse(B) Z = I, which is the same as Z Z' = B. */
    begin_equation(c, c->call->n);
    vector_multiply(&c->left, type == 3 ? adjoint_of(z) : z);
    vector_multiply(type == 3 ? &c->right : &c->left, b);
    vector_multiply(&c->left, type == 3 ? z : adjoint_of(z));
    end_equation(c, type == 3 ? "Z Z' is not B" : "Z' B Z is not I");
}

void check_sygv(struct check *c)
{
    const struct matrix b = hermitian_input(c, P_B);

    begin_equation(c, c->call->n);
    vector_multiply(&c->left, b);
    vector_multiply_cholesky(&c->right, output(c, P_B), c->call->uplo == BLASD_LOWER);
    end_equation(c, "B is not L L'");
    if (eigenvalues_ascend(c) && c->call->jobz != BLASD_NO_VECTORS)
        check_generalized_vectors(c, output(c, P_A), b);
}

/* The SVD */

static bool singular_values_descend(struct check *c)
{
    const struct matrix s = values_of(c->after);

    return require(c, are_ordered(s, -1) && value_at(s, matrix_rows(&s) - 1) >= 0,
                   "the values do not descend towards 0");
}

/* U or V, wherever the job leaves it. It has no columns if it is not computed. */
static struct matrix singular_vectors(const struct host_call *h, enum param operand)
{
    const struct call *call = h->call;
    const bool left = operand == P_U;
    const int64_t k = min64(call->m, call->n), length = left ? call->m : call->n;
    const blasd_job job = left ? svd_left_job(call) : svd_right_job(call);
    const struct matrix q = *host_operand(h, job == BLASD_OVERWRITE_VECTORS ? P_A : operand);
    const int64_t count = job == BLASD_VECTORS ? length : k;

    return matrix_corner(left ? q : adjoint_of(q), length, job == BLASD_NO_VECTORS ? 0 : count);
}

/* With only one side's vectors Q: A' A Q = Q S S, where A is transposed for the left side. */
static void check_one_side(struct check *c, struct matrix a, struct matrix q, struct matrix s)
{
    begin_equation(c, matrix_columns(&q));
    vector_multiply(&c->left, q);
    vector_multiply(&c->left, a);
    vector_multiply(&c->left, adjoint_of(a));
    vector_multiply_diagonal(&c->right, s);
    vector_multiply_diagonal(&c->right, s);
    vector_multiply(&c->right, q);
    end_equation(c, "the vectors are not singular vectors of A");
}

void check_svd(struct check *c)
{
    const struct matrix a = input(c, P_A), s = values_of(c->after);
    const struct matrix u = singular_vectors(c->after, P_U), v = singular_vectors(c->after, P_VT);
    const bool has_u = matrix_columns(&u) > 0, has_v = matrix_columns(&v) > 0;

    if (!singular_values_descend(c))
        return;
    if (has_u && has_v) {
        begin_equation(c, c->call->n);
        vector_multiply(&c->left, a);
        vector_multiply(&c->right, adjoint_of(v));
        vector_multiply_diagonal(&c->right, s);
        vector_multiply(&c->right, u);
        end_equation(c, "A is not U S V'");
    } else {
        check_norm(c, a, s);
    }
    if (has_u != has_v)
        check_one_side(c, has_u ? adjoint_of(a) : a, has_u ? u : v, s);
    if (has_u)
        check_orthonormal(c, u, 1, "U is not orthonormal");
    if (has_v)
        check_orthonormal(c, v, 1, "V is not orthonormal");
}

/* Signs */

/* For the columns of Q from `first` on. */
static void check_signs_of(struct check *c, struct matrix q, int64_t first)
{
    if (first >= matrix_columns(&q))
        return;
    begin_equation(c, matrix_rows(&q));
    for (int64_t i = 0; i < matrix_rows(&q); i++)
        c->left.at[i] = sign_weight((unsigned)i);
    vector_multiply(&c->left, matrix_transposed(q, false));
    for (int64_t j = first; j < matrix_columns(&q); j++)
        record_difference(c, cabs(c->left.at[j] - cabs(c->left.at[j])), c->left.scale,
                          "a vector breaks the sign rule");
}

void check_signs(struct check *c)
{
    const enum op op = c->call->op;

    if (is_svd(op)) {
        const struct matrix v = singular_vectors(c->after, P_VT);

        check_signs_of(c, v, 0);
        check_signs_of(c, singular_vectors(c->after, P_U), matrix_columns(&v));
    } else if (is_eigenproblem(op) && c->call->jobz != BLASD_NO_VECTORS) {
        check_signs_of(c, output(c, op == OP_SYEVR ? P_Z : P_A), 0);
    }
}

/* Least squares */

static bool rank_is_right(const struct check *c, struct matrix s, int64_t rank)
{
    const double rcond = c->call->rcond.re;
    const double limit = (rcond > 0 && rcond < 1 ? rcond : c->epsilon / 2) * value_at(s, 0);
    const double margin = 4 * c->epsilon * limit;

    return rank >= 1 && rank <= matrix_rows(&s) && value_at(s, rank - 1) > limit - margin &&
           (rank == matrix_rows(&s) || value_at(s, rank) <= limit + margin);
}

/* A' (A X - B) = 0, but for what the largest singular value that counts as 0 makes of B. */
static void check_normal_equations(struct check *c, struct matrix a, double dropped)
{
    const double allowed = dropped * sqrt((double)c->call->m) * vector_largest(&c->right);

    vector_subtract(&c->left, &c->right);
    vector_multiply(&c->left, adjoint_of(a));
    record_difference(c, fdim(vector_largest(&c->left), allowed), c->left.scale,
                      "X is not the least-squares solution");
}

void check_gelsd(struct check *c)
{
    const struct matrix a = input(c, P_A), s = values_of(c->after);
    const int64_t m = c->call->m, n = c->call->n, rank = integer_in(c->after, P_RANK);

    if (!singular_values_descend(c) || !require(c, rank_is_right(c, s, rank), "rank is wrong"))
        return;
    check_norm(c, a, s);
    begin_solve(c, m, n);
    /* A's first and last columns are equal, so the least norm gives their unknowns equal parts. */
    if (m < n)
        record_difference(c, cabs(c->left.at[0] - c->left.at[n - 1]),
                          c->left.scale * value_at(s, 0) / value_at(s, rank - 1),
                          "X is not the solution of least norm");
    vector_multiply(&c->left, a);
    if (rank == m)
        end_equation(c, "A X is not B");
    else
        check_normal_equations(c, a, rank < matrix_rows(&s) ? value_at(s, rank) : 0);
}
