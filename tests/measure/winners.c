/* The shortlists, and how winners rank among the built-in values and users' files. */
#include "daemon/params/winners.h"

#include <string.h>

#include "daemon/params/gemm_families.h"
#include "daemon/params/known_cards.h"
#include "daemon/params/stack.h"
#include "daemon/util/embedded.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

static const struct cell chooser = { FAMILY_GEMM, PREC_S, SIZE_LARGE };
static const struct cell tiled = { FAMILY_GEMM_TILED, PREC_S, SIZE_LARGE };
static const struct cell mma = { FAMILY_GEMM_MMA, PREC_S, SIZE_LARGE };

static struct error err;

static struct device_info card_named(const char *name)
{
    struct device_info device = hopper;

    snprintf(device.name, sizeof device.name, "%s", name);
    return device;
}

static struct device_info a100(void)
{
    struct device_info device = ampere;

    snprintf(device.architecture, sizeof device.architecture, "SM8.0");
    device.nvidia_sm = 80;
    device.local_bytes = 163 * KIB;
    return device;
}

static struct params built_in(const struct device_info *device)
{
    struct params params;

    assert_int_equal(params_built_in(device, &params, &err), BLASD_OK);
    return params;
}

static struct shortlist shortlist_of(const struct device_info *device, struct cell cell)
{
    const struct params params = built_in(device);
    struct shortlist list;

    assert_int_equal(shortlist_for(device, &params, cell, &list, &err), BLASD_OK);
    return list;
}

static void only_known_cards_start_with_singles_on_tensor_cores(void **state)
{
    static const struct {
        const char *name;
        bool known;
    } cards[] = {
        { "NVIDIA H100 NVL", true }, { "NVIDIA H200", true },    { "NVIDIA GH200 480GB", true },
        { "NVIDIA H20", false },     { "NVIDIA H20-3e", false }, { "NVIDIA H800", false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cards); i++) {
        const struct device_info device = card_named(cards[i].name);
        const struct params params = built_in(&device);

        assert_int_equal(is_measurable(&device), !cards[i].known);
        for (enum precision p = PREC_S; p <= PREC_Z; p++)
            for (int size = 0; size < SIZE_CLASS_COUNT; size++)
                assert_int_equal(params.tuning[FAMILY_GEMM][p][size].value[GEMM_CORE],
                                 cards[i].known || precision_is_double(p) ? CORE_MMA : CORE_TILED);
    }
    assert_false(is_measurable(&processor));
}

/* A set that broke a rule on every device would be left out in silence. */
static void every_set_is_a_candidate(void **state)
{
    const struct device_info device = a100();
    const struct params params = built_in(&device);
    const struct embedded_file *e = embedded_file(SHORTLIST_FILE);
    struct param_file file;

    (void)state;
    assert_int_equal(file_parse(&file, e->path, e->text, strlen(e->text), &err), BLASD_OK);
    for (const struct set *set = file.sets; set < file.sets + file.set_count; set++) {
        for (int c = 0; c < CELL_COUNT; c++) {
            const struct cell cell = cell_at(c);
            struct core_choice choice = { cell.family, AT(params.tuning, cell) };
            struct shortlist list;

            if (!set_covers(set, cell) || !cell_exists(cell, &device))
                continue;
            for (int i = 0; i < MAX_PARAMETERS; i++)
                if (set->given >> i & 1)
                    choice.tuning.value[i] = set->tuning.value[i];
            list = shortlist_of(&device, cell);
            assert_true(shortlist_has(&list, &choice));
        }
    }
    file_release(&file);
}

/* Only on SM9.0 has the driver been seen to grant more than the 48 KiB that it reports. */
static void other_cards_can_use_their_tensor_cores_with_less_local_memory(void **state)
{
    struct device_info device = ampere;
    const struct params params = built_in(&device);

    (void)state;
    device.local_bytes = 47 * KIB; /* the driver may take some for itself */
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        const struct family *family = families[cell.family];

        if (!cell_exists(cell, &device) || !family->check)
            continue;
        if (cell.family == FAMILY_GEMM_MMA) {
            const struct shortlist list = shortlist_of(&device, cell);

            assert_int_equal(list.at[list.count - 1].core, FAMILY_GEMM_MMA);
        } else if (family->check(&AT(params.tuning, cell), cell.precision, &device, &err)) {
            fail_msg("%s %s: %s", family->name, precision_name(cell.precision), err.text);
        }
    }
}

