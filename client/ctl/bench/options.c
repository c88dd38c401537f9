#include "client/ctl/bench/options.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "client/ctl/bench/library.h"
#include "client/ctl/command.h"
#include "protocol/reload.h"

enum { MAX_STEPS = 1000, MAX_QUEUE = 1000000, DEFAULT_BAND = 32 };

/* Beside these, each argument of the routine table is an option. */
enum { OPTION_ARGUMENT = 256, OPTION_OFFSET = OPTION_ARGUMENT + P_COUNT };

const char *const memory_names[MEMORY_COUNT] = { "ordinary", "shared", "device" };

const char bench_help[] =
    "usage: blasctl bench ROUTINE [OPTION...]\n"
    "Times a routine, such as gemm or ztrsm, beside the other BLAS libraries that are present,\n"
    "and checks every result.\n"
    "\n"
    "The call; the first value is the default:\n"
    "  --precision d|s|c|z|h      --memory ordinary|shared|device\n"
    "  --n N                      default by level: 16777216, 4096, 1024\n"
    "  --m N, --k N               default: n\n"
    "  --kl N, --ku N             default: 32, as for the k of a band\n"
    "  --layout col|row           --side left|right         --uplo upper|lower\n"
    "  --trans, --transa, --transb n|t|c                    --diag nonunit|unit\n"
    "  --alpha, --beta RE[,IM]    --cosine X, --sine X      --param FLAG,H11,H21,H12,H22\n"
    "  --lda, --ldb, --ldc N      --incx, --incy N          --offa, --offb, --offc, --offx, --offy "
    "N\n"
    "  --incz N, --offz N         for had\n"
    "  --batch_count N            default: 10000, with n = 32, or 1024 for axpy; 32 images\n"
    "  --stride_a, --stride_b, --stride_c N                 default: side by side\n"
    "  --mode correlation|convolution                       --channels, --kernel_count N (64)\n"
    "  --height, --width N (56)   --kernel_h, --kernel_w N (3)\n"
    "  --pad_h, --stride_h, --dilation_h N (1), and likewise with _w\n"
    "\n"
    "The run:\n"
    "  --peers LIST|none          of cublas, nvblas, clblast and host; default: those present\n"
    "  --runs N                   turns for each library (default 11)\n"
    "  --step N, --num-steps N    a sweep: n grows by the step (default: by n)\n"
    "  --queue N                  calls before each wait (default 1)\n"
    "  --private                  use a temporary daemon, with an empty program cache\n"
    "  --params FILE...           likewise, with these parameter files in force; default: those\n"
    "                             in " OVERRIDE_VARIABLE "\n"
    "  --clblast-gemm 'NAME=N ...'  parameters for CLBlast's GEMM or convgemm kernel\n"
    "\n"
    "The report:\n"
    "  --first-call               add the times of setting up and of the first call\n"
    "  --full-statistics          add the least, the most, the mean and the standard deviation\n"
    "  --csv, --json              all figures, in seconds\n"
    "  --plot FILE                also draw the speeds as an SVG\n";

/* A choice's values are consecutive numbers. */
static const struct choice {
    int64_t first, usual;
    const char *names[3];
} choices[P_MODE + 1] = {
    [P_LAYOUT] = { BLASD_ROW_MAJOR, BLASD_COL_MAJOR, { "row", "col" } },
    [P_SIDE] = { BLASD_LEFT, BLASD_LEFT, { "left", "right" } },
    [P_UPLO] = { BLASD_UPPER, BLASD_UPPER, { "upper", "lower" } },
    [P_TRANS] = { BLASD_NO_TRANS, BLASD_NO_TRANS, { "n", "t", "c" } },
    [P_TRANSA] = { BLASD_NO_TRANS, BLASD_NO_TRANS, { "n", "t", "c" } },
    [P_TRANSB] = { BLASD_NO_TRANS, BLASD_NO_TRANS, { "n", "t", "c" } },
    [P_DIAG] = { BLASD_NON_UNIT, BLASD_NON_UNIT, { "nonunit", "unit" } },
    [P_MODE] = { BLASD_CROSS_CORRELATION,
                 BLASD_CROSS_CORRELATION,
                 { "correlation", "convolution" } },
};

