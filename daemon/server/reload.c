#include "daemon/server/reload.h"

#include "daemon/files.h"
#include "daemon/heap.h"
#include "daemon/log.h"
#include "daemon/params/outcome.h"
#include "daemon/server/connection.h"
#include "daemon/tune/review.h"
#include "protocol/json.h"
#include "protocol/reload.h"

/* In order. Those that may block run in the thread pool, which then has the reload to itself. */
enum stage { STAGE_QUEUED, STAGE_READ, STAGE_DRAFT, STAGE_FETCH, STAGE_TRY, STAGE_SAVE, STAGE_END };

/* A reload's part on one station. */
struct share {
    struct review review;
    struct shelved *pinned[MAX_CENSUS]; /* parallel to the review's programs */
    int pin_count;
};

struct reload {
    STAILQ_ENTRY(reload) link;
    struct server *server;
    struct connection *asker; /* NULL if the report goes to the log */
    struct proposal proposal;
    bool dry_run;

    enum stage stage;
    uv_work_t work;
    struct error error;
    struct error unsaved;             /* why the change will not outlast the serving process */
    const struct param_file *culprit; /* of the error, if it is a file's fault */
    json_t *outcomes;
    int share_count;
    struct share shares[];
};

static void enter(struct reload *reload, enum stage stage);

static bool any_applies(const json_t *outcomes)
{
    const json_t *outcome;
    size_t i;

    json_array_foreach(outcomes, i, outcome) {
        if (json_is_true(json_object_get(outcome, "applies")))
            return true;
    }
    return false;
}

static blasd_status draft(struct reload *reload, struct error *err)
{
    const struct device_info *devices[MAX_DEVICES + 1] = { NULL };
    const struct lookup *lookups[MAX_DEVICES + 1] = { NULL };
    struct proposal *proposal = &reload->proposal;

    for (int i = 0; i < reload->share_count; i++) {
        devices[i] = reload->shares[i].review.trial.device;
        lookups[i] = &reload->shares[i].review.lookup;
    }
    if (proposal_draft(proposal, devices, err))
        return err->status;
    for (int i = 0; i < reload->share_count; i++) {
        if (review_plan(&reload->shares[i].review, &proposal->next.stack, err)) {
            reload->culprit = reload->shares[i].review.culprit;
            return err->status;
        }
    }
    json_array_clear(reload->outcomes);
    for (size_t i = 0; i < proposal->files.count; i++)
        json_array_append_new(reload->outcomes, file_outcome(&proposal->files.files[i],
                                                             &proposal->next.stack, lookups));
    return BLASD_OK;
}

static blasd_status try_all(struct reload *reload, struct error *err)
{
    for (int i = 0; i < reload->share_count; i++) {
        if (review_try(&reload->shares[i].review, err)) {
            reload->culprit = reload->shares[i].review.culprit;
            return err->status;
        }
    }
    return BLASD_OK;
}

static void save(struct reload *reload)
{
    struct server *server = reload->server;
    const struct change change = { reload->proposal.kind == PROPOSE_ROLLBACK,
                                   &reload->proposal.files };

    reload->unsaved.status = store_save(&reload->proposal.next, &server->reloader.saved, change,
                                        server->options->state_dir, &reload->unsaved);
    server->reloader.unsaved = reload->unsaved.status;
}

/* Files that are already in force here may no longer be the stored ones. */
static bool needs_saving(const struct reload *reload)
{
    const struct reloader *reloader = &reload->server->reloader;
    const struct proposal *proposal = &reload->proposal;

    if (proposal_needs_saving(proposal))
        return true;
    return !proposal_is_of_start(proposal) &&
           (reloader->unsaved ||
            (proposal->files.count > 0 &&
             store_has_moved_on(&reloader->saved, reload->server->options->state_dir)));
}

static void work_in_pool(uv_work_t *work)
{
    struct reload *reload = work->data;
    const struct reloader *reloader = &reload->server->reloader;
    const char *state_dir = reload->server->options->state_dir;
    struct proposal *proposal = &reload->proposal;
    struct error *err = &reload->error;

    if (reload->stage == STAGE_READ)
        err->status = proposal_open(proposal, &reloader->store, state_dir, err);
    else if (reload->stage == STAGE_DRAFT)
        err->status = draft(reload, err);
    else if (reload->stage == STAGE_TRY)
        err->status = try_all(reload, err);
    else if (!reload->dry_run && needs_saving(reload))
        save(reload);
}

static void unpin(struct reload *reload)
{
    for (int i = 0; i < reload->share_count; i++) {
        struct share *share = &reload->shares[i];
        struct shelf *shelf = &reload->server->stations[i].shelf;

        while (share->pin_count > 0)
            share->pinned[--share->pin_count]->pins--;
        if (shelf->closed)
            shelf_clear(shelf);
    }
}

