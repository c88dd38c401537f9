#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/launch.h"
#include "client/ctl/layout.h"
#include "client/ctl/preload.h"
#include "client/ctl/trace.h"
#include "protocol/json.h"
#include "protocol/text.h"

enum level { FINE, WARNING, PROBLEM };

struct report {
    json_t *findings;
    enum level worst;
};

__attribute__((format(printf, 4, 5))) static void say(struct report *report, enum level level,
                                                      const char *topic, const char *format, ...)
{
    static const char *const names[] = { "ok", "warning", "problem" };
    char text[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    json_array_append_new(report->findings, json_pack("{ss ss so}", "level", names[level], "topic",
                                                      topic, "text", json_text(text)));
    if (level > report->worst)
        report->worst = level;
}

static void check_installation(struct report *report)
{
    char path[PATH_MAX];
    struct error err;

    if (find_daemon_program(path, &err) || find_preload_library(path, &err))
        say(report, PROBLEM, "files", "%s", err.text);
    else
        say(report, FINE, "files", "%s", path);
}

static void check_devices(struct report *report, const json_t *status)
{
    const json_t *devices = json_object_get(status, "devices"), *device;
    size_t i;

    json_array_foreach(devices, i, device) {
        const bool has_double = json_is_true(json_object_get(device, "double"));

        say(report, has_double ? FINE : WARNING, "driver", "device %lld: %s (%s, driver %s)%s",
            int_in(device, "index"), text_in(device, "name"), text_in(device, "type"),
            text_in(device, "driver"), has_double ? "" : " leaves double precision to the host");
    }
    if (strcmp(text_in(json_array_get(devices, 0), "type"), "cpu") == 0)
        say(report, WARNING, "driver",
            "no GPU is served, so expect no gain; if there is one, install its OpenCL driver");
}

/* With no daemon to ask, a private one shows whether the drivers work. */
static void try_drivers(struct report *report)
{
    struct private_daemon daemon = { 0 };
    json_t *status = NULL;
    struct error err;

    if (private_daemon_start(&daemon, NULL, &err) ||
        !(status = control_request("status", NULL, &err)))
        say(report, PROBLEM, "driver", "%s; the reason is shown above", err.text);
    else
        check_devices(report, status);
    json_decref(status);
    private_daemon_stop(&daemon);
}

static void check_gpu_access(struct report *report)
{
    glob_t nodes = { 0 };

    glob("/dev/{nvidia[0-9]*,nvidiactl,kfd,dri/renderD*}", GLOB_BRACE, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        if (access(nodes.gl_pathv[i], R_OK | W_OK) != 0)
            say(report, WARNING, "access", "a daemon of yours cannot open %s; join its group",
                nodes.gl_pathv[i]);
    globfree(&nodes);
}

/* Only for a daemon of our own user: another's has rights that we cannot see. */
static void check_own_access(struct report *report, const json_t *status)
{
    const char *folder = text_in(status, "state_dir");
    struct stat st;

    say(report, FINE, "access", "you may use %s", text_in(status, "socket"));
    if (stat(text_in(status, "socket"), &st) != 0 || st.st_uid != geteuid())
        return;
    check_gpu_access(report);
    if (*folder == '/' && access(folder, W_OK) != 0)
        say(report, WARNING, "access",
            "compiled programs cannot be kept in %s: %s; choose another --state-dir", folder,
            strerror(errno));
}

static void check_daemon(struct report *report)
{
    struct error err;
    json_t *status = control_request("status", NULL, &err);

    if (!status) {
        say(report, err.status == BLASD_NO_DAEMON ? WARNING : PROBLEM,
            err.status == BLASD_DENIED ? "access" : "daemon", "%s", err.text);
        check_gpu_access(report);
        try_drivers(report);
        return;
    }
    say(report, FINE, "daemon", "blasd %s, pid %lld", text_in(status, "release"),
        int_in(status, "pid"));
    if (strcmp(text_in(status, "release"), PACKAGE_VERSION) != 0)
        say(report, WARNING, "daemon",
            "blasctl is version " PACKAGE_VERSION "; restart the daemon");
    if (int_in(status, "clients") >= int_in(status, "max_clients"))
        say(report, WARNING, "daemon", "it is full, with %lld clients; raise its --max-connections",
            int_in(status, "clients"));
    if (json_is_true(json_object_get(status, "unsaved")))
        say(report, WARNING, "daemon", "its parameters could not be saved in %s",
            text_in(status, "state_dir"));
    check_own_access(report, status);
    check_devices(report, status);
    json_decref(status);
}

static void judge_lapack(struct report *report, const char *library, bool reference_lapack)
{
    const char *remedy = reference_lapack
                             ? "; link with -llapack -lblas, or for R see `man blasctl`"
                             : "; try --reference-lapack";

    if (strncmp(library, SYSTEM_LIBDIR, strlen(SYSTEM_LIBDIR)) != 0)
        remedy = "";
    /* The OpenBLAS in pip's wheels binds its calls to itself. */
    if (strstr(basename(library), "scipy_openblas") || strstr(basename(library), "mkl"))
        say(report, WARNING, "LAPACK", "%s computes all of LAPACK itself, bypassing blasd",
            library);
    else if (strcasestr(library, "openblas"))
        say(report, WARNING, "LAPACK", "%s computes LU and Cholesky itself, bypassing blasd%s",
            library, remedy);
    else
        say(report, FINE, "LAPACK", "%s", library);
}

static void judge_calls(struct report *report, const struct trace *trace)
{
    const long long calls = trace->on_daemon + trace->on_host;

    if (calls > 0)
        say(report, FINE, "calls", "%lld came to blasd: %lld ran on the daemon, %lld on the host%s",
            calls, trace->on_daemon, trace->on_host,
            trace->on_daemon ? "" : "; BLASD_LOG=calls says why");
    else if (json_object_size(trace->callers) > 0)
        say(report, WARNING, "calls",
            "none came to blasd: the program made none, did not exit, or sent its stderr "
            "elsewhere");
    else
        say(report, WARNING, "calls",
            "none came to blasd: the program uses no BLAS, or bypasses blasd with one that is "
            "linked statically or opened by dlopen");
}

static void judge_trace(struct report *report, const char *program, const struct trace *trace,
                        bool reference_lapack)
{
    const char *file;
    json_t *value;

    if (WIFSIGNALED(trace->wait_status))
        say(report, PROBLEM, "program", "%s was killed by signal %d", program,
            WTERMSIG(trace->wait_status));
    else if (trace->wait_status != 0)
        say(report, PROBLEM, "program", "%s exited with status %d", program,
            WEXITSTATUS(trace->wait_status));
    json_object_foreach(trace->callers, file, value)
        say(report, FINE, "BLAS", "%s calls blasd", file);
    json_object_foreach(trace->bypassers, file, value)
        say(report, WARNING, "BLAS", "%s calls %s, bypassing blasd", file,
            json_string_value(value));
    json_object_foreach(trace->host_blas, file, value)
        say(report, FINE, "host BLAS", "%s", file);
    json_object_foreach(trace->lapack, file, value)
        judge_lapack(report, file, reference_lapack);
    if (trace->wait_status == 0 || json_object_size(trace->callers) > 0)
        judge_calls(report, trace);
}

static void check_program(struct report *report, char **argv, bool reference_lapack)
{
    struct trace trace;
    struct error err;

    if (trace_program(argv, reference_lapack, &trace, &err))
        say(report, PROBLEM, "program", "%s", err.text);
    else
        judge_trace(report, argv[0], &trace, reference_lapack);
    trace_release(&trace);
}

static void print_findings(const json_t *findings)
{
    const json_t *finding;
    size_t i;

    json_array_foreach(findings, i, finding)
        print_line(stdout, "%-8s %-10s %s", text_in(finding, "level"), text_in(finding, "topic"),
                   text_in(finding, "text"));
}

static int doctor(int argc, char **argv)
{
    static const struct option known[] = {
        { "json", no_argument, NULL, 'j' },
        { "reference-lapack", no_argument, NULL, 'l' },
        { 0 },
    };
    bool json = false, reference_lapack = false;
    struct report report = { json_array(), FINE };
    int option;

    while ((option = next_leading_option(argc, argv, known)) != -1)
        *(option == 'j' ? &json : &reference_lapack) = true;
    if (optind < argc)
        ensure_daemon();
    check_installation(&report);
    check_daemon(&report);
    if (optind < argc && report.worst < PROBLEM)
        check_program(&report, argv + optind, reference_lapack);
    (json ? print_json : print_findings)(report.findings);
    json_decref(report.findings);
    return report.worst == PROBLEM ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check the setup, and where a program's BLAS calls go",
    .help =
        "usage: blasctl doctor [--json] [--reference-lapack] [-- COMMAND [ARGUMENT...]]\n"
        "Checks the installation, the daemon, the OpenCL drivers and your permissions.\n"
        "Runs the command, if there is one, as `blasctl run` would, names the BLAS and LAPACK\n"
        "that it really uses, and warns of calls that bypass blasd. Its output goes to stderr.\n"
        "Fails if there is a problem, but not for a warning.\n",
    .run = doctor,
};