static const char *const offset_names[OPERAND_RESULT] = { "offa", "offb", "offc",
                                                          "offx", "offy", "offz" };

const char *choice_name(enum param param, int64_t value)
{
    return choices[param].names[value - choices[param].first];
}

static int64_t read_number(const char *option, int64_t min, int64_t max)
{
    char *end;
    const long long value = strtoll(optarg, &end, 10);

    if (end == optarg || *end || value < min || value > max)
        usage_error("--%s takes a whole number from %lld to %lld, not \"%s\"", option,
                    (long long)min, (long long)max, optarg);
    return value;
}

/* Reads from `least` to `most` numbers with commas between them. */
static void read_reals(const char *option, double values[], int least, int most)
{
    const char *text = optarg;

    for (int i = 0; i < most; i++) {
        char *end;

        values[i] = strtod(text, &end);
        if (end == text || !isfinite(values[i]))
            break;
        if (!*end && i + 1 >= least)
            return;
        if (*end != ',')
            break;
        text = end + 1;
    }
    usage_error("\"%s\" is not a value for --%s", optarg, option);
}

/* The position of `word` among the names, of which the last may be NULL. */
static int read_word(const char *option, const char *word, const char *const names[], int count)
{
    char known[128] = "";

    for (int i = 0; i < count && names[i]; i++) {
        if (strcasecmp(word, names[i]) == 0)
            return i;
        snprintf(known + strlen(known), sizeof known - strlen(known), "|%s", names[i]);
    }
    usage_error("--%s takes %s, not \"%s\"", option, known + 1, word);
}

static enum precision read_precision(void)
{
    const char *names[PREC_COUNT];

    for (enum precision p = 0; p < PREC_COUNT; p++)
        names[p] = precision_name(p);
    return read_word("precision", optarg, names, PREC_COUNT);
}

static unsigned read_peers(char *list)
{
    const char *names[LIBRARY_COUNT] = { "none" };
    unsigned peers = 0;

    for (int i = 1; i < LIBRARY_COUNT; i++)
        names[i] = libraries[i]->name;
    while (list)
        peers |= 1U << read_word("peers", strsep(&list, ","), names, LIBRARY_COUNT);
    return peers;
}

static void read_argument(enum param p, struct call *call)
{
    const char *name = param_names[p];
    double parts[2] = { 0, 0 };

    if (param_is_choice(p)) {
        call->integer[p] = choices[p].first + read_word(name, optarg, choices[p].names, 3);
    } else if (p >= P_INCX && p <= P_INCZ) {
        call->integer[p] = read_number(name, -MAX_SIZE, MAX_SIZE);
        if (call->integer[p] == 0)
            usage_error("--%s must not be 0", name);
    } else if (param_is_integer(p)) {
        call->integer[p] = read_number(name, p == P_M || p == P_N, MAX_SIZE);
    } else if (p == P_ROTATION) {
        read_reals(name, call->rotation, COUNT(call->rotation), COUNT(call->rotation));
    } else {
        read_reals(name, parts, 1, 2);
        call->scalar[p - P_ALPHA] = (struct scalar){ parts[0], parts[1] };
    }
}

static void apply(int option, struct bench_options *o)
{
    switch (option) {
    case 'p':
        o->call.precision = read_precision();
        break;
    case 'm':
        o->memory = read_word("memory", optarg, memory_names, MEMORY_COUNT);
        break;
    case 'e':
        o->peers = read_peers(optarg);
        o->peers_named = true;
        break;
    case 'r':
        o->runs = read_number("runs", 1, MAX_RUNS);
        break;
    case 's':
        o->step = read_number("step", 1, MAX_SIZE);
        break;
    case 'n':
        o->steps = read_number("num-steps", 1, MAX_STEPS);
        break;
    case 'q':
        o->queue = read_number("queue", 1, MAX_QUEUE);
        break;
    case 'P':
        o->private_daemon = true;
        break;
    case 'g':
        o->clblast_gemm = optarg;
        break;
    case 'v':
        o->plot = optarg;
        break;
    case '1':
        o->first_call = true;
        break;
    case 'f':
        o->full_statistics = true;
        break;
    case 'c':
        o->format = FORMAT_CSV;
        break;
    case 'j':
        o->format = FORMAT_JSON;
        break;
    default:
        if (option >= OPTION_OFFSET) {
            option -= OPTION_OFFSET;
            o->offsets[option] = read_number(offset_names[option], 0, MAX_SIZE);
        } else {
            read_argument(option - OPTION_ARGUMENT, &o->call);
            o->given[option - OPTION_ARGUMENT] = true;
        }
    }
}

