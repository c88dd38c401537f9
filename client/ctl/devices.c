#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/text.h"
#include "protocol/util.h"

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

static int report_devices(int argc, char **argv)
{
    const bool json = read_json_option(argc, argv);
    struct error err;
    json_t *status;

    expect_no_arguments(argc, argv);
    status = control_request("status", NULL, &err);
    if (!status)
        return complain("%s", err.text);
    (json ? print_json : print_devices)(json_object_get(status, "devices"));
    json_decref(status);
    return EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "list the devices that the daemon serves",
    .help = "usage: blasctl devices [--json]\n"
            "Lists the devices that the daemon serves, the preferred ones first.\n",
    .run = report_devices,
};
