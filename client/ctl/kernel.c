/* `blasctl kernel`: prints a kernel's source, build options and build log. */
#include <string.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/util/text.h"
#include "protocol/wire/json.h"

/* All but the source is in comments, so that the whole can go to a compiler. */
static void print_listing(const json_t *listing)
{
    const char *log = text_in(listing, "log");

    print_line(stdout, "// %s on %s", text_in(listing, "kernel"), text_in(listing, "device"));
    print_line(stdout, "// options: %s", text_in(listing, "options"));
    fputs(text_in(listing, "source"), stdout);
    printf("// build log:%s\n", log[strspn(log, " \n")] ? "" : " empty");
    while (*(log += strspn(log, "\n"))) {
        const int length = (int)strcspn(log, "\n");

        print_line(stdout, "// %.*s", length, log);
        log += length;
    }
}

static json_t *read_values(int argc, char **argv)
{
    json_t *values = json_object();

    for (int i = optind; i < argc; i++) {
        char *equals = strchr(argv[i], '=');

        if (!equals)
            usage_error("expected NAME=VALUE, not \"%s\"", argv[i]);
        *equals = '\0';
        json_object_set_new_nocheck(values, argv[i], json_text(equals + 1));
    }
    return values;
}

static int show_kernel(int argc, char **argv)
{
    static const struct option known[] = {
        { "device", required_argument, NULL, 'd' },    { "json", no_argument, NULL, 'j' },
        { "precision", required_argument, NULL, 'p' }, { "preprocess", no_argument, NULL, 'P' },
        { "size", required_argument, NULL, 's' },      { 0 },
    };
    json_t *request = json_pack("{s:s, s:s}", "precision", "s", "size", "large"), *listing;
    bool json = false, built;
    struct error err;
    int option;

    while ((option = next_option(argc, argv, known)) != -1) {
        json |= option == 'j';
        if (option == 'P')
            json_object_set_new(request, "preprocess", json_true());
        else if (option == 'd')
            json_object_set_new(request, "device", number_or_text(optarg));
        else if (option != 'j')
            json_object_set_new(request, option == 'p' ? "precision" : "size", json_text(optarg));
    }
    if (optind == argc)
        usage_error("a kernel's name is needed; `blasctl params` lists them");
    json_object_set_new(request, "kernel", json_text(argv[optind++]));
    json_object_set_new(request, "values", read_values(argc, argv));
    listing = control_request("kernel", request, &err);
    json_decref(request);
    if (!listing)
        return complain("%s", err.text);
    (json ? print_json : print_listing)(listing);
    built = json_is_true(json_object_get(listing, "built"));
    json_decref(listing);
    return built ? EXIT_SUCCESS : complain("the kernel does not build");
}

const struct command kernel_command = {
    .name = "kernel",
    .summary = "print a kernel's source as it is built, with its options and build log",
    .help = "usage: blasctl kernel NAME [PARAMETER=VALUE...] [OPTION...]\n"
            "\n"
            "Builds a kernel with the values in force, and prints what the driver was given and\n"
            "what it said. `blasctl params` lists the names; gemm stands for the core in use.\n"
            "PARAMETER=VALUE replaces a value, or sets a variant such as B_BY_DEPTH.\n"
            "\n"
            "  --preprocess                through the kernel preprocessor, as with PREPROCESS=1\n"
            "  --precision LETTER          default: s\n"
            "  --size small|medium|large   default: large\n"
            "  --device INDEX              default: the preferred one\n"
            "  --json\n",
    .run = show_kernel,
};