/* The option's own argument, and those that follow up to the next option. */
static void read_files(int argc, char **argv, json_t *paths)
{
    json_array_append_new(paths, json_string_nocheck(optarg));
    for (; optind < argc && *argv[optind] != '-'; optind++)
        json_array_append_new(paths, json_string_nocheck(argv[optind]));
}

static void read_options(int argc, char **argv, struct bench_options *o)
{
    static const struct option fixed[] = {
        { "precision", required_argument, NULL, 'p' },
        { "memory", required_argument, NULL, 'm' },
        { "peers", required_argument, NULL, 'e' },
        { "runs", required_argument, NULL, 'r' },
        { "step", required_argument, NULL, 's' },
        { "num-steps", required_argument, NULL, 'n' },
        { "queue", required_argument, NULL, 'q' },
        { "private", no_argument, NULL, 'P' },
        { "params", required_argument, NULL, 'F' },
        { "clblast-gemm", required_argument, NULL, 'g' },
        { "first-call", no_argument, NULL, '1' },
        { "full-statistics", no_argument, NULL, 'f' },
        { "plot", required_argument, NULL, 'v' },
        { "csv", no_argument, NULL, 'c' },
        { "json", no_argument, NULL, 'j' },
    };
    struct option known[COUNT(fixed) + P_COUNT] = { 0 }, *next = known + COUNT(fixed);
    int option;

    memcpy(known, fixed, sizeof fixed);
    for (int p = P_LAYOUT; p < P_ALPHAS; p++)
        *next++ = (struct option){ param_names[p], required_argument, NULL, OPTION_ARGUMENT + p };
    for (int i = 0; i < OPERAND_RESULT; i++)
        *next++ = (struct option){ offset_names[i], required_argument, NULL, OPTION_OFFSET + i };
    while ((option = next_option(argc, argv, known)) != -1)
        if (option == 'F')
            read_files(argc, argv, o->params);
        else
            apply(option, o);
}

/* Takes "gemm" or "zgemm". The precision is PREC_COUNT until something has chosen it. */
static void choose_routine(const char *word, struct call *call)
{
    static const enum precision preferred[] = { PREC_D, PREC_Z, PREC_S, PREC_C, PREC_H };

    for (enum op op = 0; op < OP_COUNT; op++)
        for (size_t i = 0; i < COUNT(preferred); i++) {
            const enum precision p = preferred[i];
            char name[ROUTINE_NAME_SIZE];

            routine_name(op, p, name);
            if (precision_in(p, routines[op].precisions) &&
                (call->precision == PREC_COUNT || call->precision == p) &&
                (strcmp(word, name) == 0 || strcmp(word, routines[op].name) == 0)) {
                call->op = op;
                call->precision = p;
                return;
            }
        }
    if (call->precision == PREC_COUNT)
        usage_error("there is no routine \"%s\"", word);
    usage_error("there is no routine \"%s\" in precision %s", word,
                precision_name(call->precision));
}

/* In a listed batch, --alpha and --beta fill the lists. */
static bool takes_option(const struct routine *r, enum param p)
{
    return routine_position(r, p) ||
           ((p == P_ALPHA || p == P_BETA) && routine_position(r, p - P_ALPHA + P_ALPHAS));
}

