#include "daemon/params/groups.h"

#include <string.h>

#include "daemon/params/cell.h"
#include "daemon/params/gemm_families.h"
#include "daemon/params/lapack_families.h"
#include "daemon/params/vector_families.h"
#include "protocol/util/util.h"

/* The parameters that size a family's work-groups. The specialised GEMM cores have no choice. */
static const struct sizing {
    enum { FIXED, ONE_FOR_EACH_KERNEL, TWO_DIMENSIONS, PRODUCT } kind;
    int x, y;
} sizings[FAMILY_COUNT] = {
    [FAMILY_GEMM_TILED] = { PRODUCT, TILED_MDIMC, TILED_NDIMC },
    [FAMILY_COPY] = { TWO_DIMENSIONS, COPY_DIMX, COPY_DIMY },
    [FAMILY_TRANSPOSE] = { TWO_DIMENSIONS, TRANSPOSE_TILE, TRANSPOSE_TILE },
    [FAMILY_MAP] = { ONE_FOR_EACH_KERNEL, MAP_WGS, MAP_WGS },
    [FAMILY_REDUCE] = { ONE_FOR_EACH_KERNEL, REDUCE_WGS1, REDUCE_WGS2 },
    [FAMILY_GEMV] = { ONE_FOR_EACH_KERNEL, GEMV_WGS1, GEMV_WGS3 },
    [FAMILY_GER] = { TWO_DIMENSIONS, GER_WGS1, GER_WGS2 },
    [FAMILY_TRIANGLE] = { TWO_DIMENSIONS, TRIANGLE_WGS1, TRIANGLE_WGS2 },
    [FAMILY_IMAGE] = { ONE_FOR_EACH_KERNEL, IMAGE_WGS, IMAGE_WGS },
    [FAMILY_LU] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
    [FAMILY_CHOLESKY] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
    [FAMILY_QR] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
    [FAMILY_AUXILIARY] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
    [FAMILY_SYMV] = { ONE_FOR_EACH_KERNEL, SYMV_WGS, SYMV_WGS },
    [FAMILY_TWO_SIDED] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
    [FAMILY_SECULAR] = { ONE_FOR_EACH_KERNEL, LAPACK_WGS, LAPACK_WGS },
};

static bool fits(const struct sizing *sizing, const struct tuning *tuning,
                 const struct device_info *device)
{
    const int64_t x = tuning->value[sizing->x], y = tuning->value[sizing->y];
    struct error ignored;

    if (sizing->kind == TWO_DIMENSIONS)
        return require_group(x, y, device, &ignored) == BLASD_OK;
    return sizing->kind == FIXED || require_group(sizing->kind == PRODUCT ? x * y : max64(x, y), 1,
                                                  device, &ignored) == BLASD_OK;
}

/* Halves the tile along with the group, so that each item's share of it stays the same. */
static void shrink_tile(int v[], bool down)
{
    const int items = v[TILED_MDIMC] * v[TILED_NDIMC];

    v[down ? TILED_MWG : TILED_NWG] /= 2;
    v[TILED_MDIMA] = (int)min64(v[TILED_MDIMA], min64(items, v[TILED_MWG] / v[TILED_VWM]));
    v[TILED_NDIMB] = (int)min64(v[TILED_NDIMB], min64(items, v[TILED_NWG] / v[TILED_VWN]));
}

static bool halve(enum family_id family, struct tuning *tuning)
{
    const struct sizing *sizing = &sizings[family];
    int *v = tuning->value;
    const int larger = v[sizing->x] >= v[sizing->y] ? sizing->x : sizing->y, size = v[larger];

    if (sizing->kind == FIXED || size <= 1)
        return false;
    v[larger] = size / 2;
    if (sizing->kind == ONE_FOR_EACH_KERNEL && v[sizing->y] == size)
        v[sizing->y] = size / 2;
    if (family == FAMILY_CHOLESKY) /* or each item would need twice the registers */
        v[CHOLESKY_BLOCK] = (int)max64(v[CHOLESKY_BLOCK] / 2, LEAST_CHOLESKY_BLOCK);
    if (family == FAMILY_GEMM_TILED)
        shrink_tile(v, larger == sizing->x);
    return true;
}

void params_fit_groups(struct params *params, const struct device_info *device)
{
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        struct tuning *tuning = &AT(params->tuning, cell);

        while (!fits(&sizings[cell.family], tuning, device) && halve(cell.family, tuning))
            continue;
    }
}

bool params_halve_group(struct params *params, const struct device_info *device,
                        enum family_id family, enum precision precision,
                        const struct tuning *failed)
{
    struct tuning smaller = *failed;
    struct error ignored;
    bool changed = false;

    if (!halve(family, &smaller) || families[family]->check(&smaller, precision, device, &ignored))
        return false;
    for (int size = 0; size < SIZE_CLASS_COUNT; size++) {
        struct tuning *tuning = &params->tuning[family][precision][size];

        if (memcmp(tuning, failed, sizeof *failed) == 0) {
            *tuning = smaller;
            changed = true;
        }
    }
    return changed;
}
