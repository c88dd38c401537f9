#include "protocol/routines/spectral.h"

#include "protocol/routines/lapack.h"
#include "protocol/util/util.h"

/* gesdd's job O overwrites A with the vectors of the longer side, and returns all of the others. */
static blasd_job gesdd_job(const struct call *call, bool is_longer_side)
{
    return call->jobz == BLASD_OVERWRITE_VECTORS && !is_longer_side ? BLASD_VECTORS
                                                                    : (blasd_job)call->jobz;
}

blasd_job svd_left_job(const struct call *call)
{
    return call->op == OP_GESDD ? gesdd_job(call, call->m >= call->n) : (blasd_job)call->jobu;
}

blasd_job svd_right_job(const struct call *call)
{
    return call->op == OP_GESDD ? gesdd_job(call, call->m < call->n) : (blasd_job)call->jobvt;
}

int64_t svd_vector_count(const struct call *call, blasd_job job, int64_t length)
{
    return job == BLASD_NO_VECTORS ? 0 : job == BLASD_VECTORS ? length : min64(call->m, call->n);
}

bool spectral_has_vectors(const struct call *call)
{
    if (is_svd(call->op))
        return svd_left_job(call) != BLASD_NO_VECTORS || svd_right_job(call) != BLASD_NO_VECTORS;
    return call->jobz == BLASD_VECTORS;
}

/* ldz is checked before il and iu are. */
double effective_rcond(const struct call *call)
{
    const double given = call->rcond.re;

    return given > 0 && given < 1 ? given : precision_epsilon(call->precision) / 2;
}

int64_t eigenvalue_room(const struct call *call)
{
    if (call->range != BLASD_BY_INDEX)
        return call->n;
    return max64(clamp64(call->iu, 0, call->n) - clamp64(call->il, 1, call->n + 1) + 1, 0);
}

static blasd_status require_between(const struct call *call, enum param param, long long least,
                                    long long most, struct error *err)
{
    const long long value = call_integer(call, param);

    if (value >= least && value <= most)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "is %lld; it must be from %lld to %lld", value, least,
              most);
    return call_blame(call, param, err);
}

blasd_status spectral_check_syevr(const struct call *call, struct error *err)
{
    if (call->range == BLASD_BY_VALUE && call->n > 0 && !(call->vl.re < call->vu.re)) {
        error_set(err, BLASD_INVALID_ARGUMENT, "is %g; it must be above vl, which is %g",
                  call->vu.re, call->vl.re);
        return call_blame(call, P_VU, err);
    }
    if (call->range == BLASD_BY_INDEX &&
        (require_between(call, P_IL, 1, max64(call->n, 1), err) ||
         require_between(call, P_IU, min64(call->il, call->n), call->n, err)))
        return err->status;
    return lapack_check_sizes(call, err);
}

blasd_status spectral_check_gesvd(const struct call *call, struct error *err)
{
    if (call->jobu != BLASD_OVERWRITE_VECTORS || call->jobvt != BLASD_OVERWRITE_VECTORS)
        return lapack_check_sizes(call, err);
    error_set(err, BLASD_INVALID_ARGUMENT,
              "is BLASD_OVERWRITE_VECTORS, and so is jobu; A can hold only one side's vectors");
    return call_blame(call, P_JOBVT, err);
}

static void leave_out(struct operand_shape *shape)
{
    *shape = (struct operand_shape){ ACCESS_NONE };
}

/* Eigenvectors fill the whole of A. Without them, one triangle is only read. */
void spectral_adjust_eigen_a(const struct call *call, struct operand_shape *a)
{
    if (call->jobz == BLASD_NO_VECTORS)
        a->access = ACCESS_READ;
    else
        a->form = FORM_GENERAL;
}

void spectral_adjust_w(const struct call *call, struct operand_shape *w)
{
    w->rows = eigenvalue_room(call);
}

void spectral_adjust_z(const struct call *call, struct operand_shape *z)
{
    z->cols = eigenvalue_room(call);
    if (call->jobz == BLASD_NO_VECTORS)
        leave_out(z);
}

