#include "client/bench/options.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "client/bench/library.h"
#include "client/ctl/command.h"
#include "protocol/routines/sample.h"
#include "protocol/wire/reload.h"

enum { MAX_STEPS = 1000, MAX_QUEUE = 1000000, DEFAULT_BAND = 32 };

/* Beside these, each argument of the routine table is an option. */
enum { OPTION_ARGUMENT = 256, OPTION_OFFSET = OPTION_ARGUMENT + P_COUNT };

const char *const memory_names[MEMORY_COUNT] = { "ordinary", "shared", "device" };

const char bench_help[] =
    "usage: blasctl bench ROUTINE [OPTION...]\n"
    "Times a routine, such as gemm or zgetrf, beside the other libraries that are present,\n"
    "and checks every result.\n"
    "\n"
    "The call; the first value is the default:\n"
    "  --precision d|s|c|z|h      --memory ordinary|shared|device\n"
    "  --n N                      default by level: 16777216, 4096, 1024\n"
    "  --m N, --k N               default: n; for LAPACK's k, the lesser of m and n\n"
    "  --nrhs N                   default: 1\n"
    "  --kl N, --ku N             default: 32, as for the k of a band\n"
    "  --layout col|row           --side left|right         --uplo upper|lower\n"
    "  --trans, --transa, --transb n|t|c                    --diag nonunit|unit\n"
    "  --alpha, --beta RE[,IM]    --cosine X, --sine X      --param FLAG,H11,H21,H12,H22\n"
    "  --jobz, --jobu, --jobvt v|n|s|o                      all vectors, none, thin, or over A\n"
    "  --range all|value|index    --vl X (0), --vu X (1e30) --il N (1), --iu N (n)\n"
    "  --itype 1|2|3              --rcond X (-1)            --ldu, --ldvt, --ldz N\n"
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
    "  --peers LIST|none          of cublas, cusolver, nvblas, clblast and host; default: those\n"
    "                             present\n"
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

/* The options that give an operand's offset. */
static const char *const offset_names[P_COUNT] = {
    [P_A] = "offa", [P_B] = "offb", [P_C] = "offc", [P_X] = "offx", [P_Y] = "offy", [P_Z] = "offz",
};

/* The kinds of argument that have an option of their own name. */
enum { KINDS_OPTION = KINDS_INTEGER | KIND_SCALAR | KIND_ROTATION };

