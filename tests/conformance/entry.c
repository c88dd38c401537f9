#include "tests/conformance/entry.h"

#include <dlfcn.h>
#include <limits.h>

#include <blasd.h>

#include "tests/conformance/random.h"
#include "tests/conformance/testing.h"

#define DROP_IN "libblas.so.3"
#define PRELOAD "libblasd-preload.so"

/* clang-format off */
static const struct way {
    const char *name;
    const char *file; /* a host, for the preload library; NULL for libblasd, which this program links */
    enum convention convention;
    int integer_bits;
    const char *prefix, *suffix;
    enum memory memory;
    bool as_f2c;
} ways[] = {
    { "fortran",           DROP_IN,       FORTRAN, 32, "",             "_" },
    { "cblas",             DROP_IN,       CBLAS,   32, "cblas_",       "" },
    { "preload-fortran",   "plain.so",    FORTRAN, 32, "",             "_" },
    { "preload-cblas",     "plain.so",    CBLAS,   32, "cblas_",       "" },
    { "preload-fortran64", "suffixed.so", FORTRAN, 64, "",             "_64_" },
    { "preload-cblas64",   "suffixed.so", CBLAS,   64, "cblas_",       "64_" },
    { "ilp64-f2c",         "f2c.so",      FORTRAN, 64, "",             "", .as_f2c = true },
    { "ilp64-cblas",       "f2c.so",      CBLAS,   64, "cblas_",       "" },
    { "wheel-fortran",     "wheel.so",    FORTRAN, 32, "scipy_",       "_" },
    { "wheel-cblas",       "wheel.so",    CBLAS,   32, "scipy_cblas_", "" },
    { "wheel-fortran64",   "wheel64.so",  FORTRAN, 64, "scipy_",       "_64_" },
    { "wheel-cblas64",     "wheel64.so",  CBLAS,   64, "scipy_cblas_", "64_" },
    { "api-ordinary",      NULL,          C_API,   64, "blasd_",       "",     MEMORY_ORDINARY },
    { "api-shared",        NULL,          C_API,   64, "blasd_",       "",     MEMORY_SHARED },
    { "api-device",        NULL,          C_API,   64, "blasd_",       "",     MEMORY_DEVICE },
    { "api-mixed",         NULL,          C_API,   64, "blasd_",       "",     MEMORY_MIXED },
};
/* clang-format on */

void entry_print_names(FILE *out)
{
    for (size_t i = 0; i < COUNT(ways); i++)
        fprintf(out, "%s\n", ways[i].name);
}

/* The preload library sees the reference BLAS too, so it is off except while it is being tested. */
static int (*set_preloaded_mode)(const char *mode);

static void *load_host(const char *file, const char *folder)
{
    const char *hosts = getenv("PROBED_HOSTS");
    char path[PATH_MAX];

    if (!hosts)
        errx(2, "PROBED_HOSTS must name the folder that probed-hosts.sh has filled");
    snprintf(path, sizeof path, "%s/" PRELOAD, folder);
    *(void **)&set_preloaded_mode = dlsym(load_privately(path), "blasd_set_mode");
    if (!set_preloaded_mode || set_preloaded_mode("off") != 0)
        errx(EXIT_FAILURE, "cannot set the mode of %s", path);
    snprintf(path, sizeof path, "%s/%s", hosts, file);
    return load_privately(path);
}

static struct binding open_way(const struct way *way, const char *folder)
{
    struct binding binding = { .convention = way->convention,
                               .integer_bits = way->integer_bits,
                               .prefix = way->prefix,
                               .suffix = way->suffix,
                               .as_f2c = way->as_f2c,
                               .library = RTLD_DEFAULT };
    char path[PATH_MAX];
    blasd *connection;

    if (way->file && strcmp(way->file, DROP_IN) != 0) {
        binding.library = load_host(way->file, folder);
    } else if (way->file) {
        snprintf(path, sizeof path, "%s/%s", folder, way->file);
        binding.library = load_privately(path);
    } else if (blasd_connect(NULL, &connection) == BLASD_OK) {
        binding.connection = connection;
    } else {
        errx(EXIT_FAILURE, "%s", blasd_last_error(NULL));
    }
    return binding;
}

struct entry entry_open(const char *name, const char *folder)
{
    for (const struct way *w = ways; w < ways + COUNT(ways); w++)
        if (strcmp(w->name, name) == 0)
            return (struct entry){ .name = w->name,
                                   .binding = open_way(w, folder),
                                   .memory = w->memory };
    errx(2, "no entry is called %s", name);
}

void entry_close(struct entry *entry)
{
    if (entry->binding.connection)
        blasd_disconnect(entry->binding.connection);
}

bool entry_accepts(const struct entry *entry, const struct problem *p)
{
    return entry->binding.convention != FORTRAN || p->integer[LAYOUT] != BLASD_ROW_MAJOR;
}