/* Pins the programs until the swap, so that no call finds one missing. */
static blasd_status fetch(struct reload *reload, int index, bool *ready, struct error *err)
{
    struct share *share = &reload->shares[index];
    const struct census *programs = &share->review.programs;

    while (share->pin_count < programs->count) {
        struct shelved *p = shelf_want(&reload->server->stations[index].shelf,
                                       &programs->recipes[share->pin_count]);

        if (!p)
            return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for another program");
        p->pins++;
        share->pinned[share->pin_count++] = p;
    }
    for (int i = 0; i < share->pin_count; i++) {
        const struct shelved *p = share->pinned[i];

        if (p->state != SHELVED_FAILED) {
            *ready &= p->state == SHELVED_READY;
            continue;
        }
        *err = p->error;
        if (review_blame_program(&share->review, &p->recipe, err)) {
            reload->culprit = share->review.culprit;
            return err->status;
        }
    }
    return BLASD_OK;
}

static bool is_unwanted(const struct reload *reload)
{
    return reload->server->stop_time > 0 || (reload->asker && reload->asker->closing);
}

static bool applies_nothing(const struct reload *reload)
{
    return reload->proposal.kind == PROPOSE_FILES && reload->stage > STAGE_DRAFT &&
           !any_applies(reload->outcomes);
}

/* Goes on from a stage that has ended. */
static void leave(struct reload *reload)
{
    if (reload->error.status && reload->culprit && proposal_is_of_start(&reload->proposal) &&
        !is_unwanted(reload)) {
        proposal_refuse(&reload->proposal, reload->culprit->name, &reload->error);
        reload->culprit = NULL;
        reload->error.status = BLASD_OK;
        unpin(reload);
        enter(reload, STAGE_DRAFT);
    } else {
        enter(reload, reload->error.status ? STAGE_END : reload->stage + 1);
    }
}

static void worked(uv_work_t *work, int status)
{
    (void)status;
    leave(work->data);
}

static void await_programs(struct reload *reload)
{
    blasd_status status = BLASD_OK;
    bool ready = true;

    for (int i = 0; i < reload->share_count && !status; i++)
        status = fetch(reload, i, &ready, &reload->error);
    reload->error.status = status;
    if (ready || status)
        leave(reload);
}

static void take_effect(struct reload *reload)
{
    struct store *store = &reload->server->reloader.store;
    const struct store earlier = *store;

    for (int i = 0; i < reload->share_count; i++)
        station_adopt(&reload->server->stations[i], &reload->shares[i].review.lookup.params);
    *store = reload->proposal.next;
    reload->proposal.next = earlier;
    reload->server->reloader.store_bytes = store_bytes(store);
}

static json_t *report_on(const struct reload *reload)
{
    json_t *devices = json_array();

    if (reload->error.status) {
        json_decref(devices);
        return any_applies(reload->outcomes) ? NULL : json_pack("{s:O}", "files", reload->outcomes);
    }
    for (int i = 0; i < reload->share_count; i++)
        json_array_append_new(devices, review_report(&reload->shares[i].review));
    return json_pack("{s:O, s:o, s:I, s:o*}", "files", reload->outcomes, "devices", devices,
                     "generation", (json_int_t)reload->server->reloader.store.generation, "unsaved",
                     reload->unsaved.status ? json_text(reload->unsaved.text) : NULL);
}

static void tell(const struct reload *reload)
{
    const struct proposal *proposal = &reload->proposal;
    const long long generation = reload->server->reloader.store.generation;
    json_t *report = report_on(reload);

    if (!reload->asker)
        print_reload_report(report, log_line);
    if (reload->error.status && !reload->dry_run)
        log_line("the parameters stay as they were: %s", reload->error.text);
    else if (!reload->dry_run && !proposal_is_of_start(proposal))
        log_line("generation %lld of the parameters is in force", generation);
    if (reload->unsaved.status)
        log_line(UNSAVED_WARNING, reload->unsaved.text);
    if (reload->asker)
        connection_answer(reload->asker, report, &reload->error);
    json_decref(report);
}

static void finish(struct reload *reload)
{
    struct server *server = reload->server;
    struct reloader *reloader = &server->reloader;
    struct reload *next;

    if (!reload->error.status && !reload->dry_run) {
        take_effect(reload);
    } else if (reload->proposal.kind == PROPOSE_STORED) {
        for (size_t i = 0; i < reloader->store.stack.count; i++)
            reloader->store.stack.files[i].skipped = true;
    }
    unpin(reload);
    tell(reload);

    STAILQ_REMOVE_HEAD(&reloader->queue, link);
    next = STAILQ_FIRST(&reloader->queue);
    for (int i = 0; i < reload->share_count; i++)
        review_release(&reload->shares[i].review);
    proposal_release(&reload->proposal);
    json_decref(reload->outcomes);
    free(reload);
    heap_end_trimming();

    const bool still_starting = next && proposal_is_of_start(&next->proposal);

    if (next)
        enter(next, STAGE_READ);
    if (!reloader->started && server->stop_time == 0 && !still_starting) {
        reloader->started = true;
        reloader->on_start(server);
    }
}

