#include "daemon/params/clblast.h"

#include <ctype.h>
#include <string.h>

#include "protocol/util/util.h"

/* One of CLBlast's kernels, and the family here that its values configure. */
struct counterpart {
    const char *tuners[6]; /* each "kernel_family" that it has gone by */
    enum family_id family;
    struct {
        const char *theirs;
        const char *ours; /* NULL if the same */
    } names[MAX_PARAMETERS];
};

/* clang-format off */
static const struct counterpart counterparts[] = {
    { { "xgemm", "xgemm_1", "xgemm_2", "xgemm_11", "xgemm_12" }, FAMILY_GEMM_TILED,
      { { "MWG", NULL }, { "NWG", NULL }, { "KWG", NULL }, { "KWI", NULL }, { "MDIMC", NULL },
        { "NDIMC", NULL }, { "MDIMA", NULL }, { "NDIMB", NULL }, { "VWM", NULL }, { "VWN", NULL },
        { "STRM", NULL }, { "STRN", NULL }, { "SA", NULL }, { "SB", NULL } } },
    { { "copy" }, FAMILY_COPY,
      { { "COPY_DIMX", "DIMX" }, { "COPY_DIMY", "DIMY" }, { "COPY_VW", "WPTX" },
        { "COPY_WPT", "WPTY" } } },
    { { "pad" }, FAMILY_COPY,
      { { "PAD_DIMX", "DIMX" }, { "PAD_DIMY", "DIMY" }, { "PAD_WPTX", "WPTX" },
        { "PAD_WPTY", "WPTY" } } },
    { { "transpose" }, FAMILY_TRANSPOSE,
      { { "TRA_DIM", "TILE" }, { "TRA_WPT", "WPT" }, { "TRA_PAD", "PAD" } } },
    { { "padtranspose" }, FAMILY_TRANSPOSE,
      { { "PADTRA_TILE", "TILE" }, { "PADTRA_WPT", "WPT" }, { "PADTRA_PAD", "PAD" } } },
    { { "xaxpy" }, FAMILY_MAP, { { "WGS", NULL }, { "WPT", NULL }, { "VW", NULL } } },
    { { "xdot" }, FAMILY_REDUCE, { { "WGS1", NULL }, { "WGS2", NULL } } },
    { { "xdot_1" }, FAMILY_REDUCE, { { "WGS1", NULL } } },
    { { "xdot_2" }, FAMILY_REDUCE, { { "WGS2", NULL } } },
    { { "xgemv", "xgemv_1" }, FAMILY_GEMV, { { "WGS1", NULL }, { "WPT1", NULL } } },
    { { "xgemv_fast", "xgemv_2" }, FAMILY_GEMV, { { "WGS2", "WGS1" }, { "WPT2", "WPT1" } } },
    { { "xgemv_fast_rot", "xgemv_3" }, FAMILY_GEMV, { { "WGS3", NULL } } },
    { { "xger" }, FAMILY_GER, { { "WGS1", NULL }, { "WGS2", NULL }, { "WPT", NULL } } },
};
/* clang-format on */

static const int64_t precision_codes[PREC_COUNT] = { 32, 64, 3232, 6464, 16 };

static const struct counterpart *find_counterpart(const char *tuner)
{
    for (size_t i = 0; i < COUNT(counterparts); i++) {
        for (const char *const *name = counterparts[i].tuners; *name; name++) {
            if (strcmp(*name, tuner) == 0)
                return &counterparts[i];
        }
    }
    return NULL;
}

static double number_at(const json_t *object, const char *key)
{
    return any_number(json_object_get(object, key));
}

/* Failed runs have negative times. */
static const json_t *fastest_result(const json_t *root)
{
    const json_t *fastest = NULL, *result;
    size_t i;

    json_array_foreach(json_object_get(root, "results"), i, result) {
        const double time = number_at(result, "time");

        if (time > 0 && (!fastest || time < number_at(fastest, "time")))
            fastest = result;
    }
    return fastest;
}

/* Time per unit of work, so that runs on problems of different sizes can be ranked too. */
static double cost_of(const json_t *root)
{
    static const char *const sizes[] = { "arg_m", "arg_n", "arg_k" };
    const json_t *fastest = fastest_result(root);
    double cost = fastest ? number_at(fastest, "time") : number_at(root, "best_time");

    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (number_at(root, sizes[i]) >= 1)
            cost /= number_at(root, sizes[i]);
    }
    return cost > 0 && cost < 1e300 ? cost : 0;
}

/* "MWG=64 NWG=32" */
static blasd_status split_pairs(const char *text, json_t *values, struct error *err)
{
    char name[64], value[64];
    int length = 0;

    while (sscanf(text, " %63[A-Za-z0-9_] = %63[!-~]%n", name, value, &length) == 2) {
        if (json_object_get(values, name))
            return FAIL(err, BLASD_INVALID_ARGUMENT, "%s is given twice", name);
        json_object_set_new(values, name, json_string(value));
        text += length;
    }
    while (isspace((unsigned char)*text))
        text++;
    if (*text)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "expected NAME=value at \"%.32s\"", text);
    return BLASD_OK;
}

/* The winner that the file names, or before CLBlast 1.3 its fastest result. */
static blasd_status read_winner(const json_t *root, json_t *values, char place[PLACE_SIZE],
                                struct error *err)
{
    json_t *best = json_object_get(root, "best_parameters");