static void require_ok(const struct entry *entry, blasd_status status)
{
    if (status != BLASD_OK)
        fail_msg("%s: %s", blasd_strerror(status), blasd_last_error(entry->binding.connection));
}

void *entry_alloc(const struct entry *entry, enum memory memory, int64_t bytes)
{
    void *block = NULL;

    require_ok(entry,
               blasd_alloc(entry->binding.connection,
                           memory == MEMORY_SHARED ? BLASD_SHARED : BLASD_DEVICE, bytes, &block));
    return block;
}

void entry_free(const struct entry *entry, void *memory)
{
    require_ok(entry, blasd_free(entry->binding.connection, memory));
}

void entry_copy(const struct entry *entry, void *to, const void *from, int64_t bytes)
{
    if (entry->memory == MEMORY_ORDINARY)
        memcpy(to, from, bytes);
    else
        require_ok(entry, blasd_copy(entry->binding.connection, to, from, bytes));
}

/* Whether the answer needs no look at any array, so that the daemon may never hear of the call. */
static bool is_idle(const struct problem *p)
{
    const struct routine *r = p->routine;
    const bool one_vector = routine_level(r) == 1 && !routine_takes(r, Y);
    const bool no_terms = scalar_is(p->scalar[ALPHA], 0) || problem_depth(p) == 0;

    if (p->integer[N] == 0 || (routine_takes(r, M) && p->integer[M] == 0))
        return true;
    if (one_vector && p->operand[X].stride <= 0 && !(r->traits & GIVES_NORM))
        return true;
    if (routine_takes(r, ROTATION))
        return p->rotation[0] == -2;
    if (!routine_takes(r, ALPHA) || routine_takes(r, DIAG) || routine_takes(r, RESULT))
        return false;
    if (one_vector)
        return scalar_is(p->scalar[ALPHA], 1);
    return no_terms && (!routine_takes(r, BETA) || scalar_is(p->scalar[BETA], 1));
}

void entry_call(struct entry *entry, const struct problem *p, void *const address[ARGUMENT_COUNT])
{
    blasd_status status;

    if (set_preloaded_mode)
        set_preloaded_mode("require");
    status = binding_call(&entry->binding, p, address);
    if (set_preloaded_mode)
        set_preloaded_mode("off");
    entry->calls++;
    entry->idle_calls += is_idle(p);
    if (status != BLASD_OK)
        problem_print(p);
    require_ok(entry, status);
}

/* Calls with each operand in the copy of the arena that is in its kind of memory. */
static void call_on(struct entry *entry, const struct problem *p, unsigned char *const copies[])
{
    void *address[ARGUMENT_COUNT] = { 0 };

    for (enum argument a = A; a <= RESULT; a++) {
        const uint64_t any = scramble(p->bytes + p->number * ARGUMENT_COUNT + a) % MEMORY_MIXED;
        const enum memory memory = entry->memory == MEMORY_MIXED ? any : entry->memory;

        address[a] = copies[memory] + p->operand[a].offset;
    }
    entry_call(entry, p, address);
}

static unsigned char *copy_in(const struct entry *entry, enum memory memory,
                              const unsigned char *arena, int64_t bytes)
{
    unsigned char *copy = entry_alloc(entry, memory, bytes);

    entry_copy(entry, copy, arena, bytes);
    return copy;
}

static void copy_out(const struct entry *entry, unsigned char *arena, void *copy, int64_t bytes)
{
    entry_copy(entry, arena, copy, bytes);
    entry_free(entry, copy);
}

/* Every change that the call makes to any of three copies ends up in the arena. */
static void solve_mixed(struct entry *entry, const struct problem *p, unsigned char *arena)
{
    unsigned char *before = duplicate(arena, p->bytes), *after = allocate(p->bytes);
    unsigned char *const copies[] = { arena, copy_in(entry, MEMORY_SHARED, arena, p->bytes),
                                      copy_in(entry, MEMORY_DEVICE, arena, p->bytes) };

    call_on(entry, p, copies);
    for (enum memory memory = MEMORY_SHARED; memory <= MEMORY_DEVICE; memory++) {
        copy_out(entry, after, copies[memory], p->bytes);
        for (int64_t i = 0; i < p->bytes; i++)
            arena[i] ^= before[i] ^ after[i];
    }
    free(before);
    free(after);
}

void entry_solve(struct entry *entry, const struct problem *p, unsigned char *arena)
{
    unsigned char *copies[MEMORY_MIXED] = { arena };

    if (entry->memory == MEMORY_ORDINARY) {
        call_on(entry, p, copies);
    } else if (entry->memory == MEMORY_MIXED) {
        solve_mixed(entry, p, arena);
    } else {
        copies[entry->memory] = copy_in(entry, entry->memory, arena, p->bytes);
        call_on(entry, p, copies);
        copy_out(entry, arena, copies[entry->memory], p->bytes);
    }
}
