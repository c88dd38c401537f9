/* The parameters of the portable and the CPU core, and of the kernels that pack, with their rules.
 */
#include "daemon/params/gemm_families.h"

#include "kernels/common/group_sizes.h"
#include "protocol/util/util.h"

/* Each item's accumulators are unrolled, so more than this would take the compiler minutes. */
enum { MAX_SUMS = 512 };

/* PoCL keeps the private data of all the items of a group on one thread's stack. */
#define MAX_PRIVATE_BYTES (768 * KIB)

static blasd_status check_gemm(const struct tuning *tuning, enum precision precision,
                               const struct device_info *device, struct error *err)
{
    (void)precision;
    if (tuning->value[GEMM_CORE] == CORE_MMA && !has_mma(device))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "the mma core needs an NVIDIA GPU of SM8.0 or later");
    if (tuning->value[GEMM_CORE] == CORE_CPU && !device->is_cpu)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "the cpu core needs a CPU device");
    return BLASD_OK;
}

static const char *const core_names[] = { "tiled", "cpu", "mma", NULL };

const struct family gemm_family = {
    .name = "gemm",
    .precisions = PRECS_STANDARD,
    .parameters = { [GEMM_CORE] = { "CORE", CORE_TILED, CORE_MMA, .words = core_names } },
    .check = check_gemm,
};

static struct tiled_side tiled_side(const int v[], int rows, int workers, int loaders, int width,
                                    bool staged)
{
    const int items = v[TILED_MDIMC] * v[TILED_NDIMC], runs_per_line = v[TILED_KWG] / width;
    const bool loads_divide = v[TILED_KWG] % width == 0 && items % runs_per_line == 0 &&
                              rows % (items / runs_per_line) == 0;

    return (struct tiled_side){
        rows, workers, loaders, width, staged, staged && loads_divide && !v[TILED_PACK],
    };
}

struct tiled_side tiled_side_a(const struct tuning *tuning)
{
    const int *v = tuning->value;

    return tiled_side(v, v[TILED_MWG], v[TILED_MDIMC], v[TILED_MDIMA], v[TILED_VWM], v[TILED_SA]);
}

struct tiled_side tiled_side_b(const struct tuning *tuning)
{
    const int *v = tuning->value;

    return tiled_side(v, v[TILED_NWG], v[TILED_NDIMC], v[TILED_NDIMB], v[TILED_VWN], v[TILED_SB]);
}

/* The names of one operand's parameters, for error messages. */
struct side_names {
    const char *rows, *loaders, *working_run, *loading_run, *lines;
};

static blasd_status check_tiled_side(struct tiled_side side, struct side_names names, int items,
                                     int depth, struct error *err)
{
    if (require_divides(names.working_run, side.workers * side.width, names.rows, side.rows, err))
        return err->status;
    if (!side.staged)
        return BLASD_OK;
    if (require_divides(names.loading_run, side.loaders * side.width, names.rows, side.rows, err) ||
        require_divides(names.loaders, side.loaders, "MDIMC*NDIMC", items, err) ||
        require_divides(names.lines, items / side.loaders, "KWG", depth, err))
        return err->status;
    return BLASD_OK;
}

static int64_t stage_elements(struct tiled_side side, int depth)
{
    return side.staged ? depth * (side.rows + (side.by_depth ? side.width : 0)) : 0;
}

static blasd_status check_tiled(const struct tuning *tuning, enum precision precision,
                                const struct device_info *device, struct error *err)
{
    const struct side_names a_names = { "MWG", "MDIMA", "MDIMC*VWM", "MDIMA*VWM",
                                        "MDIMC*NDIMC/MDIMA" };
    const struct side_names b_names = { "NWG", "NDIMB", "NDIMC*VWN", "NDIMB*VWN",
                                        "MDIMC*NDIMC/NDIMB" };
    const int *v = tuning->value;
    const struct tiled_side a = tiled_side_a(tuning), b = tiled_side_b(tuning);
    const int items = a.workers * b.workers, depth = v[TILED_KWG];
    const int64_t size = precision_size(precision), sums = a.rows * b.rows;
    const int64_t stage = stage_elements(a, depth) + stage_elements(b, depth);
    const int64_t factors = a.rows * b.workers + b.rows * a.workers;

    if (require_group(items, 1, device, err) ||
        require_divides("KWI", v[TILED_KWI], "KWG", depth, err) ||
        check_tiled_side(a, a_names, items, depth, err) ||
        check_tiled_side(b, b_names, items, depth, err) ||
        require_local_memory(v[TILED_BUFFERS] * stage * size, device, err) ||
        require_at_most("MWG*NWG/(MDIMC*NDIMC)", sums / items, MAX_SUMS, err) ||
        require_at_most("each item's share of a stage", stage / items, MAX_SUMS, err))
        return err->status;
    if (device->is_cpu)
        return require_at_most("a group's private memory in bytes", (sums + stage + factors) * size,
                               MAX_PRIVATE_BYTES, err);
    return BLASD_OK;
}

static struct work_layout tiled_work_layout(const struct tuning *tuning, enum precision precision)
{
    const struct tiled_side a = tiled_side_a(tuning), b = tiled_side_b(tuning);
    const int depth = tuning->value[TILED_KWG];

