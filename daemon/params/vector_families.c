/* The parameters and rules of every family but GEMM's. docs/parameters.md says what they mean. */
#include "daemon/params/vector_families.h"

#include <stddef.h>

#include "kernels/blas/operations.h"
#include "kernels/common/group_sizes.h"
#include "protocol/util/util.h"

enum {
    MAX_GROUP = 4096,
    MAX_STRIP_PARTS = 16, /* OpenCL's widest vector */
    MAX_GPU_STRIPS = 16,  /* in an array that must unroll into registers */
    MAX_TILE_STRIPS = 64, /* that an item loads at once */
    MAX_FILL = 1 << 16,
    MAX_GRAIN = 1 << 20,
};

/* Each family loads strips of VW consecutive elements, in work-groups of x by y items. */
static blasd_status require_layout(int width, int x, int y, enum precision precision,
                                   const struct device_info *device, struct error *err)
{
    if (precision_is_complex(precision) && 2 * width > MAX_STRIP_PARTS)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "VW=%d must be at most %d in a complex precision",
                    width, MAX_STRIP_PARTS / 2);
    return require_group(x, y, device, err);
}

static blasd_status check_map(const struct tuning *tuning, enum precision precision,
                              const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;

    return require_layout(v[MAP_VW], v[MAP_WGS], 1, precision, device, err);
}

static blasd_status check_reduce(const struct tuning *tuning, enum precision precision,
                                 const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int items = v[REDUCE_WGS1] > v[REDUCE_WGS2] ? v[REDUCE_WGS1] : v[REDUCE_WGS2];
    const blasd_status status = require_layout(v[REDUCE_VW], items, 1, precision, device, err);

    if (status != BLASD_OK)
        return status;
    return require_local_memory(items * PARTIAL_BYTES, device, err);
}

static blasd_status check_gemv(const struct tuning *tuning, enum precision precision,
                               const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int items = v[GEMV_WGS1] > v[GEMV_WGS3] ? v[GEMV_WGS1] : v[GEMV_WGS3];
    const blasd_status status = require_layout(v[GEMV_VW], items, 1, precision, device, err);

    if (status != BLASD_OK)
        return status;
    if (!device->is_cpu && v[GEMV_WPT1] > MAX_GPU_STRIPS)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "WPT1=%d must be at most %d except on a CPU",
                    v[GEMV_WPT1], MAX_GPU_STRIPS);
    return require_local_memory(v[GEMV_ROWS3] * v[GEMV_WGS3] * precision_size(precision), device,
                                err);
}

blasd_status check_tile_product(const struct tuning *tuning, int64_t more_bytes,
                                enum precision precision, const struct device_info *device,
                                struct error *err)
{
    const int *v = tuning->value;
    const int64_t items = v[SYMV_WGS], tile = v[SYMV_TILE];

    if (require_layout(v[SYMV_VW], v[SYMV_WGS], 1, precision, device, err) ||
        require_divides("VW", v[SYMV_VW], "TILE", v[SYMV_TILE], err))
        return err->status;

    const int64_t lanes = TILE_LANES(items, tile, v[SYMV_VW]);
    const int64_t strips = tile / v[SYMV_VW] / lanes * v[SYMV_WPT];
    const int64_t sums = items / lanes * tile + lanes * (tile + 1);

    if (!device->is_cpu && strips > MAX_TILE_STRIPS)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "TILE and WPT give each work-item %lld loads at once, and the limit is %d",
                    (long long)strips, MAX_TILE_STRIPS);
    return require_local_memory(sums * precision_size(precision) + more_bytes, device, err);
}

static blasd_status check_symv(const struct tuning *tuning, enum precision precision,
                               const struct device_info *device, struct error *err)
{
    return check_tile_product(tuning, 0, precision, device, err);
}

static blasd_status check_ger(const struct tuning *tuning, enum precision precision,
                              const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;

    return require_layout(v[GER_VW], v[GER_WGS1], v[GER_WGS2], precision, device, err);
}

static blasd_status check_triangle(const struct tuning *tuning, enum precision precision,
                                   const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int64_t block = v[TRIANGLE_BLOCK];
    const int64_t triangle_pitch = (block + v[TRIANGLE_ROWS]) / 2 + 2; /* on average */
    const int64_t tile_pitch = v[TRIANGLE_WGS1] * v[TRIANGLE_VW] + max64(v[TRIANGLE_VW], 2);
    const int64_t elements = block * (triangle_pitch + tile_pitch);
    const blasd_status status =
        require_layout(v[TRIANGLE_VW], v[TRIANGLE_WGS1], v[TRIANGLE_WGS2], precision, device, err);

    if (status != BLASD_OK)
        return status;
    return require_local_memory(elements * precision_size(precision), device, err);
}

