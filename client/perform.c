#include "client/perform.h"

#include "client/script.h"

static bool moves(const struct item *item, enum motion motion)
{
    return (item->staging == STAGE_WHOLE || item->staging == STAGE_PANELS) &&
           item->array.shape.access & (motion == MOTION_UP ? ACCESS_READ : ACCESS_WRITE);
}

static void put_panel(struct blasd *b, const struct panel *panel, int index, enum reply reply)
{
    request_begin(&b->link.out, "call", reply);
    put_call(&b->link.out, &panel->call, panel->places);
    if (index > 0)
        put_bool(&b->link.out, "continued", true);
    frame_end(&b->link.out);
}

/* The copy that moves a small task's inputs, or its outputs. Its width is 0 if there are none. */
static struct copy small_copy(const struct task *task, enum motion motion)
{
    int64_t begin = SMALL_CALL_BYTES, end = 0;
    struct place ring, workspace;

    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (moves(item, motion) && item->home.memory == HANDLE_WORKSPACE) {
            begin = min64(begin, item->home.offset);
            end = max64(end, item->home.offset + item->bytes);
        }
    ring = (struct place){ HANDLE_RING, begin };
    workspace = (struct place){ HANDLE_WORKSPACE, begin };
    return (struct copy){
        .to = motion == MOTION_UP ? workspace : ring,
        .from = motion == MOTION_UP ? ring : workspace,
        .width = max64(end - begin, 0),
        .height = 1,
    };
}

static blasd_status prepare_small(struct blasd *b, struct error *err)
{
    if (connection_grow_ring(b, SMALL_CALL_BYTES, err))
        return err->status;
    if (!b->zero_copy && !b->has_workspace &&
        connection_allocate(b, HANDLE_WORKSPACE, SMALL_CALL_BYTES, err))
        return err->status;
    b->has_workspace = true;
    return BLASD_OK;
}

static blasd_status perform_small(const struct task *task, struct blasd *b, struct error *err)
{
    const struct copy up = small_copy(task, MOTION_UP), down = small_copy(task, MOTION_DOWN);
    struct panel panel;

    if (task->staged_bytes > 0 && prepare_small(b, err))
        return err->status;
    task_panel(task, 0, &panel);
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (moves(item, MOTION_UP))
            array_gather(&item->array, array_whole(&item->array), b->ring + item->home.offset);
    if (up.width > 0)
        connection_put_copy(b, &up, REPLY_NONE);
    put_panel(b, &panel, 0, down.width > 0 || task->on_device ? REPLY_NONE : REPLY_WANTED);
    if (down.width > 0)
        connection_put_copy(b, &down, REPLY_WANTED);
    b->has_queued = task->on_device;
    if (task->on_device)
        return link_send(&b->link, -1, err);
    if (connection_await(b, err))
        return err->status;
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (task->finite_only && moves(item, MOTION_DOWN) &&
            !array_is_finite(&item->array, array_whole(&item->array), b->ring + item->home.offset))
            return fail_as_not_finite(err);
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (moves(item, MOTION_DOWN))
            array_scatter(&item->array, array_whole(&item->array), b->ring + item->home.offset);
    return BLASD_OK;
}

static int64_t ring_traffic(const struct task *task)
{
    int64_t bytes = 0;

    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        for (enum motion motion = MOTION_UP; motion <= MOTION_DOWN; motion++)
            if (moves(item, motion) && !script_is_direct(&item->array, motion))
                bytes += block_bytes(&item->array, array_whole(&item->array));
    return bytes;
}

int64_t task_ring_bytes(const struct task *task, const struct blasd *b)
{
    return task->small ? SMALL_CALL_BYTES : script_ring_bytes(b, ring_traffic(task));
}

static int buffer_count(const struct item *item)
{
    return item->staging == STAGE_PANELS ? item->buffers : item->staging == STAGE_WHOLE;
}

static void put_frees(const struct task *task, struct blasd *b)
{
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        for (int k = 0; k < buffer_count(item); k++)
            connection_put_free(b, item->home.memory + k);
}

static void move_panel(const struct task *task, struct script *script, int index,
                       enum motion motion)
{
    const int whole_with = motion == MOTION_UP ? 0 : task->panels - 1;
    struct panel panel;

    task_panel(task, index, &panel);
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct item *item = &task->items[i];
        const struct array *array = &item->array;

        if (!moves(item, motion))
            continue;
        if (item->staging == STAGE_PANELS && motion == MOTION_DOWN)
            script_defer(script, array, panel.blocks[i], panel.places[i], panel.blocks[i].rows);
        else if (item->staging == STAGE_PANELS)
            script_move(script, motion, array, panel.blocks[i], panel.places[i],
                        panel.blocks[i].rows);
        else if (index == whole_with)
            script_move(script, motion, array, array_whole(array), item->home, array->shape.rows);
    }
}

static bool all_outputs_move(const struct task *task)
{
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (item->staging == STAGE_NOT && item->array.shape.access & ACCESS_WRITE)
            return false;
    return true;
}

