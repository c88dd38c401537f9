#include "daemon/server/shelf.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/tune/trial.h"
#include "protocol/util.h"

enum { MAX_PROGRAMS = 512, MAX_READING = 2, MAX_COMPILING = 8 };

/* A failure may have been a passing one, such as a lack of memory. */
static const double RETRY_SECONDS = 30;

static void release_in_pool(uv_work_t *work)
{
    program_release(&((struct shelved *)work->data)->program);
}

static void released(uv_work_t *work, int status)
{
    (void)status;
    free(work->data);
}

static bool is_busy(const struct shelved *p)
{
    return p->pins > 0 || p->state == SHELVED_READING || p->state == SHELVED_COMPILING;
}

/* Unlinks *at. Releasing a program is a driver call, so the loop leaves it to the pool. */
static void drop(struct shelved **at)
{
    struct shelved *p = *at;

    *at = p->next;
    uv_queue_work(p->shelf->loop, &p->work, release_in_pool, released);
}

static void drop_beyond(struct shelf *shelf, int kept)
{
    for (struct shelved **at = &shelf->programs; *at;) {
        if (kept-- > 0 || is_busy(*at))
            at = &(*at)->next;
        else
            drop(at);
    }
}

static struct shelved **find(struct shelf *shelf, const struct recipe *recipe)
{
    struct shelved **at = &shelf->programs;

    while (*at && memcmp(&(*at)->recipe, recipe, sizeof *recipe) != 0)
        at = &(*at)->next;
    return at;
}

static void read_in_pool(uv_work_t *work)
{
    struct shelved *p = work->data;
    const struct device *device = p->shelf->device;
    struct binary binary = { 0 };

    p->found = cache_load(p->shelf->cache, &device->info, &p->recipe, &binary) &&
               program_load(device, &p->recipe, &binary, &p->program, &p->error) == BLASD_OK;
    free(binary.bytes);
}

static void compile_in_pool(uv_work_t *work)
{
    struct shelved *p = work->data;
    const struct device *device = p->shelf->device;
    const double start = now();
    struct binary binary = { 0 };
    char name[RECIPE_TEXT_SIZE];
    struct error err;

    recipe_describe(&p->recipe, name);
    p->found = trial_compile(&device->info, &p->recipe, &binary, &p->error) == BLASD_OK &&
               program_load(device, &p->recipe, &binary, &p->program, &p->error) == BLASD_OK;
    if (!p->found) {
        error_prefix(&p->error, "building %s", name);
        log_line("device %d: %s", device->info.index, p->error.text);
    } else {
        log_line("device %d: compiled %s in %.1f s", device->info.index, name, now() - start);
        if (cache_store(p->shelf->cache, &device->info, &p->recipe, &binary, &err))
            log_line("the program stays uncached: %s", err.text);
    }
    free(binary.bytes);
}

static void advance(struct shelf *shelf);

static void fetched(uv_work_t *work, int status)
{
    struct shelved *p = work->data;
    struct shelf *shelf = p->shelf;

    (void)status;
    if (p->state == SHELVED_READING) {
        shelf->reading--;
        shelf->disk_hits += p->found;
        p->state = p->found ? SHELVED_READY : SHELVED_UNCACHED;
    } else {
        shelf->compiling--;
        shelf->compiles += p->found;
        p->state = p->found ? SHELVED_READY : SHELVED_FAILED;
    }
    p->retry_time = now() + RETRY_SECONDS;
    if (p->state == SHELVED_UNCACHED && !p->wanted)
        drop(find(shelf, &p->recipe));
    drop_beyond(shelf, shelf->closed ? 0 : MAX_PROGRAMS);
    advance(shelf);
    shelf->changed(shelf);
    /* The calls that waited for it have been told. The next one may find the shortage over. */
    if (p->state == SHELVED_FAILED && shelved_lacked_resources(p))
        p->retry_time = 0;
}

/* The program in that state to fetch next: a wanted one if there is any, and the oldest. */
static struct shelved *next_in(const struct shelf *shelf, enum shelved_state state)
{
    struct shelved *next = NULL;

    for (struct shelved *p = shelf->programs; p; p = p->next)
        if (p->state == state && (!next || p->wanted >= next->wanted))
            next = p;
    return next;
}

static void advance(struct shelf *shelf)
{
    const int64_t compilers = clamp64(sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_COMPILING);
    struct shelved *p;

    while (shelf->reading < MAX_READING && (p = next_in(shelf, SHELVED_UNREAD))) {
        shelf->reading++;
        p->state = SHELVED_READING;
        uv_queue_work(shelf->loop, &p->work, read_in_pool, fetched);
    }
    while (shelf->compiling < compilers && (p = next_in(shelf, SHELVED_UNCACHED))) {
        shelf->compiling++;
        p->state = SHELVED_COMPILING;
        uv_queue_work(shelf->loop, &p->work, compile_in_pool, fetched);
    }
}

static struct shelved *fetch(struct shelf *shelf, const struct recipe *recipe, bool wanted)
{
    struct shelved **at = find(shelf, recipe), *p = *at;

    if (p) {
        *at = p->next;
    } else {
        p = shelf->closed ? NULL : malloc(sizeof *p);
        if (!p)
            return NULL;
        *p = (struct shelved){ .recipe = *recipe, .shelf = shelf, .work.data = p };
    }
    p->next = shelf->programs;
    shelf->programs = p;
    p->wanted |= wanted;
    if (p->state == SHELVED_FAILED && p->pins == 0 && now() > p->retry_time)
        p->state = SHELVED_UNREAD;
    if (p->state == SHELVED_UNREAD)
        advance(shelf);
    return p;
}

struct shelved *shelf_want(struct shelf *shelf, const struct recipe *recipe)
{
    return fetch(shelf, recipe, true);
}

void shelf_load_ahead(struct shelf *shelf, const struct recipe *recipe)
{
    fetch(shelf, recipe, false);
}

bool shelf_holds(const struct shelf *shelf, const struct recipe *recipe)
{
    for (const struct shelved *p = shelf->programs; p; p = p->next)
        if (memcmp(&p->recipe, recipe, sizeof *recipe) == 0)
            return p->state == SHELVED_READY;
    return false;
}

void shelf_clear(struct shelf *shelf)
{
    drop_beyond(shelf, 0);
}

void shelf_close(struct shelf *shelf)
{
    shelf->closed = true;
    shelf_clear(shelf);
}
