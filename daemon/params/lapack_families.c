/* The parameters and rules of LAPACK's kernel families. docs/parameters.md says what they mean. */
#include "daemon/params/lapack_families.h"

#include "kernels/lapack/sizes.h"
#include "protocol/util/util.h"

/* No kernel here keeps more than this in local memory for each item's part in a reduction. */
enum { ITEM_BYTES = 16 };

/* Elements in private memory: of an item on a GPU, for its registers, and of a group on a CPU. */
enum { GPU_PRIVATE_ELEMENTS = 256, CPU_PRIVATE_ELEMENTS = 32768 };

/* Each group also needs local memory for this many elements. */
static blasd_status require_room(const struct tuning *tuning, int64_t elements,
                                 enum precision precision, const struct device_info *device,
                                 struct error *err)
{
    const int64_t items = tuning->value[LAPACK_WGS];

    if (require_group(items, 1, device, err))
        return err->status;
    return require_local_memory(items * ITEM_BYTES + elements * precision_size(precision), device,
                                err);
}

/* As require_room, adding the posts that a group receives and, with RESIDENT, its own rows. */
static blasd_status require_panel_room(const struct tuning *tuning, int64_t elements,
                                       enum precision precision, const struct device_info *device,
                                       struct error *err)
{
    const int *v = tuning->value;
    const int rows = v[LAPACK_WGS] * v[PANEL_WPT];
    const int64_t teams = ceil_div(v[LAPACK_WGS], v[PANEL_WIDTH]);

    if (v[PANEL_RESIDENT] && require_divides("PANEL", v[PANEL_WIDTH], "WGS * WPT", rows, err))
        return err->status;
    elements += (teams + 2) * v[PANEL_WIDTH] + teams * ITEM_BYTES / precision_size(precision);
    if (v[PANEL_RESIDENT])
        elements += (int64_t)(rows + TILE_PADDING) * v[PANEL_WIDTH];
    return require_room(tuning, elements, precision, device, err);
}

static blasd_status check_lu(const struct tuning *tuning, enum precision precision,
                             const struct device_info *device, struct error *err)
{
    return require_panel_room(tuning, 2 * SWAPS * (SWAP_COLUMNS + 2), precision, device, err);
}

static blasd_status check_cholesky(const struct tuning *tuning, enum precision precision,
                                   const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int lanes = CHOLESKY_LANES(v[LAPACK_WGS], v[CHOLESKY_BLOCK]);
    const int64_t rows = v[CHOLESKY_BLOCK] + lanes * v[CHOLESKY_WPT];
    const int64_t each = rows * v[CHOLESKY_BLOCK] / v[LAPACK_WGS];
    const int most = device->is_cpu ? CPU_PRIVATE_ELEMENTS / v[LAPACK_WGS] : GPU_PRIVATE_ELEMENTS;

    if (require_divides("WGS / min(WGS, BLOCK, 16)", v[LAPACK_WGS] / lanes, "BLOCK",
                        v[CHOLESKY_BLOCK], err))
        return err->status;
    if (each > most)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "BLOCK and WPT give each work-item %lld elements, and the limit is %d",
                    (long long)each, most);
    return require_room(tuning, 2 * rows, precision, device, err);
}

static blasd_status check_qr(const struct tuning *tuning, enum precision precision,
                             const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;

    if (require_divides("PANEL", v[PANEL_WIDTH], "BLOCK", v[QR_BLOCK], err))
        return err->status;
    return require_panel_room(tuning, 2 * v[PANEL_WIDTH] + 8, precision, device, err);
}

/* The local memory of kernels/common/group.cl. */
static int64_t group_scratch_bytes(const struct tuning *tuning, enum precision precision)
{
    const int64_t items = tuning->value[LAPACK_WGS];

    return (items + GATHERERS(items)) * 4 * precision_size(precision_real(precision));
}

/* For a family that needs no other local memory. */
static blasd_status check_group_scratch(const struct tuning *tuning, enum precision precision,
                                        const struct device_info *device, struct error *err)
{
    if (require_group(tuning->value[LAPACK_WGS], 1, device, err))
        return err->status;
    return require_local_memory(group_scratch_bytes(tuning, precision), device, err);
}

static blasd_status check_two_sided(const struct tuning *tuning, enum precision precision,
                                    const struct device_info *device, struct error *err)
{
    const int64_t scratch = group_scratch_bytes(tuning, precision);
    const int64_t shares = max64(tuning->value[LAPACK_WGS], tuning->value[TWO_SIDED_ROWS]);

    if (check_tile_product(tuning, scratch, precision, device, err))
        return err->status;
    return require_local_memory(scratch + 2 * shares * precision_size(precision), device, err);
}

/* clang-format off */
#define WGS_PARAMETER [LAPACK_WGS] = { "WGS", 1, 1024, true }
#define PANEL_PARAMETERS WGS_PARAMETER, \
    [PANEL_WPT] = { "WPT", 1, 8192, true }, \
    [PANEL_WIDTH] = { "PANEL", 2, 64, true }, \
    [PANEL_ROWS] = { "ROWS", 1, 16384, true }, \
    [PANEL_RESIDENT] = RESIDENT_PARAMETER

const struct family lu_family = {
    .name = "lu",
    .source = "kernels/lapack/lu.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { PANEL_PARAMETERS, PREPROCESS_PARAMETER },
    .variants = { "WAITS" },
    .check = check_lu,
};

const struct family cholesky_family = {
    .name = "cholesky",
    .source = "kernels/lapack/cholesky.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { WGS_PARAMETER, [CHOLESKY_BLOCK] = { "BLOCK", LEAST_CHOLESKY_BLOCK, 256, true },
                    [CHOLESKY_WPT] = { "WPT", 1, 1024, true }, PREPROCESS_PARAMETER },
    .check = check_cholesky,
};

const struct family qr_family = {
    .name = "qr",
    .source = "kernels/lapack/qr.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { PANEL_PARAMETERS, [QR_BLOCK] = { "BLOCK", 2, 1024, true },
                    PREPROCESS_PARAMETER },
    .variants = { "WAITS" },
    .check = check_qr,
};

const struct family auxiliary_family = {
    .name = "auxiliary",
    .source = "kernels/lapack/auxiliary.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { WGS_PARAMETER, PREPROCESS_PARAMETER },
    .check = check_group_scratch,
};

const struct family two_sided_family = {
    .name = "two_sided",
    .source = "kernels/lapack/two_sided.cl",
    .precisions = PRECS_STANDARD,
    .parameters = { TILE_PRODUCT_PARAMETERS, [TWO_SIDED_PANEL] = { "PANEL", 1, 128, true },
                    [TWO_SIDED_ROWS] = { "ROWS", 1, 1024, true }, PREPROCESS_PARAMETER },
    .check = check_two_sided,
};

const struct family secular_family = {
    .name = "secular",
    .source = "kernels/lapack/secular.cl",
    .precisions = PRECS_REAL,
    .parameters = { WGS_PARAMETER, [SECULAR_BLOCK] = { "BLOCK", 2, 512, true },
                    PREPROCESS_PARAMETER },
    .check = check_group_scratch,
};
/* clang-format on */