static void check_options_apply(const struct bench_options *o)
{
    const struct routine *r = &routines[o->call.op];

    for (enum param p = P_LAYOUT; p < P_A; p++)
        if (o->given[p] && !takes_option(r, p))
            usage_error("%s takes no --%s", r->name, param_names[p]);
    if (r->flags & LISTED && o->given[P_ALPHA] && scalar_is(o->call.alpha, 0))
        usage_error("with --alpha 0 the inputs are unused, so there is nothing to time");
    if (!routine_position(r, P_N) && (o->steps > 1 || o->step || o->plot))
        usage_error("%s has no n to sweep or to plot against", r->name);
    for (enum param p = P_ALPHA; p < P_ROTATION; p++)
        if (o->call.scalar[p - P_ALPHA].im != 0 &&
            !routine_scalar_is_complex(r, o->call.precision, p))
            usage_error("--%s must be real here", param_names[p]);
    for (enum operand i = 0; i < OPERAND_RESULT; i++)
        if (o->offsets[i] && !r->operands[i].access)
            usage_error("%s takes no --%s", r->name, offset_names[i]);
}

static void check_call(const struct call *call)
{
    struct error err;

    if (call_check(call, &err))
        usage_error("%s", err.text);
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        if (routines[call->op].operands[i].access && !call_footprint(call, i).access)
            usage_error("with these arguments %s is unused, so there is nothing to time",
                        routine_param_name(&routines[call->op], P_A + i));
}

void bench_options_read(int argc, char **argv, struct bench_options *options)
{
    *options =
        (struct bench_options){ .call.precision = PREC_COUNT, .steps = 1, .runs = 11, .queue = 1 };
    options->params = json_array();
    read_options(argc, argv, options);
    if (optind == argc)
        usage_error("a routine is needed, such as gemm%s",
                    json_array_size(options->params) ? ", before --params" : "");
    if (json_array_size(options->params) == 0)
        list_overrides(options->params);
    choose_routine(argv[optind++], &options->call);
    expect_no_arguments(argc, argv);
    check_options_apply(options);
    for (int64_t step = 0; step < options->steps; step++) {
        const struct call call = bench_options_call(options, step);

        check_call(&call);
    }
}

/* Sizes come before leading dimensions in every routine, and n is already set. */
static int64_t usual_integer(const struct call *call, enum param p)
{
    /* An early layer of ResNet. */
    static const int64_t layer[P_KERNEL_COUNT + 1] = {
        [P_CHANNELS] = 64, 56, 56, 3, 3, 1, 1, 1, 1, 1, 1, 64
    };
    const bool band = routines[call->op].operands[OPERAND_A].storage == STORAGE_BAND;

    if (param_is_choice(p))
        return choices[p].usual;
    if (p >= P_CHANNELS && p <= P_KERNEL_COUNT)
        return layer[p];
    if (p == P_BATCH_COUNT)
        return call->op == OP_CONVGEMM ? 32 : 10000;
    if (p >= P_STRIDE_A)
        return saturated_product(call->integer[p - P_STRIDE_A + P_LDA],
                                 call_stored_matrix(call, p - P_STRIDE_A).cols);
    if (p >= P_INCX)
        return 1;
    if (p >= P_LDA)
        return call_least_leading_dimension(call, p - P_LDA);
    return band && p >= P_K ? min64(DEFAULT_BAND, call->n - 1) : call->n;
}

static void set_usual(struct call *call, enum param p)
{
    static const double rotation[] = { -1, 0.8, -0.6, 0.6, 0.8 };
    static const double scalars[] = { 1, 0, 0.8, 0.6 };

    if (param_is_integer(p))
        call->integer[p] = usual_integer(call, p);
    else if (p == P_ROTATION)
        memcpy(call->rotation, rotation, sizeof rotation);
    else if (p == P_ALPHA && (call->op == OP_SCAL || call->op == OP_RSCAL))
        call->alpha.re = -1; /* 1 would do nothing */
    else
        call->scalar[p - P_ALPHA].re = scalars[p - P_ALPHA];
}

struct call bench_options_call(const struct bench_options *options, int64_t step)
{
    static const int64_t size_by_level[] = { 0, 1 << 24, 4096, 1024 };
    const struct routine *r = &routines[options->call.op];
    struct call call = options->call;

    if (!options->given[P_N])
        call.n = !(r->flags & BATCHED) ? size_by_level[r->level] : r->level == 1 ? 1024 : 32;
    call.n += step * (options->step ? options->step : call.n);
    for (const enum param *p = r->params; *p; p++)
        if (!options->given[*p] && *p < P_ALPHAS)
            set_usual(&call, *p);
    return call;
}