static void prepare_reviews(struct reload *reload)
{
    const struct server *server = reload->server;

    for (int i = 0; i < reload->share_count; i++) {
        const struct station *station = &server->stations[i];
        struct review *review = &reload->shares[i].review;

        review->trial = (struct trial){ .device = &station->device.info, .cache = &server->cache };
        review->state_dir = server->options->state_dir;
        review->timed = !proposal_is_of_start(&reload->proposal);
        review->asked = station->asked;
        review->before = station->params;
    }
}

static void enter(struct reload *reload, enum stage stage)
{
    struct error *err = &reload->error;

    reload->stage = stage;
    if (stage == STAGE_READ) {
        heap_begin_trimming();
        prepare_reviews(reload);
    } else if (stage != STAGE_END && is_unwanted(reload)) {
        error_set(err, BLASD_LOST, "the reload was broken off");
    } else if (stage != STAGE_END && applies_nothing(reload)) {
        error_set(err, BLASD_INVALID_ARGUMENT, "no file applies");
    }

    if (stage == STAGE_END || err->status) {
        reload->stage = STAGE_END;
        finish(reload);
    } else if (stage == STAGE_FETCH) {
        await_programs(reload);
    } else {
        uv_queue_work(&reload->server->loop, &reload->work, work_in_pool, worked);
    }
}

static blasd_status add(struct server *server, struct connection *asker, struct proposal proposal,
                        bool dry_run, struct error *err)
{
    struct reloader *reloader = &server->reloader;
    const size_t shares = (size_t)server->station_count * sizeof(struct share);
    struct reload *reload = calloc(1, sizeof *reload + shares);

    if (!reload) {
        proposal_release(&proposal);
        return error_from_errno(err, "starting a reload");
    }
    reload->server = server;
    reload->asker = asker;
    reload->proposal = proposal;
    reload->dry_run = dry_run;
    reload->work.data = reload;
    reload->outcomes = json_array();
    reload->share_count = server->station_count;
    STAILQ_INSERT_TAIL(&reloader->queue, reload, link);
    if (STAILQ_FIRST(&reloader->queue) == reload)
        enter(reload, STAGE_READ);
    return BLASD_OK;
}

static void add_own(struct server *server, enum proposal_kind kind)
{
    struct error err;

    if (add(server, NULL, (struct proposal){ .kind = kind }, false, &err))
        log_line("%s", err.text);
}

void reloader_open(struct server *server, void (*on_start)(struct server *server))
{
    struct reloader *reloader = &server->reloader;
    char folder[PATH_MAX + sizeof PARAMS_FOLDER];
    struct error err;

    trials_set_timeout((double)server->options->trial_seconds);
    snprintf(folder, sizeof folder, "%s/" PARAMS_FOLDER, server->options->state_dir);
    if (make_folders(folder, &err))
        log_line("%s", err.text);
    remove_drafts(server->options->state_dir);
    reloader->on_start = on_start;
    STAILQ_INIT(&reloader->queue);
    if (store_load(&reloader->store, &reloader->saved, server->options->state_dir, &err))
        log_line("skipping %s", err.text);
    add_own(server, PROPOSE_STORED);
    add_own(server, PROPOSE_FOLDER_IF_CHANGED);
    add_own(server, PROPOSE_OVERRIDE);
}

blasd_status reloader_submit(struct connection *c, struct proposal proposal, bool dry_run,
                             struct error *err)
{
    if (add(c->server, c, proposal, dry_run, err))
        return err->status;
    connection_hold(c);
    return BLASD_OK;
}

void reloader_reread(struct server *server)
{
    /* One that has yet to read the folder will do for this signal too. */
    for (struct reload *r = STAILQ_FIRST(&server->reloader.queue); r; r = STAILQ_NEXT(r, link))
        if (r->stage == STAGE_QUEUED && r->proposal.kind == PROPOSE_FOLDER && !r->asker)
            return;
    add_own(server, PROPOSE_FOLDER);
}

void reloader_resume(struct server *server)
{
    struct reload *reload = STAILQ_FIRST(&server->reloader.queue);

    if (reload && reload->stage == STAGE_FETCH)
        enter(reload, STAGE_FETCH);
}

void reloader_release(struct reloader *reloader)
{
    store_release(&reloader->store);
    accepted_release(&reloader->saved);
}
