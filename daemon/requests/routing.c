/* The requests by which the drop-in libraries decide where a call goes. */
#include <math.h>

#include "daemon/requests/requests.h"

blasd_status request_quote(struct connection *c, const msgpack_object *request, json_t *fields,
                           struct error *err)
{
    struct place places[MAX_OPERANDS];
    struct quote quote;
    struct call call;

    if (!c->service)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "a control connection has no device");
    if (get_call(request, &call, places, err) || service_quote(c->service, &call, &quote, err))
        return err->status;
    json_object_update_new(fields,
                           json_pack("{sb sf sf sf}", "ready", quote.ready, "seconds",
                                     quote.seconds, "backlog", quote.backlog, "link", quote.link));
    return BLASD_OK;
}

blasd_status request_host_cost(struct connection *c, const msgpack_object *request, json_t *fields,
                               struct error *err)
{
    const msgpack_object *reported = get_field(request, "cost");
    double cost = 0;
    int64_t key;

    if (get_int(request, "key", 0, INT64_MAX, &key, err))
        return err->status;
    if (reported && (!as_real(reported, &cost) || !isfinite(cost) || cost <= 0))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "cost must be a finite number above 0");
    if (reported)
        host_costs_add(&c->account->host_costs, key, cost, now());
    else if ((cost = host_costs_find(&c->account->host_costs, key)) > 0)
        json_object_set_new(fields, "cost", json_real(cost));
    return BLASD_OK;
}