void spectral_adjust_isuppz(const struct call *call, struct operand_shape *isuppz)
{
    isuppz->rows = 2 * call->n;
    if (call->jobz == BLASD_NO_VECTORS || call->range == BLASD_BY_VALUE ||
        eigenvalue_room(call) < call->n)
        leave_out(isuppz);
}

void spectral_adjust_svd_a(const struct call *call, struct operand_shape *a)
{
    if (svd_left_job(call) != BLASD_OVERWRITE_VECTORS &&
        svd_right_job(call) != BLASD_OVERWRITE_VECTORS)
        a->access = ACCESS_READ;
}

static bool has_own_array(blasd_job job)
{
    return job == BLASD_VECTORS || job == BLASD_THIN_VECTORS;
}

void spectral_adjust_u(const struct call *call, struct operand_shape *u)
{
    u->cols = svd_vector_count(call, svd_left_job(call), call->m);
    if (!has_own_array(svd_left_job(call)))
        leave_out(u);
}

void spectral_adjust_vt(const struct call *call, struct operand_shape *vt)
{
    vt->rows = svd_vector_count(call, svd_right_job(call), call->n);
    if (!has_own_array(svd_right_job(call)))
        leave_out(vt);
}

static double cube(int64_t size)
{
    return (double)size * (double)size * (double)size;
}

/* For one side's vectors of a tridiagonal or bidiagonal matrix of order k. */
static double terms_of_divide_and_conquer(int64_t k)
{
    return 2 * cube(k) / 3;
}

/* To apply k reflectors of this length to some vectors. */
static double terms_of_reflecting(int64_t k, int64_t length, int64_t vectors)
{
    return (double)k * (double)(2 * length - k) * (double)vectors;
}

double terms_of_syev(const struct call *call)
{
    const int64_t n = call->n;
    const double reduction = 2 * cube(n) / 3;

    if (call->jobz == BLASD_NO_VECTORS)
        return reduction;
    return reduction + terms_of_divide_and_conquer(n) +
           terms_of_reflecting(n, n, eigenvalue_room(call));
}

/* Beside the factorisation: the reduction to a standard problem, and a solve for the vectors. */
double terms_of_sygv(const struct call *call)
{
    return terms_of_syev(call) + terms_of_potrf(call) +
           cube(call->n) * (call->jobz == BLASD_NO_VECTORS ? 0.5 : 1);
}

/* Directly, or after a QR factorisation if that takes fewer. */
static double terms_of_gebrd(const struct call *call)
{
    const double qr = terms_of_geqrf(call), square = 4 * cube(min64(call->m, call->n)) / 3;

    return qr + (qr < square ? qr : square);
}

static double terms_of_singular_vectors(const struct call *call, blasd_job job, int64_t length)
{
    const int64_t k = min64(call->m, call->n);

    if (job == BLASD_NO_VECTORS)
        return 0;
    return terms_of_divide_and_conquer(k) +
           terms_of_reflecting(k, length, svd_vector_count(call, job, length));
}

double terms_of_gesvd(const struct call *call)
{
    return terms_of_gebrd(call) + terms_of_singular_vectors(call, svd_left_job(call), call->m) +
           terms_of_singular_vectors(call, svd_right_job(call), call->n);
}

double terms_of_gelsd(const struct call *call)
{
    const int64_t k = min64(call->m, call->n);

    return terms_of_gebrd(call) + terms_of_reflecting(k, call->m, call->nrhs) +
           terms_of_reflecting(k, call->n, call->nrhs) +
           2 * (double)k * (double)k * (double)call->nrhs;
}

/* Each column's symv reads what is left of the triangle. */
double reads_of_sytrd(const struct call *call)
{
    return cube(call->n) / 6;
}

/* Each column's two gemvs read what is left of the square, which QR has made of any other shape. */
double reads_of_gebrd(const struct call *call)
{
    return 2 * cube(min64(call->m, call->n)) / 3;
}
