/* The three file formats, and which value wins. In these samples ' stands for a double quote. */
#include "daemon/params/outcome.h"
#include "protocol/util/util.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

#define OURS(sets) "{'blasd': 1, 'sets': [" sets "]}"
#define MAP(keys, values) "{" keys "'kernel': 'map', 'values': {" values "}}"
#define CLBLAST(family, keys)                                                                      \
    "{'kernel_family': '" family "', 'device': 'NVIDIA H100 80GB HBM3', " keys "}"
#define BEST(family, time, best)                                                                   \
    CLBLAST(family, "'precision': '32', 'best_time': '" time "', 'best_parameters': '" best "'")
#define SECTION "[tunedparameter]\ndevicename=NVIDIA_H100_80GB_HBM3\ndeviceidentifier=old_driver\n"
#define TILE                                                                                       \
    "KWG=32 KWI=2 MDIMA=16 MDIMC=16 NDIMB=8 NDIMC=8 NWG=64 SA=1 SB=1 STRM=0 STRN=0 VWM=4 VWN=4"

static struct stack stack;
static struct lookup lookup;
static struct error err;

static int forget(void **state)
{
    (void)state;
    stack_release(&stack);
    return 0;
}

static blasd_status parse(struct param_file *file, const char *name, const char *sample)
{
    char text[1024];
    size_t size = 0;

    for (; sample[size]; size++)
        text[size] = (char)(sample[size] == '\'' ? '"' : sample[size]);
    return file_parse(file, name, text, size, &err);
}

/* Puts the samples, terminated by NULL, in force together. They are named "0", "1" and so on. */
static void reload_all(const char *const samples[])
{
    struct stack layer = { 0 };

    for (size_t i = 0; samples[i]; i++) {
        const char name[] = { (char)('0' + stack.count + i), '\0' };
        struct param_file file;

        if (parse(&file, name, samples[i]) || stack_put(&layer, &file, &err))
            fail_msg("%s", err.text);
        file_release(&file);
    }
    assert_int_equal(stack_put_layer(&stack, &layer, &err), BLASD_OK);
    assert_int_equal(stack_lookup(&stack, &hopper, &lookup, &err), BLASD_OK);
    stack_release(&layer);
}

#define reload(...) reload_all((const char *const[]){ __VA_ARGS__, NULL })

/* The values that files give to the cell, as "NAME=value NAME=value". */
static void assert_given(struct cell cell, const char *wanted)
{
    const struct parameter *parameters = families[cell.family]->parameters;
    char text[512] = "";

    for (int i = 0; parameters[i].name; i++) {
        if (AT(lookup.origin, cell)[i].file)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s=%d", *text ? " " : "",
                     parameters[i].name, AT(lookup.params.tuning, cell).value[i]);
    }
    assert_string_equal(text, wanted);
}

static struct cell single(enum family_id family)
{
    return (struct cell){ family, PREC_S, SIZE_LARGE };
}

static void assert_noted(size_t file, const char *part)
{
    json_t *outcome =
        file_outcome(&stack.files[file], &stack, (const struct lookup *[]){ &lookup, NULL });
    char text[2048] = "";

    json_dumpb(outcome, text, sizeof text - 1, 0);
    json_decref(outcome);
    assert_contains(text, part);
}

static void files_as_people_save_them(void **state)
{
    static const char *const samples[] = {
        OURS(MAP("", "'WGS': 64, 'GROUPS': 8")),
        "\xEF\xBB\xBF\r\n{\r\n'sets':[{'values':{'GROUPS':'8','WGS':64.0},'cost':'0.5',\r\n"
        "'kernel':'map','comment':'mine'}],'blasd':'1'}\r\n",
        SECTION "localworksize=64\nglobalworksize=512",
        "[tunedparameter]\rDeviceName=NVIDIA_H100_80GB_HBM3\rDeviceIdentifier=x\r"
        "LocalWorkSize=64\rGlobalWorkSize=512\r",
        "\xEF\xBB\xBF; mine\r\n[identity]\r\nnickname=a = [b]\r\n\r\n [TunedParameter] \r\n"
        "globalworksize = '512' # eight groups\r\n\tlocalworksize =64\r\ndeviceidentifier= x\r\n"
        "devicename = NVIDIA H100 80GB HBM3\r\n[other]\r\nanything\r\n",
    };

    for (size_t i = 0; i < COUNT(samples); i++) {
        reload(samples[i]);
        assert_given(single(FAMILY_MAP), "WGS=64 GROUPS=8");
        forget(state);
    }
}

