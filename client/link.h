/* A socket to the daemon: finding it, greeting it, and exchanging frames. */
#ifndef CLIENT_LINK_H
#define CLIENT_LINK_H

#include "client/descriptor.h"
#include "protocol/address.h"
#include "protocol/message.h"

/* One thread may send while another receives. */
struct link {
    int fd;            /* -1 while closed */
    struct file_id id; /* what fd is, unless the program has closed it */
    char socket[PATH_MAX];
    double patience; /* seconds to wait; with 0, for as long as the daemon shows signs of life */
    bool eager;      /* spin before sleeping, as the device leaves the CPUs free */
    bool greeted, dismissed;
    const _Atomic bool *cancelled; /* if not NULL, setting it loses the link and ends all waits */
    _Atomic int64_t *beacon;       /* a mapping, or NULL; it shows success before the reply comes */
    int64_t token;                 /* the last that was asked for */
    bool has_unread; /* the next reply is of no interest, as when the beacon overtook it */
    struct outbox out;
    struct inbox in;
};

/* In place of a device's index. */
enum { DEVICE_ANY = -1, DEVICE_NONE = -2 /* for control requests only */ };
enum { DEVICE_FOR_SINGLE = -3, DEVICE_FOR_DOUBLE = -4 };

/*
 * Connects and says hello. A NULL path means BLASD_SOCKET, else the user's socket, else the
 * machine's. `hello` may be NULL. The link is left closed on failure, and with a
 * patience of 0 on success.
 */
blasd_status link_open(struct link *link, const char *path, int device, double patience,
                       const msgpack_object **hello, struct error *err);
void link_close(struct link *link);

/* False once the link is closed, whether by us or by the program. */
bool link_is_open(const struct link *link);

/* Sends the bytes, and with them `fd` unless it is -1. */
blasd_status link_write(struct link *link, const char *bytes, size_t size, int fd,
                        struct error *err);

/* Likewise for the frames in the link's outbox, which it empties. */
blasd_status link_send(struct link *link, int fd, struct error *err);

/*
 * Waits for the next reply, and returns its status. `reply` may be NULL; it is valid until the
 * next one. After BLASD_LOST, from any of these functions, the link can only be closed.
 */
blasd_status link_receive(struct link *link, const msgpack_object **reply, struct error *err);

/* Sends the outbox, whose last frame alone wants a reply, and waits for that request's outcome. */
blasd_status link_await(struct link *link, struct error *err);

/* Ends the frame that request_begin began in the outbox, sends, and receives. */
blasd_status link_ask(struct link *link, const msgpack_object **reply, struct error *err);

#endif