static blasd_status check_substitution(const struct tuning *tuning, enum precision precision,
                                       const struct device_info *device, struct error *err)
{
    const int items = tuning->value[SUBSTITUTION_WGS], block = tuning->value[SUBSTITUTION_BLOCK];

    if (!tuning->value[SUBSTITUTION_RESIDENT])
        return BLASD_OK;
    if (require_divides("BLOCK", block, "WGS", items, err) ||
        require_divides("WGS", items, "BLOCK * BLOCK", block * block, err) ||
        require_group(items, 1, device, err))
        return err->status;
    return require_local_memory((block * (block + 9) / 2 + items) * precision_size(precision),
                                device, err);
}

static blasd_status check_image(const struct tuning *tuning, enum precision precision,
                                const struct device_info *device, struct error *err)
{
    (void)precision;
    return require_group(tuning->value[IMAGE_WGS], 1, device, err);
}

const struct family map_family = {
    .name = "map",
    .source = "kernels/blas/map.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [MAP_WGS] = { "WGS", 1, MAX_GROUP, false, NULL },
        [MAP_WPT] = { "WPT", 1, 4096, false, NULL },
        [MAP_VW] = { "VW", 1, MAX_STRIP_PARTS, true, NULL },
        [MAP_GROUPS] = { "GROUPS", 0, 1 << 30, false, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_map,
};

const struct family reduce_family = {
    .name = "reduce",
    .source = "kernels/blas/reduce.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [REDUCE_WGS1] = { "WGS1", 1, MAX_GROUP, true, NULL },
        [REDUCE_WGS2] = { "WGS2", 1, MAX_GROUP, true, NULL },
        [REDUCE_VW] = { "VW", 1, MAX_STRIP_PARTS, true, NULL },
        [REDUCE_FILL] = { "FILL", 1, MAX_FILL, false, NULL },
        [REDUCE_GRAIN] = { "GRAIN", 1, MAX_GRAIN, false, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_reduce,
};

const struct family gemv_family = {
    .name = "gemv",
    .source = "kernels/blas/gemv.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [GEMV_WGS1] = { "WGS1", 1, MAX_GROUP, false, NULL },
        [GEMV_WPT1] = { "WPT1", 1, 512, false, NULL },
        [GEMV_COLS1] = { "COLS1", 1, MAX_GPU_STRIPS, true, NULL },
        [GEMV_WGS3] = { "WGS3", 1, 1024, true, NULL },
        [GEMV_ROWS3] = { "ROWS3", 1, MAX_GPU_STRIPS, false, NULL },
        [GEMV_VW] = { "VW", 1, MAX_STRIP_PARTS, true, NULL },
        [GEMV_FILL] = { "FILL", 1, MAX_FILL, false, NULL },
        [GEMV_GRAIN] = { "GRAIN", 1, MAX_GRAIN, false, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_gemv,
};

const struct family symv_family = {
    .name = "symv",
    .source = "kernels/blas/symv.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { TILE_PRODUCT_PARAMETERS, PREPROCESS_PARAMETER },
    .check = check_symv,
};

const struct family ger_family = {
    .name = "ger",
    .source = "kernels/blas/ger.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [GER_WGS1] = { "WGS1", 1, MAX_GROUP, false, NULL },
        [GER_WGS2] = { "WGS2", 1, MAX_GROUP, false, NULL },
        [GER_WPT] = { "WPT", 1, 256, false, NULL },
        [GER_VW] = { "VW", 1, MAX_STRIP_PARTS, true, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_ger,
};

const struct family triangle_family = {
    .name = "triangle",
    .source = "kernels/blas/triangle.cl",
    .precisions = PRECS_STANDARD,
    .parameters = {
        [TRIANGLE_BLOCK] = { "BLOCK", 16, 256, true, NULL },
        [TRIANGLE_ROWS] = { "ROWS", 2, MAX_GPU_STRIPS, true, NULL },
        [TRIANGLE_WGS1] = { "WGS1", 1, 256, false, NULL },
        [TRIANGLE_WGS2] = { "WGS2", 1, 256, false, NULL },
        [TRIANGLE_WPT] = { "WPT", 1, 64, false, NULL },
        [TRIANGLE_VW] = { "VW", 1, MAX_STRIP_PARTS, true, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_triangle,
};

const struct family substitution_family = {
    .name = "substitution",
    .source = "kernels/blas/substitution.cl",
    .precisions = PRECS_STANDARD,
    .parameters = {
        [SUBSTITUTION_WGS] = { "WGS", 8, 1024, true, NULL },
        [SUBSTITUTION_BLOCK] = { "BLOCK", 8, 128, true, NULL },
        [SUBSTITUTION_RESIDENT] = RESIDENT_PARAMETER,
        PREPROCESS_PARAMETER,
    },
    .check = check_substitution,
};

const struct family image_family = {
    .name = "image",
    .source = "kernels/blas/image.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [IMAGE_WGS] = { "WGS", 1, MAX_GROUP, false, NULL },
        [IMAGE_WPT] = { "WPT", 1, 4096, false, NULL },
        PREPROCESS_PARAMETER,
    },
    .check = check_image,
};