static void mistakes_are_named_with_their_place(void **state)
{
    static const char *const cases[][2] = {
        { " \n", "the file is empty" },
        { "{'blasd': 1,\n'sets': [,]}", "line 2, column 10: " },
        { "{'sets': []}", "it has neither" },
        { "[{'blasd': 1}]", "line 1: expected a JSON object" },
        { "{'blasd': 2, 'sets': []}", "format version 2 is unknown" },
        { OURS(MAP("", "'WGS': 1, 'WGS': 2")), "line 1, column " },
        { OURS(MAP("", "'WGS': 0")), "sets[0]: map: WGS=0 must be from 1 to" },
        { OURS(MAP("", "'VW': 3")), "VW=3 must be a power of two" },
        { OURS(MAP("", "'WGS': 1.5")), "WGS: expected a whole number" },
        { OURS(MAP("", "'WGS': '64x'")), "not \"64x\"" },
        { OURS(MAP("", "'WGS': 4294967360")), "must be from 1 to" },
        { OURS(MAP("", "")), "at least one parameter" },
        { OURS(MAP("'sizes': 'small', ", "'WGS': 1")), "unknown key \"sizes\"" },
        { OURS(MAP("'precision': 'q', ", "'WGS': 1")), "unknown precision \"q\"" },
        { OURS(MAP("'device': {'nmae': 'x'}, ", "'WGS': 1")), "device: unknown key \"nmae\"" },
        { OURS("{'kernel': 'axpy'}"), "unknown kernel \"axpy\"" },
        { OURS("{'kernel': 'gemm', 'values': {'CORE': 'fast'}}"), "CORE: unknown word" },
        { BEST("xaxpy", "1", "VW=1 WSG=64 WPT=1"), "unknown parameter \"WSG\", and no WGS" },
        { BEST("xaxpy", "1", "VW=1 WGS=0 WPT=1"), "best_parameters: WGS=0 must be" },
        { BEST("xaxpy", "1", "VW=1 WGS"), "expected NAME=value" },
        { BEST("xaxpy", "1", "PRECISION=64 WGS=1"), "PRECISION=64 differs" },
        { CLBLAST("xaxpy", "'precision': '32', 'results': []"), "no parameters are given" },
        { CLBLAST("xaxpy", "'results': []"), "precision: expected a whole number" },
        { SECTION "localworksize=64\n", "line 1: the section lacks globalworksize" },
        { SECTION "localsize=64\n", "line 4: unknown key \"localsize\"" },
        { SECTION "localworksize=0\n", "line 4: localworksize: must be at least 1" },
        { SECTION "localworksize=64\nglobalworksize=100\n", "localworksize=64 must divide" },
        { SECTION "localworksize=1\nglobalworksize=1\n" SECTION "localworksize=1\nglobalworksize=1",
          "line 6: the section at line 1 has the same deviceidentifier" },
    };
    struct param_file file;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_not_equal(parse(&file, "sample", cases[i][0]), BLASD_OK);
        assert_contains(err.text, "sample: ");
        assert_contains(err.text, cases[i][1]);
    }
}

