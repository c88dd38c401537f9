/* The public rotg and rotmg functions, which run in the calling process and not on a device. */
#include "client/api/api.h"
#include "client/util/rotation.h"

enum { POINTERS = 4 };

static blasd_status check(enum precision p, const char *routine, const char *const names[POINTERS],
                          void *const addresses[POINTERS])
{
    for (int i = 0; i < POINTERS; i++)
        if (api_require_host(addresses[i]))
            return error_prefix(api_error(), "%s%s: %s", precision_name(p), routine, names[i]);
    return BLASD_OK;
}

static blasd_status rotg(blasd *unused, enum precision p, void *a, void *b, void *c, void *s)
{
    (void)unused;
    if (check(p, "rotg", (const char *[]){ "a", "b", "c", "s" }, (void *[]){ a, b, c, s }))
        return BLASD_INVALID_ARGUMENT;
    make_rotation(p, a, b, c, s);
    return BLASD_OK;
}

static blasd_status rotmg(blasd *unused, enum precision p, void *d1, void *d2, void *x1, double y1,
                          void *param)
{
    (void)unused;
    if (check(p, "rotmg", (const char *[]){ "d1", "d2", "x1", "param" },
              (void *[]){ d1, d2, x1, param }))
        return BLASD_INVALID_ARGUMENT;
    make_modified_rotation(p, d1, d2, x1, y1, param);
    return BLASD_OK;
}

blasd_status blasd_srotg(blasd *connection, float *a, float *b, float *c, float *s)
{
    return rotg(connection, PREC_S, a, b, c, s);
}

blasd_status blasd_drotg(blasd *connection, double *a, double *b, double *c, double *s)
{
    return rotg(connection, PREC_D, a, b, c, s);
}

blasd_status blasd_crotg(blasd *connection, void *a, void *b, float *c, void *s)
{
    return rotg(connection, PREC_C, a, b, c, s);
}

blasd_status blasd_zrotg(blasd *connection, void *a, void *b, double *c, void *s)
{
    return rotg(connection, PREC_Z, a, b, c, s);
}

blasd_status blasd_srotmg(blasd *connection, float *d1, float *d2, float *x1, float y1,
                          float *param)
{
    return rotmg(connection, PREC_S, d1, d2, x1, y1, param);
}

blasd_status blasd_drotmg(blasd *connection, double *d1, double *d2, double *x1, double y1,
                          double *param)
{
    return rotmg(connection, PREC_D, d1, d2, x1, y1, param);
}
