#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "protocol/text.h"

static void print_status(const json_t *status)
{
    const long long uptime = (long long)json_number_value(json_object_get(status, "uptime"));
    const json_t *device;
    size_t i;

    print_line(stdout, "daemon      blasd %s, pid %lld, up for %lld:%02lld:%02lld",
               text_in(status, "release"), int_in(status, "pid"), uptime / 3600, uptime / 60 % 60,
               uptime % 60);
    print_line(stdout, "socket      %s", text_in(status, "socket"));
    print_line(stdout, "state       %s", text_in(status, "state_dir"));
    print_line(stdout, "clients     %lld", int_in(status, "clients"));
    print_line(stdout, "calls       %lld", int_in(status, "calls"));
    print_line(stdout, "programs    %lld compiled, %lld loaded from the cache, %lld under way",
               int_in(status, "compiles"), int_in(status, "disk_hits"),
               int_in(status, "compiling"));
    print_line(stdout, "parameters  generation %lld", int_in(status, "generation"));
    json_array_foreach(json_object_get(status, "devices"), i, device)
        print_line(stdout, "device %-4lld %s: %lld clients, %lld calls", int_in(device, "index"),
                   text_in(device, "name"), int_in(device, "clients"), int_in(device, "calls"));
}

static int report_status(int argc, char **argv)
{
    const bool json = read_json_option(argc, argv);
    struct error err;
    json_t *status;

    expect_no_arguments(argc, argv);
    status = control_request("status", NULL, &err);
    if (!status)
        return complain("%s", err.text);
    (json ? print_json : print_status)(status);
    json_decref(status);
    return EXIT_SUCCESS;
}

const struct command status_command = {
    .name = "status",
    .summary = "show what the daemon is doing",
    .help = "usage: blasctl status [--json]\n"
            "Shows the daemon's clients, calls and programs. Fails if no daemon answers.\n",
    .run = report_status,
};
