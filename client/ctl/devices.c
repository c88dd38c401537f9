/* `blasctl devices`: lists the daemon's devices, or the tuner's model of each. */
#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"

static void print_devices(const json_t *devices)
{
    const json_t *device;
    size_t i;

    puts("INDEX  TYPE         UNITS  MEMORY GiB  DOUBLE  NAME (DRIVER)");
    json_array_foreach(devices, i, device)
        print_line(stdout, "%5lld  %-11s  %5lld  %10.1f  %-6s  %s (%s)", int_in(device, "index"),
                   text_in(device, "type"), int_in(device, "compute_units"),
                   (double)int_in(device, "memory") / GIB,
                   json_is_true(json_object_get(device, "double")) ? "yes" : "no",
                   text_in(device, "name"), text_in(device, "driver"));
}

static void print_model(const json_t *device)
{
    const json_t *f = json_object_get(device, "figures"), *kernel;
    const json_t *peak = json_object_get(device, "operations_per_cycle");
    size_t i;

    print_line(stdout, "device %lld: %s", int_in(device, "index"), text_in(device, "name"));
    printf("  %zu of %zu figures are from a description, the rest from queries or assumed\n",
           json_array_size(json_object_get(device, "described")), json_object_size(f));
    printf("  peak operations per cycle: %.0f single, %.0f double, %.0f double on tensor cores\n",
           number_in(peak, "single"), number_in(peak, "double"), number_in(peak, "tensor"));
    if (json_is_true(json_object_get(device, "cpu")))
        return;
    printf("  %lld SMs, each with %lld threads in warps of %lld, %lld registers, %lld KiB shared\n",
           int_in(f, "sm_num"), int_in(f, "max_active_threads_per_SM"), int_in(f, "warp_size"),
           int_in(f, "max_registers_per_SM"), int_in(f, "shared_mem_size") / KIB);
    printf("  caches: %.0f KiB L1, %.0f KiB L2\n", number_in(device, "l1_bytes") / KIB,
           number_in(device, "l2_bytes") / KIB);
    puts("  KERNEL        PRECISION  ITEMS  LOCAL BYTES  REGISTERS  OCCUPANCY");
    json_array_foreach(json_object_get(device, "kernels"), i, kernel)
        printf("  %-12s  %-9s  %5lld  %11lld  %9lld  %7.0f %%\n", text_in(kernel, "kernel"),
               text_in(kernel, "precision"), int_in(kernel, "items"), int_in(kernel, "local_bytes"),
               int_in(kernel, "registers"), 100 * number_in(kernel, "occupancy"));
}

static void print_models(const json_t *devices)
{
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_model(json_array_get(devices, i));
}

static json_t *ask_for_models(char **paths, struct error *err)
{
    json_t *files, *reply = NULL;
    struct link link;

    if (control_open(&link, err))
        return NULL;
    for (files = json_array(); *paths; paths++)
        json_array_append_new(files, json_string_nocheck(*paths));
    if (!control_send_files(&link, "describe", files, err))
        reply = control_ask(&link, "model", NULL, err);
    json_decref(files);
    link_close(&link);
    return reply;
}

static int report_devices(int argc, char **argv)
{
    static const struct option known[] = {
        { "json", no_argument, NULL, 'j' },
        { "model", no_argument, NULL, 'm' },
        { 0 },
    };
    bool json = false, model = false;
    struct error err;
    json_t *reply;
    int option;

    while ((option = next_option(argc, argv, known)) != -1) {
        json |= option == 'j';
        model |= option == 'm';
    }
    if (!model)
        expect_no_arguments(argc, argv);
    reply = model ? ask_for_models(argv + optind, &err) : control_request("status", NULL, &err);
    if (!reply)
        return complain("%s", err.text);
    (json ? print_json : model ? print_models : print_devices)(json_object_get(reply, "devices"));
    json_decref(reply);
    return EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the devices that the daemon serves",
    .help = "usage: blasctl devices [--json] [--model [FILE...]]\n"
            "Lists the devices that the daemon serves, the preferred ones first.\n"
            "\n"
            "  --model   show each one's estimated peak, and the occupancy of its kernels, from\n"
            "            its answers to queries and any files that describe a GPU\n",
    .run = report_devices,
};