const char *choice_name(enum param param, int64_t value)
{
    return param_specs[param].words[value - param_specs[param].rule.min];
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
    const char *name = param_name(p);
    double parts[2] = { 0, 0 };

    if (param_is(p, KIND_CHOICE)) {
        call_set_integer(call, p,
                         param_specs[p].rule.min +
                             read_word(name, optarg, param_specs[p].words, MAX_CHOICES));
    } else if (param_is(p, KIND_INCREMENT)) {
        call_set_integer(call, p, read_number(name, -MAX_SIZE, MAX_SIZE));
        if (call_integer(call, p) == 0)
            usage_error("--%s must not be 0", name);
    } else if (param_is(p, KINDS_INTEGER)) {
        call_set_integer(call, p, read_number(name, p == P_M || p == P_N, MAX_SIZE));
    } else if (param_is(p, KIND_ROTATION)) {
        read_reals(name, call->rotation, COUNT(call->rotation), COUNT(call->rotation));
    } else {
        read_reals(name, parts, 1, 2);
        call_set_scalar(call, p, (struct scalar){ parts[0], parts[1] });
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
            o->given_offsets[option] = read_number(offset_names[option], 0, MAX_SIZE);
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
    for (int p = 0; p < P_COUNT; p++) {
        if (param_is(p, KINDS_OPTION))
            *next++ =
                (struct option){ param_name(p), required_argument, NULL, OPTION_ARGUMENT + p };
        else if (offset_names[p])
            *next++ =
                (struct option){ offset_names[p], required_argument, NULL, OPTION_OFFSET + p };
    }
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
    return routine_position(r, p) || (p == P_ALPHA && routine_position(r, P_ALPHAS)) ||
           (p == P_BETA && routine_position(r, P_BETAS));
}

static void check_options_apply(const struct bench_options *o)
{
    const struct routine *r = &routines[o->call.op];

    for (enum param p = 0; p < P_COUNT; p++)
        if (o->given[p] && !takes_option(r, p))
            usage_error("%s takes no --%s", r->name, param_name(p));
    if (r->flags & LISTED && o->given[P_ALPHA] && scalar_is(o->call.alpha, 0))
        usage_error("with --alpha 0 the inputs are unused, so there is nothing to time");
    if (r->flags & LAPACK && o->queue > 1)
        usage_error("%s needs fresh operands for each call, so it takes no --queue", r->name);
    if (!routine_position(r, P_N) && (o->steps > 1 || o->step || o->plot))
        usage_error("%s has no n to sweep or to plot against", r->name);
    for (enum param p = 0; p < P_COUNT; p++)
        if (param_is(p, KIND_SCALAR) && call_scalar(&o->call, p).im != 0 &&
            !routine_scalar_is_complex(r, o->call.precision, p))
            usage_error("--%s must be real here", param_name(p));
    for (enum param p = 0; p < P_COUNT; p++)
        if (o->given_offsets[p] && !routine_position(r, p))
            usage_error("%s takes no --%s", r->name, offset_names[p]);
}

static void check_call(const struct call *call)
{
    struct error err;

    if (call_check(call, &err))
        usage_error("%s", err.text);
    for (int i = 0; i < routine_operand_count(&routines[call->op]); i++)
        if (call_operand_shape(call, i).access && !call_footprint(call, i).access)
            usage_error("with these arguments %s is unused, so there is nothing to time",
                        routine_param_name(&routines[call->op], call_operand(call, i)->param));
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
    for (int i = 0; i < MAX_OPERANDS; i++)
        options->offsets[i] = options->given_offsets[call_operand(&options->call, i)->param];
    for (int64_t step = 0; step < options->steps; step++) {
        const struct call call = bench_options_call(options, step);

        check_call(&call);
    }
}

/* The defaults that are the same for all routines. The image is an early layer of ResNet. */
static const struct call usual = {
    .layout = BLASD_COL_MAJOR,
    .side = BLASD_LEFT,
    .uplo = BLASD_UPPER,
    .trans = BLASD_NO_TRANS,
    .transa = BLASD_NO_TRANS,
    .transb = BLASD_NO_TRANS,
    .diag = BLASD_NON_UNIT,
    .mode = BLASD_CROSS_CORRELATION,
    .jobz = BLASD_VECTORS,
    .jobu = BLASD_VECTORS,
    .jobvt = BLASD_VECTORS,
    .range = BLASD_ALL_VALUES,
    .itype = 1,
    .il = 1,
    .channels = 64,
    .height = 56,
    .width = 56,
    .kernel_h = 3,
    .kernel_w = 3,
    .pad_h = 1,
    .pad_w = 1,
    .stride_h = 1,
    .stride_w = 1,
    .dilation_h = 1,
    .dilation_w = 1,
    .kernel_count = 64,
    .nrhs = 1,
    .alpha.re = 1,
    .cos.re = 0.8,
    .sin.re = 0.6,
    .vu.re = 1e30,
    .rcond.re = -1,
    .rotation = { -1, 0.8, -0.6, 0.6, 0.8 },
};

static int64_t usual_n(const struct routine *r)
{
    if (r->flags & BATCHED)
        return routine_is_one_loop(r) ? 1024 : 32;
    return routine_is_one_loop(r) ? 1 << 24 : routine_is_compute_bound(r) ? 1024 : 4096;
}

/* Sizes come before strides in every routine, and n is already set. */
static int64_t usual_integer(const struct call *call, enum param p)
{
    const struct routine *r = &routines[call->op];

    switch (p) {
    case P_M:
    case P_N:
    case P_IU:
        return call->n;
    case P_K:
    case P_KL:
    case P_KU:
        if (r->flags & LAPACK)
            return min64(call->m, call->n);
        return routine_has_storage(r, STORAGE_BAND) ? min64(DEFAULT_BAND, call->n - 1) : call->n;
    case P_BATCH_COUNT:
        return routine_position(r, P_HEIGHT) ? 32 : 10000;
    default:
        return param_is(p, KINDS_STRIDE) ? sample_dense_stride(call, p) : call_integer(&usual, p);
    }
}

static void set_usual(struct call *call, enum param p)
{
    if (param_is(p, KINDS_INTEGER))
        call_set_integer(call, p, usual_integer(call, p));
    else if (param_is(p, KIND_ROTATION))
        memcpy(call->rotation, usual.rotation, sizeof usual.rotation);
    else if (p == P_ALPHA && (call->op == OP_SCAL || call->op == OP_RSCAL))
        call->alpha.re = -1; /* 1 would do nothing */
    else
        call_set_scalar(call, p, call_scalar(&usual, p));
}

struct call bench_options_call(const struct bench_options *options, int64_t step)
{
    const struct routine *r = &routines[options->call.op];
    struct call call = options->call;

    if (!options->given[P_N])
        call.n = usual_n(r);
    call.n += step * (options->step ? options->step : call.n);
    for (const enum param *p = r->params; *p; p++)
        if (!options->given[*p] && param_is(*p, KINDS_OPTION))
            set_usual(&call, *p);
    return call;
}