static void lookup_falls_back_from_the_device_to_its_type(void **state)
{
    static const char *const order[] = {
        OURS(MAP("'device': {'name': 'nvidia h100 80gb hbm3'}, ", "'WGS': 1")),
        OURS(MAP("'device': {'architecture': 'SM9.0'}, ", "'WGS': 2")),
        OURS(MAP("'device': {'vendor': 'NVIDIA'}, ", "'WGS': 3")),
        OURS(MAP("'device': {'type': 'gpu'}, ", "'WGS': 4")),
        OURS(MAP("'precision': 's', ", "'WGS': 5")),
        OURS(MAP("'size': 'large', ", "'WGS': 6")),
        OURS(MAP("", "'WGS': 7")),
        OURS(MAP("'device': {'vendor': 'NVIDIA', 'architecture': 'SM8.0'}, ", "'WGS': 8")),
        NULL,
    };

    for (int first = 0; first < 7; first++) {
        char wanted[16];

        forget(state);
        reload_all(order + first);
        snprintf(wanted, sizeof wanted, "WGS=%d", first + 1);
        assert_given(single(FAMILY_MAP), wanted);
    }
    assert_noted(1, "SM8.0");
    assert_noted(1, hopper.name);
}

static void a_later_reload_overrides_only_what_it_gives(void **state)
{
    (void)state;
    reload(OURS(MAP("'device': {'architecture': 'SM9.0'}, ", "'WGS': 32, 'WPT': 3")));
    reload(OURS(MAP("'size': 'large', ", "'WGS': 64")));
    assert_given(single(FAMILY_MAP), "WGS=64 WPT=3");
    assert_given((struct cell){ FAMILY_MAP, PREC_Z, SIZE_SMALL }, "WGS=32 WPT=3");
}

/* With the other values of the H100's own set, this one would break a rule. */
static void a_partial_set_is_completed_as_in_version_1(void **state)
{
    const struct cell given = { FAMILY_GEMM_TILED, PREC_D, SIZE_LARGE };
    const struct cell other = { FAMILY_GEMM_TILED, PREC_D, SIZE_MEDIUM };
    const struct tuning version_1 = { { 32, 64, 8, 16, 8, 16, 16, 2, 2, 2, 1, 1, 1, 1, 1, 0 } };

    (void)state;
    reload(OURS("{'kernel': 'gemm_tiled', 'size': 'large', 'values': {'MWG': 32}}"));
    assert_memory_equal(&AT(lookup.params.tuning, given), &version_1, sizeof version_1);
    assert_true(cell_differs(other, &lookup.params, &lookup.base));
}

