/* For C and for assembly. */
#ifndef CLIENT_DROPIN_STUBS_H
#define CLIENT_DROPIN_STUBS_H

/* Enough for every symbol of a dozen host libraries. */
#define MAX_STUBS 8192
#define STUB_BYTES 32

/* Each stub has a struct binding, of this size. */
#define BINDING_BYTES 64

#endif