    (void)precision;
    return (struct work_layout){
        .rows = a.rows,
        .cols = b.rows,
        .depth = depth,
        .ahead = a.staged && b.staged,
        .own_rows = a.rows / a.workers,
        .own_cols = b.rows / b.workers,
        .width = (int)min64(a.width, b.width),
        .in_transit = depth * (a.staged * a.rows + b.staged * b.rows) / (a.workers * b.workers),
        .unstaged = !a.staged + !b.staged,
    };
}

const struct family gemm_tiled_family = {
    .name = "gemm_tiled",
    .source = "kernels/gemm/gemm_tiled.cl",
    .precisions = PRECS_STANDARD,
    .parameters = {
        [TILED_MWG] = { "MWG", 1, LARGEST_TILE },
        [TILED_NWG] = { "NWG", 1, LARGEST_TILE },
        [TILED_KWG] = { "KWG", 1, 128 },
        [TILED_MDIMC] = { "MDIMC", 1, 128 },
        [TILED_NDIMC] = { "NDIMC", 1, 128 },
        [TILED_MDIMA] = { "MDIMA", 1, 512 },
        [TILED_NDIMB] = { "NDIMB", 1, 512 },
        [TILED_KWI] = { "KWI", 1, 32 },
        [TILED_VWM] = { "VWM", 1, 8, .power_of_two = true },
        [TILED_VWN] = { "VWN", 1, 8, .power_of_two = true },
        [TILED_STRM] = { "STRM", 0, 1 },
        [TILED_STRN] = { "STRN", 0, 1 },
        [TILED_SA] = { "SA", 0, 1 },
        [TILED_SB] = { "SB", 0, 1 },
        [TILED_BUFFERS] = { "BUFFERS", 1, 2 },
        [TILED_PACK] = { "PACK", 0, 1 },
        PREPROCESS_PARAMETER,
    },
    .variants = { "A_BY_DEPTH", "B_BY_DEPTH" },
    .check = check_tiled,
    .work_layout = tiled_work_layout,
};

static blasd_status check_cpu(const struct tuning *tuning, enum precision precision,
                              const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int64_t size = precision_size(precision);

    if (require_divides(precision_is_complex(precision) ? "MV*VW/2" : "MV*VW",
                        cpu_panel_rows(tuning, precision), "MC", v[CPU_MC], err) ||
        require_at_most("the size of NR*KC elements in bytes", size * v[CPU_NR] * v[CPU_KC],
                        MAX_PRIVATE_BYTES, err))
        return err->status;
    return require_local_memory(size * v[CPU_MC] * v[CPU_KC], device, err);
}

static struct work_layout cpu_work_layout(const struct tuning *tuning, enum precision precision)
{
    const int *v = tuning->value;

    return (struct work_layout){
        .rows = v[CPU_MC],
        .cols = v[CPU_NR],
        .depth = v[CPU_KC],
        .own_rows = cpu_panel_rows(tuning, precision),
        .own_cols = v[CPU_NR],
        .width = cpu_panel_rows(tuning, precision) / v[CPU_MV],
    };
}

const struct family gemm_cpu_family = {
    .name = "gemm_cpu",
    .source = "kernels/gemm/gemm_cpu.cl",
    .precisions = PRECS_STANDARD,
    .parameters = {
        [CPU_VW] = { "VW", 2, 16, .power_of_two = true },
        [CPU_MV] = { "MV", 1, 8 },
        [CPU_NR] = { "NR", 1, 16 },
        [CPU_MC] = { "MC", 1, 4096 },
        [CPU_KC] = { "KC", 1, 4096 },
    },
    .check = check_cpu,
    .work_layout = cpu_work_layout,
};

static blasd_status check_copy(const struct tuning *tuning, enum precision precision,
                               const struct device_info *device, struct error *err)
{
    (void)precision;
    return require_group(tuning->value[COPY_DIMX], tuning->value[COPY_DIMY], device, err);
}

const struct family copy_family = {
    .name = "copy",
    .source = "kernels/gemm/copy.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [COPY_DIMX] = { "DIMX", 1, 1024 },
        [COPY_DIMY] = { "DIMY", 1, 1024 },
        [COPY_WPTX] = { "WPTX", 1, 64 },
        [COPY_WPTY] = { "WPTY", 1, 64 },
        PREPROCESS_PARAMETER,
    },
    .check = check_copy,
};

static blasd_status check_transpose(const struct tuning *tuning, enum precision precision,
                                    const struct device_info *device, struct error *err)
{
    const int *v = tuning->value;
    const int64_t side = v[TRANSPOSE_TILE] * v[TRANSPOSE_WPT];

    if (require_group(v[TRANSPOSE_TILE], v[TRANSPOSE_TILE], device, err))
        return err->status;
    return require_local_memory(side * (side + v[TRANSPOSE_PAD]) * precision_size(precision),
                                device, err);
}

const struct family transpose_family = {
    .name = "transpose",
    .source = "kernels/gemm/transpose.cl",
    .precisions = PRECS_ALL,
    .parameters = {
        [TRANSPOSE_TILE] = { "TILE", 1, 64 },
        [TRANSPOSE_WPT] = { "WPT", 1, 64 },
        [TRANSPOSE_PAD] = { "PAD", 0, 1 },
        PREPROCESS_PARAMETER,
    },
    .check = check_transpose,
};