static void each_clblast_family_has_its_kernel(void **state)
{
    static const struct {
        const char *sample;
        enum family_id family;
        const char *given, *note;
    } cases[] = {
        { BEST("xgemm_1", "1", "MWG=128 " TILE), FAMILY_GEMM, "CORE=0", "" },
        { BEST("xgemm_2", "1", "GEMMK=0 KREG=1 MWG=128 " TILE), FAMILY_GEMM_TILED,
          "MWG=128 NWG=64 KWG=32 MDIMC=16 NDIMC=8 MDIMA=16 NDIMB=8 KWI=2 VWM=4 VWN=4 STRM=0 STRN=0 "
          "SA=1 SB=1 BUFFERS=1",
          "" },
        { BEST("xgemm_11", "1", "GEMMK=1 KREG=2 MWG=128 " TILE), FAMILY_GEMM, "", "GEMMK=1" },
        { BEST("xaxpy", "1", "VW=2 WGS=64 WPT=4"), FAMILY_MAP, "WGS=64 WPT=4 VW=2", "" },
        { BEST("xdot", "1", "VW=1 WGS1=64 WGS2=32"), FAMILY_REDUCE, "WGS1=64 WGS2=32",
          "VW has no" },
        { BEST("xgemv", "1", "WGS1=64 WPT1=2"), FAMILY_GEMV, "WGS1=64 WPT1=2", "" },
        { BEST("xgemv_fast", "1", "VW2=2 WGS2=32 WPT2=4"), FAMILY_GEMV, "WGS1=32 WPT1=4", "VW2" },
        { BEST("xgemv_3", "1", "VW3=2 WGS3=16 WPT3=8"), FAMILY_GEMV, "WGS3=16", "WPT3 has no" },
        { BEST("xger", "1", "WGS1=8 WGS2=4 WPT=2"), FAMILY_GER, "WGS1=8 WGS2=4 WPT=2", "" },
        { BEST("copy", "1", "COPY_DIMX=8 COPY_DIMY=16 COPY_VW=2 COPY_WPT=4"), FAMILY_COPY,
          "DIMX=8 DIMY=16 WPTX=2 WPTY=4", "" },
        { BEST("pad", "1", "PAD_DIMX=8 PAD_DIMY=16 PAD_WPTX=2 PAD_WPTY=4"), FAMILY_COPY,
          "DIMX=8 DIMY=16 WPTX=2 WPTY=4", "" },
        { BEST("transpose", "1", "TRA_DIM=8 TRA_PAD=0 TRA_SHUFFLE=1 TRA_WPT=4"), FAMILY_TRANSPOSE,
          "TILE=8 WPT=4 PAD=0", "TRA_SHUFFLE has no" },
        { BEST("padtranspose", "1", "PADTRA_PAD=0 PADTRA_TILE=8 PADTRA_WPT=4"), FAMILY_TRANSPOSE,
          "TILE=8 WPT=4 PAD=0", "" },
        { BEST("xgemm_direct_1", "1", "WGD=32"), FAMILY_GEMM, "", "xgemm_direct_1 has no" },
        { CLBLAST("xgemm_1", "'precision': 16"), FAMILY_GEMM_TILED, "", "half precision" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        reload(cases[i].sample);
        assert_given(single(cases[i].family), cases[i].given);
        assert_given((struct cell){ cases[i].family, PREC_D, SIZE_LARGE }, "");
        assert_noted(0, *cases[i].note ? cases[i].note : "\"applies\": true, \"notes\": []");
        forget(state);
    }
}

static void an_old_clblast_file_gives_its_fastest_result(void **state)
{
    (void)state;
    reload(CLBLAST("xgemv_1", "'precision': '6464', 'results': ["
                              "{'time': 2.5, 'parameters': {'WGS1': 32, 'WPT1': 1}},"
                              "{'time': -1, 'parameters': {'WGS1': 64, 'WPT1': 1}},"
                              "{'time': 1.5, 'parameters': {'WGS1': 128, 'WPT1': 2}},"
                              "{'time': 1.5, 'parameters': {'WGS1': 256, 'WPT1': 4}}]"));
    assert_given((struct cell){ FAMILY_GEMV, PREC_Z, SIZE_SMALL }, "WGS1=128 WPT1=2");
}

static void rivals_are_ranked_and_halves_merged(void **state)
{
    (void)state;
    reload(BEST("xdot_1", "0.30", "WGS1=32"), BEST("xdot_1", "0.20", "WGS1=64"),
           BEST("xdot_1", "0.40", "WGS1=128"), BEST("xdot_2", "0.90", "WGS2=512"));
    assert_given(single(FAMILY_REDUCE), "WGS1=64 WGS2=512");
    assert_noted(0, "outranked by the faster best_parameters of 1");
    assert_noted(2, "outranked by the faster best_parameters of 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(files_as_people_save_them, forget),
        cmocka_unit_test_teardown(mistakes_are_named_with_their_place, forget),
        cmocka_unit_test_teardown(lookup_falls_back_from_the_device_to_its_type, forget),
        cmocka_unit_test_teardown(a_later_reload_overrides_only_what_it_gives, forget),
        cmocka_unit_test_teardown(a_partial_set_is_completed_as_in_version_1, forget),
        cmocka_unit_test_teardown(each_clblast_family_has_its_kernel, forget),
        cmocka_unit_test_teardown(an_old_clblast_file_gives_its_fastest_result, forget),
        cmocka_unit_test_teardown(rivals_are_ranked_and_halves_merged, forget),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