    snprintf(place, PLACE_SIZE, "%s", best ? "best_parameters" : "the fastest result");
    if (json_is_string(best) && split_pairs(json_string_value(best), values, err))
        return err->status;
    json_object_update(values, best ? best : json_object_get(fastest_result(root), "parameters"));
    if (json_object_size(values) == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "no parameters are given");
    return BLASD_OK;
}

/* Removes a value that describes the run rather than tunes it. *out stays if there is none. */
static blasd_status take(json_t *values, const char *name, int64_t *out, struct error *err)
{
    const json_t *value = json_object_get(values, name);

    if (value && whole_number(value, out, err))
        return error_prefix(err, "%s", name);
    json_object_del(values, name);
    return BLASD_OK;
}

/*
 * Copies CLBlast's values to our parameters. An extra name is a parameter that we lack, and is only
 * noted. But if a name is missing too, the extra one is taken for a misspelling.
 */
static blasd_status translate(struct param_file *file, struct set *set,
                              const struct counterpart *counterpart, json_t *values,
                              struct error *err)
{
    const char *missing = NULL, *name;
    json_t *value;

    for (int i = 0; (name = counterpart->names[i].theirs); i++) {
        const char *ours = counterpart->names[i].ours;

        value = json_object_get(values, name);
        if (!value)
            missing = name;
        else if (set_value(set, ours ? ours : name, value, err))
            return ours ? error_prefix(err, "%s", name) : err->status;
        json_object_del(values, name);
    }
    json_object_foreach(values, name, value) {
        if (missing)
            return FAIL(err, BLASD_INVALID_ARGUMENT, "unknown parameter \"%.64s\", and no %s", name,
                        missing);
        file_leave_out(file, "%s has no counterpart in blasd's %s kernel", name,
                       families[set->family]->name);
    }
    if (!set->given)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s is missing", missing);
    return BLASD_OK;
}

static blasd_status add_xgemm(struct param_file *file, struct set tile, struct error *err)
{
    struct set core = tile;

    /* The tile was sized for one buffer, and may not fit local memory twice. */
    if (set_number(&tile, "BUFFERS", 1, err) || file_add_set(file, &tile, err))
        return err->status;
    /* Its values mean something only if the core that takes them is the one in use. */
    core.family = FAMILY_GEMM;
    core.given = 0;
    if (set_number(&core, "CORE", CORE_TILED, err))
        return err->status;
    return file_add_set(file, &core, err);
}

static blasd_status add_winner(struct param_file *file, struct set *set,
                               const struct counterpart *counterpart, int64_t precision,
                               json_t *values, struct error *err)
{
    int64_t stated = precision, variant = 0, depth = 1;

    if (take(values, "PRECISION", &stated, err) || take(values, "GEMMK", &variant, err) ||
        take(values, "KREG", &depth, err))
        return err->status;
    if (stated != precision)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "PRECISION=%lld differs from the file's, %lld",
                    (long long)stated, (long long)precision);
    if (variant != 0 || depth != 1) {
        file_leave_out(file, "GEMMK=%lld KREG=%lld: blasd's tiled core is GEMMK=0 KREG=1 only",
                       (long long)variant, (long long)depth);
        return BLASD_OK;
    }
    if (translate(file, set, counterpart, values, err))
        return err->status;
    return set->family == FAMILY_GEMM_TILED ? add_xgemm(file, *set, err)
                                            : file_add_set(file, set, err);
}

static blasd_status read_device(struct set *set, const json_t *root, struct error *err)
{
    const json_t *name = json_object_get(root, "device");
    const char *model = json_string_value(json_object_get(root, "clblast_device_architecture"));

    model = adreno_model(model ? model : "");
    if (*model && set_trait(set, TRAIT_ARCHITECTURE, model, err))
        return err->status;
    /* The raw name comes first: it is what our own query of the device gives. */
    name = name ? name : json_object_get(root, "clblast_device_name");
    return set_trait(set, TRAIT_NAME, json_string_value(name), err);
}

blasd_status clblast_read(struct param_file *file, json_t *root, struct error *err)
{
    const char *tuner = json_string_value(json_object_get(root, "kernel_family"));
    const struct counterpart *counterpart = tuner ? find_counterpart(tuner) : NULL;
    struct set set = { .sizes = SIZES_ALL, .cost = cost_of(root) };
    blasd_status status = BLASD_OK;
    int64_t precision = 0;
    json_t *values;

    if (!tuner)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "\"kernel_family\" must be text");
    if (!counterpart) {
        file_leave_out(file, "CLBlast's %s has no counterpart in blasd", tuner);
        return BLASD_OK;
    }
    if (whole_number(json_object_get(root, "precision"), &precision, err))
        return error_prefix(err, "precision");
    if (precision == precision_codes[PREC_H] &&
        !precision_in(PREC_H, families[counterpart->family]->precisions)) {
        file_leave_out(file, "in half precision, blasd uses single precision's values for this");
        return BLASD_OK;
    }
    for (int p = 0; p < PREC_COUNT; p++)
        set.precisions |= (unsigned)(precision == precision_codes[p]) << p;
    if (!set.precisions)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "precision %lld is not 16, 32, 64, 3232 or 6464",
                    (long long)precision);
    if (read_device(&set, root, err))
        return err->status;

    set.family = counterpart->family;
    values = json_object();
    if (read_winner(root, values, set.place, err) ||
        add_winner(file, &set, counterpart, precision, values, err))
        status = error_prefix(err, "%s", set.place);
    json_decref(values);
    return status;
}
