/*
 * Tests offsets of 2^31 elements and more, cheaply. A tiny problem is spread over a huge block of
 * memory, with strides that still fit in 32 bits, so that little of the block is ever touched. A
 * "run" is a contiguous column or row of a matrix, or one element of a vector.
 */
#include <sys/mman.h>

#include "tests/conformance/reference.h"
#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"
#include "tests/conformance/verify.h"

enum {
    RUNS = 3,
    PITCH = (1 << 30) + 3, /* elements between an operand's runs */
    SLOT = 16,             /* elements between operands; more than any run has */
};

/* One block serves all the tests of a precision: a device may be slow to allocate so much. */
static struct block {
    unsigned char *start;
    int64_t bytes;
} block;

static void release_block(void)
{
    if (block.start && settings.entry.memory == MEMORY_ORDINARY)
        munmap(block.start, block.bytes);
    else if (block.start)
        entry_free(&settings.entry, block.start);
    block = (struct block){ 0 };
}

static void reserve_block(enum precision precision)
{
    const int64_t bytes =
        ((RUNS - 1) * (int64_t)PITCH + ARGUMENT_COUNT * SLOT) * precision_size(precision);

    if (bytes <= block.bytes)
        return;
    release_block();
    if (settings.entry.memory == MEMORY_ORDINARY)
        block.start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    else
        block.start = entry_alloc(&settings.entry, settings.entry.memory, bytes);
    assert_ptr_not_equal(block.start, MAP_FAILED);
    block.bytes = bytes;
}

static struct problem spread(const struct problem *p)
{
    struct problem far = *p;

    for (enum argument a = A; a <= RESULT; a++) {
        struct operand *o = &far.operand[a];

        o->offset = a * SLOT * precision_size(p->routine->precision);
        if (o->stride != 0)
            o->stride = o->stride < 0 ? -PITCH : PITCH;
    }
    return far;
}

static int64_t run_at(const struct operand *o, int64_t run)
{
    return o->offset + run * llabs(o->stride) * precision_size(o->type);
}

static void copy_runs(unsigned char *to, const struct operand *there, const unsigned char *from,
                      const struct operand *here)
{
    const int64_t bytes = operand_run_length(here) * precision_size(here->type);

    for (int64_t run = 0; run < operand_runs(here) && bytes > 0; run++)
        entry_copy(&settings.entry, to + run_at(there, run), from + run_at(here, run), bytes);
}

static void check(const struct problem *p)
{
    const struct problem far = spread(p);
    unsigned char *expected = reference_solve(p);
    unsigned char *outcome = duplicate(p->arena, p->bytes);
    void *address[ARGUMENT_COUNT] = { 0 };

    for (enum argument a = A; a <= RESULT; a++) {
        copy_runs(block.start, &far.operand[a], p->arena, &p->operand[a]);
        address[a] = block.start + far.operand[a].offset;
    }
    entry_call(&settings.entry, &far, address);
    for (enum argument a = A; a <= RESULT; a++)
        if (p->operand[a].output)
            copy_runs(outcome, &p->operand[a], block.start, &far.operand[a]);
    verify(p, expected, outcome);
    free(outcome);
    free(expected);
}

static void reaches_far_elements(void **state)
{
    const struct routine *routine = *state;
    const struct limits limits = { .least = RUNS, .size = RUNS, .length = RUNS, .work = INT64_MAX };

    reserve_block(routine->precision);
    for (int64_t number = settings.first; number < settings.first + settings.cases; number++) {
        struct problem p = draw_problem(routine, settings.seed, number, &limits);

        if (settings.verbose)
            problem_print(&p);
        if (entry_accepts(&settings.entry, &p))
            check(&p);
        free(p.arena);
    }
}

int test_far_strides(void)
{
    const int failed = test_routines(reaches_far_elements, NULL);

    release_block();
    return failed;
}
