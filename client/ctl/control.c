#include "client/ctl/control.h"

#include "protocol/json.h"

/* For the greeting alone: a request may take as long as it needs. */
static const double PATIENCE_SECONDS = 10;

blasd_status control_open(struct link *link, struct error *err)
{
    return link_open(link, NULL, DEVICE_NONE, PATIENCE_SECONDS, NULL, err);
}

static json_t *ask(struct link *link, const char *op, json_t *fields, struct error *err)
{
    const msgpack_object *reply;
    json_t *answer;

    request_begin(&link->out, op, REPLY_WANTED);
    put_members(&link->out, fields);
    if (link_ask(link, &reply, err))
        return NULL;
    answer = json_from_message(reply);
    json_object_del(answer, "status");
    return answer;
}

json_t *control_request(const char *op, json_t *fields, struct error *err)
{
    struct link link;
    json_t *answer;

    if (control_open(&link, err))
        return NULL;
    answer = ask(&link, op, fields, err);
    link_close(&link);
    return answer;
}

static bool greets(const char *path, double patience)
{
    struct error ignored;
    struct link link;

    if (link_open(&link, path, DEVICE_NONE, patience, NULL, &ignored))
        return false;
    link_close(&link);
    return true;
}

bool daemon_answers(const char *path)
{
    return greets(path, PATIENCE_SECONDS);
}

blasd_status control_stop(struct error *err)
{
    struct link link;
    blasd_status status;

    if (control_open(&link, err))
        return err->status;
    request_begin(&link.out, "stop", REPLY_WANTED);
    status = link_ask(&link, NULL, err);
    link_close(&link);
    /* It accepts no more clients, so this one waits until the supervisor closes the socket. */
    if (status == BLASD_OK)
        greets(link.socket, 0);
    return status;
}
