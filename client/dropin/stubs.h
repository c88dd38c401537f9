/*
 * The sizes of stubs, for both C and assembly. A "stub" is a few instructions that stand in for one
 * BLAS function. Its "binding" (binding.h) says where its calls go.
 */
#ifndef CLIENT_DROPIN_STUBS_H
#define CLIENT_DROPIN_STUBS_H

/* Enough for every symbol of a dozen host libraries. */
#define MAX_STUBS 8192
#define STUB_BYTES 32

/* Each stub has a struct binding, of this size. */
#define BINDING_BYTES 64

#endif
