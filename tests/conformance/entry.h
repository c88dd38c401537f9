/* The ways into the product: a library, a family of names, and where the operands are put. */
#ifndef TESTS_CONFORMANCE_ENTRY_H
#define TESTS_CONFORMANCE_ENTRY_H

#include <stdio.h>

#include "tests/conformance/binding.h"

enum memory { MEMORY_ORDINARY, MEMORY_SHARED, MEMORY_DEVICE, MEMORY_MIXED };

struct entry {
    const char *name;
    struct binding binding;
    enum memory memory;
    int64_t calls, idle_calls; /* made so far, and how many of those left nothing to compute */
};

void entry_print_names(FILE *out);

/* Exits if there is no such entry or it cannot be opened. */
struct entry entry_open(const char *name, const char *folder);
void entry_close(struct entry *entry);

/* Fortran has no row-major layout. */
bool entry_accepts(const struct entry *entry, const struct problem *p);

/* The rest fail the running test if the product reports an error. */

/* Solves the problem in place, in `arena`: the problem's own or a copy of it. */
void entry_solve(struct entry *entry, const struct problem *p, unsigned char *arena);

/* Makes the call on arrays that are already where they should be. */
void entry_call(struct entry *entry, const struct problem *p, void *const address[ARGUMENT_COUNT]);

/* Shared or device memory, and a copy between any two kinds. */
void *entry_alloc(const struct entry *entry, enum memory memory, int64_t bytes);
void entry_free(const struct entry *entry, void *memory);
void entry_copy(const struct entry *entry, void *to, const void *from, int64_t bytes);

#endif
