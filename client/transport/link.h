/*
 * The client's end of the socket: finding the daemon, the hello exchange, and sending and receiving
 * frames.
 */
#ifndef CLIENT_TRANSPORT_LINK_H
#define CLIENT_TRANSPORT_LINK_H

#include "client/transport/descriptor.h"
#include "protocol/wire/address.h"
#include "protocol/wire/message.h"

/* One thread may send while another receives. */
struct link {
    int fd;            /* -1 while closed */
    struct file_id id; /* what fd is, unless the program has closed it */
    char socket[PATH_MAX];
    /* the timeout in seconds; with 0, wait as long as the daemon responds at all */
    double timeout;
    bool spins;            /* waits spin before they sleep; set if the device is not the CPU */
    bool greeted;          /* the hello exchange succeeded */
    bool closed_by_daemon; /* the daemon has said that it is closing the connection */
    const _Atomic bool *cancelled; /* may be NULL; once true, every wait ends with BLASD_LOST */
    /*
     * NULL, or a word in shared memory. The daemon stores a request's token there when the request
     * succeeds, a little before the reply can arrive.
     */
    _Atomic int64_t *beacon;
    int64_t token;   /* the number that identifies the latest awaited request */
    bool has_unread; /* skip the next reply, as when the beacon has already reported it */
    struct outbox out;
    struct inbox in;
};

/* Values that link_open accepts in place of a device's index. */
enum { DEVICE_ANY = -1, DEVICE_NONE = -2 /* for control requests only */ };
enum { DEVICE_FOR_SINGLE = -3, DEVICE_FOR_DOUBLE = -4 };

/*
 * Connects and says hello, waiting up to `timeout` seconds for the daemon. A NULL path means
 * BLASD_SOCKET, else the user's socket, else the machine's. `hello` receives the daemon's reply,
 * and may be NULL. On failure the socket is left closed. On success later waits have no timeout.
 */
blasd_status link_open(struct link *link, const char *path, int device, double timeout,
                       const msgpack_object **hello, struct error *err);

/* Likewise, for a connection that the process can do without. A daemon short of room refuses it. */
blasd_status link_open_extra(struct link *link, const char *path, int device, double timeout,
                             const msgpack_object **hello, struct error *err);
void link_close(struct link *link);

/* False once the socket is closed, whether by us or by the program. */
bool link_is_open(const struct link *link);

/* Sends the bytes, and with them `fd` unless it is -1. */
blasd_status link_write(struct link *link, const char *bytes, size_t size, int fd,
                        struct error *err);

/* Likewise for the frames in the outbox, which it empties. */
blasd_status link_send(struct link *link, int fd, struct error *err);

/*
 * Waits for the next reply, and returns its status. `reply` may be NULL; it is valid until the next
 * one is received. After any of these functions returns BLASD_LOST, only link_close may be called.
 */
blasd_status link_receive(struct link *link, const msgpack_object **reply, struct error *err);

/* Sends the outbox, whose last frame alone wants a reply, and waits for that request's outcome. */
blasd_status link_await(struct link *link, struct error *err);

/* Ends the frame that request_begin began in the outbox, sends, and receives. */
blasd_status link_ask(struct link *link, const msgpack_object **reply, struct error *err);

#endif
