/* This runs in the program's floating-point environment, so its times are integer nanoseconds. */
#include "client/dropin/copy_loops.h"

#include <errno.h>

#include "client/dropin/cost_model.h"
#include "client/dropin/host_speed.h"
#include "client/dropin/parallel_copy.h"
#include "client/dropin/values.h"
#include "protocol/util/cpus.h"

/* A shorter copy is not worth dividing, and a longer one would delay a jump out of it. */
enum { LEAST_ELEMENTS = 1 << 10, LEAST_CONTIGUOUS = 1 << 12, MOST_ELEMENTS = 1 << 24 };

/* The host does a loop's first calls, and is timed on the next. A long loop counts as several. */
enum { FIRST_TIMED = 8, TIMED_CALLS = 17, LONGEST_LOOP = 1024 };

/* A shorter part does not repay handing it over. Starting the threads takes about this long. */
enum { PART_NANOSECONDS = 2500, START_NANOSECONDS = 250 * 1000 };

/* Threads start only with credit. They then go on until it is this far below 0. */
enum { MOST_DEBT = 2 * 1000 * 1000, MOST_CREDIT = 10 * 1000 * 1000 };

/* This thread's latest calls, which differ only in that their addresses rise. */
static _Thread_local struct loop {
    struct strided_copy last;
    int64_t calls;
    int64_t timing_began, timed; /* when the first timed call began, and the sum of those calls */
    int64_t longest;             /* of those, which may have been interrupted */
    int64_t ended;               /* when the last divided call did, or 0 */
    int parts;
} loop;

/* Nanoseconds that dividing may yet lose. Its gains add to this, and so does time on the host. */
static _Atomic int64_t credit;

typedef void copy_function(union word n, union word x, union word incx, union word y,
                           union word incy);

static int64_t nanoseconds(void)
{
    struct timespec t;

    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

static void add_credit(int64_t gain)
{
    credit = min64(credit + gain, MOST_CREDIT);
}

static void call_host(const struct binding *binding, const union word words[5])
{
    ((copy_function *)binding->function)(words[0], words[1], words[2], words[3], words[4]);
}

static int64_t integer_of(const struct binding *binding, union word word)
{
    return size_value(word, binding->symbol->cblas, binding->wide);
}

/* Returns whether the call can be divided: if the order of its elements makes no difference. */
static bool read_copy(const struct binding *binding, const union word words[5],
                      struct strided_copy *out)
{
    const int64_t n = integer_of(binding, words[0]);
    const int64_t element = precision_size(binding->symbol->precision);

    if (n < LEAST_ELEMENTS || n > MOST_ELEMENTS)
        return false;

    const int64_t incx = integer_of(binding, words[2]), incy = integer_of(binding, words[4]);
    const uintptr_t x = (uintptr_t)words[1].pointer, y = (uintptr_t)words[3].pointer;

    if (min64(incx, incy) < 1 || max64(incx, incy) > INT32_MAX ||
        (incx == 1 && incy == 1 && n < LEAST_CONTIGUOUS))
        return false;
    *out = (struct strided_copy){
        words[1].pointer, words[3].pointer, incx * element, incy * element, n, element,
    };
    return x < y ? y - x >= (uintptr_t)((n - 1) * out->from_step + element)
                 : x - y >= (uintptr_t)((n - 1) * out->to_step + element);
}

static bool continues_loop(const struct strided_copy *copy)
{
    const struct strided_copy *last = &loop.last;

    return copy->count == last->count && copy->element == last->element &&
           copy->from_step == last->from_step && copy->to_step == last->to_step &&
           (uintptr_t)copy->from > (uintptr_t)last->from &&
           (uintptr_t)copy->to > (uintptr_t)last->to && loop.calls < LONGEST_LOOP;
}

static int64_t time_on_host(void)
{
    return (loop.timed - loop.longest) / (TIMED_CALLS - 1);
}

/* A host that cannot say how many threads it may use is taken to have one. */
static int allowed_threads(struct host *host)
{
    const int threads = host_threads(host);

    return host->count_threads ? (int)min64(threads, usable_cpus()) : 1;
}

/* A program that does other work between the calls gets no threads: they would spin meanwhile. */
static void time_host(const struct binding *binding, const union word words[5])
{
    const int64_t start = nanoseconds();
    int64_t end;

    call_host(binding, words);
    end = nanoseconds();
    if (loop.timed == 0)
        loop.timing_began = start;
    loop.timed += end - start;
    loop.longest = max64(loop.longest, end - start);
    if (loop.calls < FIRST_TIMED + TIMED_CALLS || 4 * loop.timed < 3 * (end - loop.timing_began))
        return;
    loop.parts = (int)min64(time_on_host() / PART_NANOSECONDS, MAX_COPY_PARTS);
    if (loop.parts > 1)
        loop.parts = (int)min64(loop.parts, allowed_threads(binding->host));
}

/* Returns false if the host must do the call. */
static bool try_threads(const struct strided_copy *copy)
{
    const int64_t on_host = time_on_host();
    int64_t start;

    if (credit < (loop.ended ? -MOST_DEBT : 0) || loop.calls * on_host < START_NANOSECONDS) {
        add_credit(on_host / EXPLORATION);
        loop.ended = 0;
        return false;
    }
    start = nanoseconds();
    if ((loop.ended && start - loop.ended > on_host) || !parallel_copy(copy, loop.parts)) {
        loop = (struct loop){ *copy };
        return false;
    }
    loop.ended = nanoseconds();
    add_credit(on_host - (loop.ended - start));
    return true;
}

static void add_to_loop(const struct binding *binding, const union word words[5],
                        const struct strided_copy *copy)
{
    const int saved_errno = errno;

    if (!continues_loop(copy))
        loop = (struct loop){ 0 };
    loop.last = *copy;
    loop.calls++;
    if (loop.calls > FIRST_TIMED && loop.calls <= FIRST_TIMED + TIMED_CALLS)
        time_host(binding, words);
    else if (loop.parts <= 1 || !try_threads(copy))
        call_host(binding, words);
    errno = saved_errno;
}

/* A host's CBLAS may call its Fortran routine, which brings the very same copy here again. */
void copy_loops_call(const struct binding *binding, const union word words[5])
{
    struct strided_copy copy;

    if (read_copy(binding, words, &copy) &&
        (copy.from != loop.last.from || copy.to != loop.last.to))
        add_to_loop(binding, words, &copy);
    else
        call_host(binding, words);
}

void copy_loops_shortcut(union word n, union word x, union word incx, union word y, union word incy,
                         double real0, double real1, double real2, double real3, double real4,
                         double real5, double real6, double real7)
{
    const struct binding *binding = (union real){ real7 }.pointer;

    (void)real0, (void)real1, (void)real2, (void)real3, (void)real4, (void)real5, (void)real6;
    if (integer_of(binding, n) < LEAST_ELEMENTS)
        ((copy_function *)binding->function)(n, x, incx, y, incy);
    else
        copy_loops_call(binding, (union word[]){ n, x, incx, y, incy });
}
