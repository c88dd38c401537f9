#include "client/ctl/control.h"

#include "client/ctl/command.h"
#include "protocol/wire/json.h"
#include "protocol/wire/reload.h"

/* Only the hello exchange has a timeout: a request may take as long as it needs. */
static const double HELLO_TIMEOUT_SECONDS = 10;

blasd_status control_open(struct link *link, struct error *err)
{
    return link_open(link, NULL, DEVICE_NONE, HELLO_TIMEOUT_SECONDS, NULL, err);
}

json_t *control_ask(struct link *link, const char *op, json_t *fields, struct error *err)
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
    answer = control_ask(&link, op, fields, err);
    link_close(&link);
    return answer;
}

blasd_status control_send(struct link *link, const char *op, const char *name, const char *content,
                          size_t size, struct error *err)
{
    request_begin(&link->out, op, REPLY_WANTED);
    put_text(&link->out, "name", name);
    msgpack_pack_bin_with_body(put_key(&link->out, "content"), content, size);
    return link_ask(link, NULL, err);
}

/*
 * Reads up to one byte more than the limit, so that the daemon refuses a file that is too large.
 * The size cannot be checked first, as the file may be a pipe.
 */
static blasd_status send_file(struct link *link, const char *op, const char *path,
                              struct error *err)
{
    static char content[MAX_PARAMETER_FILE_BYTES + 1];
    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(content, 1, sizeof content, file) : 0;
    const blasd_status status =
        !file || ferror(file) ? error_from_errno(err, "%s", path) : BLASD_OK;
    char name[PATH_MAX];

    if (file)
        fclose(file);
    if (status)
        return status;
    return control_send(link, op, realpath(path, name) ? name : path, content, size, err);
}

blasd_status control_send_files(struct link *link, const char *op, const json_t *paths,
                                struct error *err)
{
    struct error pending = { 0 };
    const json_t *path;
    size_t i;

    json_array_foreach(paths, i, path) {
        if (send_file(link, op, json_string_value(path), err) == BLASD_OK)
            continue;
        if (pending.status)
            complain("%s", pending.text);
        pending = *err;
        if (err->status == BLASD_LOST || err->status == BLASD_DENIED)
            break;
    }
    *err = pending;
    return err->status;
}

static bool answers_hello(const char *path, double timeout)
{
    struct error ignored;
    struct link link;

    if (link_open(&link, path, DEVICE_NONE, timeout, NULL, &ignored))
        return false;
    link_close(&link);
    return true;
}

bool daemon_answers(const char *path)
{
    return answers_hello(path, HELLO_TIMEOUT_SECONDS);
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
    /* The daemon accepts no more clients, so this blocks until the supervisor closes the socket. */
    if (status == BLASD_OK)
        answers_hello(link.socket, 0);
    return status;
}