static void a_small_gpu_has_a_choice_within_its_limits(void **state)
{
    const struct device_info device = { .name = "Some GPU",
                                        .type = "gpu",
                                        .has_double = true,
                                        .max_group_size = 256,
                                        .max_group_dim = { 256, 256 },
                                        .local_bytes = 32 * KIB };

    (void)state;
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        struct shortlist list;

        if (cell.family != FAMILY_GEMM || !cell_exists(cell, &device))
            continue;
        list = shortlist_of(&device, cell);
        assert_true(list.count >= 2);
        for (int i = 0; i < list.count; i++) {
            assert_int_equal(list.at[i].core, FAMILY_GEMM_TILED);
            assert_int_equal(families[FAMILY_GEMM_TILED]->check(&list.at[i].tuning, cell.precision,
                                                                &device, &err),
                             BLASD_OK);
        }
    }
}

/* On a card whose built-in core is gemm_tiled, gemm_mma has won with 7 stages. */
static struct params under_file_on(const struct device_info device, const char *sets)
{
    const struct params params = built_in(&device);
    struct winners winners = { 0 };
    struct core_choice *winner = &winners.at[PREC_S][SIZE_LARGE];
    static struct lookup lookup;
    struct param_file file;
    char text[512];

    *winner = (struct core_choice){ FAMILY_GEMM_MMA, AT(params.tuning, mma) };
    winner->tuning.value[MMA_STAGES] = 7;
    snprintf(text, sizeof text, "{\"blasd\": 1, \"sets\": [%s]}", sets);
    assert_int_equal(file_parse(&file, "file", text, strlen(text), &err), BLASD_OK);
    file.layer = 1;
    assert_int_equal(lookup_start(&lookup, &device, &err), BLASD_OK);
    lookup_add(&lookup, &file);
    lookup_add_winners(&lookup, &winners);
    file_release(&file);
    return lookup.params;
}

static struct params under_file(const char *sets)
{
    return under_file_on(card_named("NVIDIA H20"), sets);
}

#define SET(kernel, name, value)                                                                   \
    "{\"kernel\": \"" kernel "\", \"values\": {\"" name "\": " value "}}"

static void files_win(void **state)
{
    struct params params = under_file(SET("map", "WGS", "4"));

    (void)state;
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_MMA);
    assert_int_equal(AT(params.tuning, mma).value[MMA_STAGES], 7);

    params = under_file(SET("gemm", "CORE", "\"tiled\""));
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_TILED);

    params = under_file(SET("gemm_tiled", "KWI", "1"));
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_TILED);
    assert_int_equal(AT(params.tuning, tiled).value[TILED_KWI], 1);

    params = under_file(SET("gemm_mma", "DEPTH", "16"));
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_MMA);
    assert_int_equal(AT(params.tuning, mma).value[MMA_DEPTH], 16);
    assert_int_not_equal(AT(params.tuning, mma).value[MMA_STAGES], 7);
}

static void a_winner_does_not_put_a_files_untried_values_in_force(void **state)
{
    struct params params = under_file_on(a100(), SET("map", "WGS", "4"));

    (void)state;
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_MMA);
    params = under_file_on(a100(), SET("gemm_mma", "STAGES", "4"));
    assert_int_equal(AT(params.tuning, chooser).value[GEMM_CORE], CORE_TILED);
}

static void winners_are_read_back_whole_or_not_at_all(void **state)
{
    const struct device_info device = a100();
    struct winners winners = { 0 }, read = { 0 };
    json_t *sets;

    (void)state;
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);

        if (cell.family == FAMILY_GEMM && shortlist_exists(&device, cell)) {
            const struct shortlist list = shortlist_of(&device, cell);

            assert_false(winners_are_complete(&winners, &device));
            winners.at[cell.precision][cell.size] = list.at[c % list.count];
        }
    }
    assert_true(winners_are_complete(&winners, &device));
    sets = winners_to_sets(&winners);
    assert_int_equal(winners_add_sets(&read, &device, sets, &err), BLASD_OK);
    assert_false(winners_differ(&read, &winners));

    read = (struct winners){ 0 };
    json_array_append_new(sets, json_loads(SET("gemm_tiled", "MWG", "64"), 0, NULL));
    assert_int_equal(winners_add_sets(&read, &device, sets, &err), BLASD_INVALID_ARGUMENT);
    assert_int_equal(winners_add_sets(&read, &device, NULL, &err), BLASD_INVALID_ARGUMENT);
    assert_false(winners_have(&read, chooser));
    json_decref(sets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_known_cards_start_with_singles_on_tensor_cores),
        cmocka_unit_test(every_set_is_a_candidate),
        cmocka_unit_test(other_cards_can_use_their_tensor_cores_with_less_local_memory),
        cmocka_unit_test(a_small_gpu_has_a_choice_within_its_limits),
        cmocka_unit_test(files_win),
        cmocka_unit_test(a_winner_does_not_put_a_files_untried_values_in_force),
        cmocka_unit_test(winners_are_read_back_whole_or_not_at_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