/* While a panel is computed, the next goes up and the last comes down. */
static void write_script(const struct task *task, struct script *script)
{
    const bool await_call = !all_outputs_move(task);

    if (task->panels > 2)
        script_open_both_ways(script);
    for (int index = 0; index < task->panels; index++) {
        struct panel panel;

        move_panel(task, script, index, MOTION_UP);
        script_flush(script);
        task_panel(task, index, &panel);
        if (await_call)
            script_await(script);
        put_panel(script->b, &panel, index, await_call ? REPLY_WANTED : REPLY_NONE);
        if (index > 0)
            move_panel(task, script, index - 1, MOTION_DOWN);
    }
    move_panel(task, script, task->panels - 1, MOTION_DOWN);
    script_flush(script);
    put_frees(task, script->b);
}

/* Whether the call could be done again with only some of its result's chunks written. */
static bool survives_partial_result(const struct task *task, const struct script *script)
{
    const struct array *output = &task->items[call_output(task->call)].array;

    if (task->items[call_output(task->call)].joined)
        return output->shape.access == ACCESS_WRITE; /* its one run is not the caller's */
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        if (&item->array != output && item->array.base == output->base)
            return false;
    return task_runs_are_independent(task) &&
           output->shape.rows * output->shape.element <= script->slot_bytes;
}

static int64_t runs_delivered(const struct script *script)
{
    for (int64_t i = script->delivered - 1; i >= 0; i--)
        if (script->cues[i].motion == MOTION_DOWN)
            return script->cues[i].block.col + script->cues[i].block.cols;
    return 0;
}

static blasd_status check_sizes(const struct task *task, const struct blasd *b, struct error *err)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        if (task->items[i].bytes > b->max_alloc)
            return FAIL(err, BLASD_OUT_OF_MEMORY,
                        "operand %s needs %lld bytes, more than the %lld that %s allocates at once",
                        routine_param_name(&routines[task->call->op], P_A + i),
                        (long long)task->items[i].bytes, (long long)b->max_alloc, b->name);
    return BLASD_OK;
}

static blasd_status perform_large(const struct task *task, struct blasd *b, int64_t *finished,
                                  bool *untouched, struct error *err)
{
    const struct item *output = &task->items[call_output(task->call)];
    const bool by_ring =
        moves(output, MOTION_DOWN) && !script_is_direct(&output->array, MOTION_DOWN);
    struct script script;
    struct error later;
    blasd_status status;

    /* An earlier call's failure must not pass for this one's, and be lost in a second try. */
    if (b->has_queued && connection_sync(b, err))
        return err->status;
    *untouched = true;
    if (check_sizes(task, b, err) || script_begin(&script, b, ring_traffic(task), err))
        return err->status;
    for (const struct item *item = task->items; item < task->items + OPERAND_COUNT; item++)
        for (int k = 0; k < buffer_count(item); k++)
            connection_put_alloc(b, item->home.memory + k, item->bytes, REPLY_NONE);
    /* What the device writes for itself cannot be held back, so its memory must be there first. */
    status = by_ring ? BLASD_OK : connection_sync(b, err);
    if (!status) {
        script.hold = finished && !survives_partial_result(task, &script);
        script.finite_only = task->finite_only;
        write_script(task, &script);
        status = script_run(&script, err);
        *untouched = by_ring && runs_delivered(&script) == 0;
    }
    if (status && finished)
        *finished = runs_delivered(&script);
    script_release(&script);
    if (status && status != BLASD_LOST) {
        /* The sync keeps what else failed of this call from being reported to the next. */
        put_frees(task, b);
        if (connection_sync(b, &later) == BLASD_LOST)
            *err = later;
    }
    return status ? err->status : BLASD_OK;
}

blasd_status task_attempt(const struct task *task, struct blasd *b, int64_t *finished,
                          bool *untouched, struct error *err)
{
    return task->small ? perform_small(task, b, err)
                       : perform_large(task, b, finished, untouched, err);
}

blasd_status task_quote(const struct task *task, struct blasd *b, struct quote *quote,
                        struct error *err)
{
    blasd_status status = BLASD_OK;

    for (int index = 0; index < task->panels; index++) {
        struct panel panel;

        task_panel(task, index, &panel);
        request_begin(&b->link.out, "quote", REPLY_WANTED);
        put_call(&b->link.out, &panel.call, NULL);
        frame_end(&b->link.out);
    }
    if (link_send(&b->link, -1, err))
        return err->status;
    *quote = (struct quote){ .ready = true };
    for (int index = 0; index < task->panels && status != BLASD_LOST; index++) {
        const msgpack_object *reply;
        struct quote part;

        if (link_receive(&b->link, &reply, err)) {
            status = err->status;
            continue;
        }
        part = get_quote(reply);
        part.ready &= quote->ready;
        part.seconds += quote->seconds;
        *quote = part;
    }
    return status;
}
