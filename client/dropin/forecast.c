#include "client/dropin/forecast.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "client/dropin/emulate.h"
#include "protocol/util.h"

/* Work counts flops, and a byte of memory traffic as this many. */
static const double FLOPS_PER_BYTE = 10;

/* The daemon must promise no more than this share of the host's time. */
static const double MARGIN = 0.75;

/* No daemon does better than this; so a fast host is never even compared with it. */
static const double LEAST_DAEMON_SECONDS = 50e-6, BEST_LINK = 40e9;

/* The host's time on large calls after which connecting costs too little to see. */
static const double SECONDS_BEFORE_CONNECTING = 5e-3;

/* Until a call has been timed: bytes a second that one thread copies, and that a ring is set up. */
static const double COPY_RATE = 4e9, RING_RATE = 1.4e9;

/* The share of what was lost for want of a ring that may be spent on one. */
static const double RING_INVESTMENT = 0.25;

/* Sampling the host, and trying the loser again, each take at most one part in this many. */
enum { EXPLORATION = 64 };

/* Small products, and a program's first calls, show the host slower than it is: by this much. */
static const double SAMPLE_DOUBT = 3, OTHER_CLASS_DOUBT = 1.5, DOUBT_BY_CALLS[] = { 0, 2, 1.4, 1 };

/* A faster call is believed at once. A slower one raises a cost by no more than this. */
static const double MAX_RISE[VENUE_COUNT] = { [ON_DAEMON] = 2, [ON_HOST] = 1.1 };

/* After a call, OpenBLAS's threads spin for about this long, and so hinder those that copy. */
static const double AFTERMATH_SECONDS = 0.15;

/* A quote's round trip is spent again on the uploads and on the download. */
enum { ROUND_TRIPS = 4 };

/* Each result with an Inf or a NaN from the daemon doubles finite_wanted, up to this. */
enum { MAX_FINITE_WANTED = 64 };

enum { MIN_SAMPLE_ORDER = 128, MAX_SAMPLE_ORDER = 1024 };
enum { LEAST_WORK_LOG = 20, WORK_CLASSES = 28, INTENSITY_CLASSES = 10 };

struct lesson {
    double cost[VENUE_COUNT];      /* seconds for a unit of work; 0 if unknown */
    double elsewhere[VENUE_COUNT]; /* seconds spent in the other venue since this one was tried */
    double last[VENUE_COUNT];      /* seconds that the latest call there really took */
    double hindered;               /* the daemon's cost when last in such an aftermath */
    double patience;               /* seconds that may yet be lost in sitting one out */
    double not_before;
    int host_calls;
    int finite_wanted; /* results in a row from the host, before the daemon is tried again */
    int finite_seen;   /* since the last that held an Inf or a NaN */
};

/*
 * The lock is for all lessons and paces, and the variables below. A signal handler may jump away
 * from a thread that holds it, or that has a claim. So both lapse; at worst an estimate suffers.
 */
static const double LOCK_SECONDS = 0.1, CLAIM_SECONDS = 1, CLAIM_DOUBT = 10;
static atomic_flag locked = ATOMIC_FLAG_INIT;

static double host_seconds; /* spent on large calls */
static double aftermath_end;
static double claims; /* of the threads that hold or await the connection */
static double claims_lapse;
static double forgone; /* seconds lost for want of a ring */

static void lock(void)
{
    if (!atomic_flag_test_and_set(&locked))
        return;
    for (const double deadline = now() + LOCK_SECONDS;
         atomic_flag_test_and_set(&locked) && now() < deadline;)
        sched_yield();
}

static void unlock(void)
{
    atomic_flag_clear(&locked);
}

static void after_fork_in_child(void)
{
    unlock();
    host_seconds = claims = forgone = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static struct call sample_call(enum precision precision, int64_t n)
{
    return (struct call){ .op = OP_GEMM,
                          .precision = precision,
                          .layout = BLASD_COL_MAJOR,
                          .transa = BLASD_NO_TRANS,
                          .transb = BLASD_NO_TRANS,
                          .m = n,
                          .n = n,
                          .k = n,
                          .lda = n,
                          .ldb = n,
                          .ldc = n,
                          .alpha.re = 1 };
}

/* Flops a second in the better of two products of zeros, or 0. */
static double sample_rate(const struct binding *binding, const struct call *call)
{
    const size_t bytes = (size_t)(call->n * call->n * precision_size(call->precision));
    /* Not from malloc, whose later choices for the program depend on what has been freed. */
    char *memory =
        mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double rate = 0;

    if (memory == MAP_FAILED)
        return 0;
    for (int round = 0; round < 2; round++) {
        const double start = now();

        host_gemm(binding, call, memory, memory, memory + bytes);
        rate = fmax(rate, call_flops(call) / fmax(now() - start, 1e-9));
    }
    munmap(memory, 2 * bytes);
    return rate;
}

/* So that a program's very first call can go to the daemon. Lets go of the lock meanwhile. */
static void sample_host(const struct binding *binding, enum precision precision, double flops)
{
    struct pace *pace = &binding->host->pace[precision];
    int64_t order = MAX_SAMPLE_ORDER;
    struct call call = sample_call(precision, order);
    double rate;

    while (order >= MIN_SAMPLE_ORDER && EXPLORATION * call_flops(&call) > flops)
        call = sample_call(precision, order /= 2);
    if (!binding->gemm || order < MIN_SAMPLE_ORDER || order <= pace->sampled)
        return;
    unlock();
    rate = sample_rate(binding, &call);
    lock();
    aftermath_end = now() + AFTERMATH_SECONDS;
    pace->rate = fmax(pace->rate, SAMPLE_DOUBT * rate);
    pace->sampled = rate > 0 ? max64(pace->sampled, order) : pace->sampled;
}

static struct lesson *find_lesson(struct binding *binding, double work, double traffic)
{
    const int64_t size = clamp64(ilogb(work) - LEAST_WORK_LOG, 0, WORK_CLASSES - 1);
    const int64_t intensity =
        clamp64(ilogb(work / (FLOPS_PER_BYTE * traffic)), 0, INTENSITY_CLASSES - 1);

    if (!binding->lessons) {
        /* Not from malloc, whose locks a jump out of a signal handler would leave held. */
        void *memory = mmap(NULL, sizeof(struct lesson[WORK_CLASSES][INTENSITY_CLASSES]),
                            PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (memory == MAP_FAILED)
            return NULL;
        binding->lessons = memory;
    }
    return &binding->lessons[size * INTENSITY_CLASSES + intensity];
}

/* The least that the host may take, or 0 if there is no telling. */
static double expect_host(const struct forecast *f)
{
    const struct lesson *lesson = f->lesson;

    if (lesson->host_calls > 0)
        return f->work * lesson->cost[ON_HOST] / DOUBT_BY_CALLS[lesson->host_calls];
    return f->pace->sampled ? f->work / f->pace->rate : 0;
}

/* Whether the other venue has run for long enough to pay for trying this one again. */
static bool is_stale(const struct forecast *f, enum venue venue)
{
    const struct lesson *lesson = f->lesson;
    const double winner = f->seconds[venue == ON_HOST ? ON_DAEMON : ON_HOST];
    const double hindered = f->work * lesson->hindered;
    const double aftermath = hindered > winner ? AFTERMATH_SECONDS * (1 - winner / hindered) : 0;

    return lesson->elsewhere[venue] >
           EXPLORATION * (fmax(f->seconds[venue], lesson->last[venue]) + aftermath);
}

static const char *objection(struct forecast *f)
{
    const double allowed = MARGIN * f->seconds[ON_HOST];
    const double least = LEAST_DAEMON_SECONDS + f->traffic / BEST_LINK;

    f->watches_result = f->lesson->finite_seen < f->lesson->finite_wanted;
    if (f->watches_result)
        return "a recent result held an Inf or a NaN";
    if (f->seconds[ON_HOST] == 0 || is_stale(f, ON_HOST))
        return "to time the host";
    if (is_stale(f, ON_DAEMON))
        f->seconds[ON_DAEMON] = f->lesson->cost[ON_DAEMON] = 0;
    if (fmax(least, f->seconds[ON_DAEMON]) > allowed)
        return "no clear gain";
    if (host_seconds + f->seconds[ON_HOST] < SECONDS_BEFORE_CONNECTING)
        return "too little work so far";
    if (now() < f->lesson->not_before)
        return "the daemon was not free for such a call";
    if (now() > claims_lapse)
        claims = 0;
    if (claims + fmax(least, f->seconds[ON_DAEMON]) > allowed)
        return "other threads are using the daemon";
    return NULL;
}

const char *forecast_begin(struct forecast *f, struct binding *binding, const struct call *call)
{
    const double flops = call_flops(call);
    const char *reason = "out of memory";

    f->traffic = call_traffic(call);
    f->work = flops + FLOPS_PER_BYTE * f->traffic;
    f->pace = &binding->host->pace[call->precision];
    if (f->work < 1 << LEAST_WORK_LOG || f->traffic == 0)
        return "small";
    lock();
    f->lesson = find_lesson(binding, f->work, f->traffic);
    if (f->lesson) {
        if (f->lesson->host_calls == 0)
            sample_host(binding, call->precision, flops);
        f->seconds[ON_HOST] = expect_host(f);
        f->seconds[ON_DAEMON] = f->work * f->lesson->cost[ON_DAEMON];
        reason = objection(f);
    }
    if (!reason) {
        f->claim = f->seconds[f->seconds[ON_DAEMON] > 0 ? ON_DAEMON : ON_HOST];
        claims += f->claim;
        claims_lapse = now() + CLAIM_SECONDS + CLAIM_DOUBT * claims;
    }
    unlock();
    return reason;
}

static double expect_daemon(const struct forecast *f, const struct offer *offer)
{
    const double link = fmin(fmax(offer->quote.link, 1), offer->copiers * COPY_RATE);

    return ROUND_TRIPS * fmin(offer->round_trip, LEAST_DAEMON_SECONDS) + offer->quote.seconds +
           f->traffic / link;
}

static const char *weigh(struct forecast *f, const struct offer *offer)
{
    struct lesson *lesson = f->lesson;
    double saving;

    if (lesson->cost[ON_DAEMON] == 0) {
        lesson->cost[ON_DAEMON] = expect_daemon(f, offer) / f->work;
        lesson->patience = lesson->elsewhere[ON_DAEMON] / EXPLORATION;
        lesson->elsewhere[ON_DAEMON] = 0;
    }
    f->seconds[ON_DAEMON] = f->work * lesson->cost[ON_DAEMON];
    saving = MARGIN * f->seconds[ON_HOST] - f->seconds[ON_DAEMON];
    if (saving < 0)
        return "no clear gain";
    if (saving < offer->quote.backlog) {
        lesson->not_before =
            now() + fmin(offer->quote.backlog - saving, EXPLORATION * offer->round_trip);
        return "the daemon is busy";
    }
    if (saving + RING_INVESTMENT * forgone < (double)offer->new_ring / RING_RATE) {
        forgone += saving + offer->round_trip / RING_INVESTMENT; /* asking is lost outright */
        return "not yet worth setting up shared memory";
    }
    return NULL;
}

const char *forecast_weigh(struct forecast *f, const struct offer *offer)
{
    const char *reason;

    if (!offer->quote.ready) {
        forecast_postpone(f, EXPLORATION * offer->round_trip);
        return "the daemon is preparing its kernels";
    }
    lock();
    reason = weigh(f, offer);
    unlock();
    return reason;
}

void forecast_withdraw(struct forecast *f)
{
    lock();
    claims = fmax(claims - f->claim, 0);
    f->claim = 0;
    unlock();
}

void forecast_postpone(const struct forecast *f, double seconds)
{
    lock();
    f->lesson->not_before = now() + seconds;
    unlock();
}

/* Whether a call on the daemon says nothing of those to come, once the host has settled. */
static bool is_excused(const struct forecast *f, double seconds)
{
    struct lesson *lesson = f->lesson;
    const double left = aftermath_end - (now() - seconds);

    if (left < 0)
        return false;
    if (left > AFTERMATH_SECONDS / 2) /* later on, it may really be over */
        lesson->hindered = seconds / f->work;
    lesson->patience -= fmax(seconds - f->seconds[ON_HOST], 0);
    return lesson->patience >= 0;
}

void forecast_learn(const struct forecast *f, enum venue venue, double seconds)
{
    struct lesson *lesson = f->lesson;
    const double cost = fmax(seconds, 1e-9) / f->work;
    double rise = MAX_RISE[venue];

    lock();
    if (venue == ON_HOST) {
        aftermath_end = now() + AFTERMATH_SECONDS;
        lesson->patience = fmax(lesson->patience, lesson->elsewhere[ON_HOST] / EXPLORATION);
    } else if (is_excused(f, seconds)) {
        rise = 1;
    }
    lesson->cost[venue] = lesson->cost[venue] > 0 ? fmin(cost, rise * lesson->cost[venue]) : cost;
    lesson->last[venue] = seconds;
    lesson->elsewhere[venue] = 0;
    lesson->elsewhere[venue == ON_HOST ? ON_DAEMON : ON_HOST] += seconds;
    if (venue == ON_HOST) {
        lesson->host_calls += lesson->host_calls < (int)COUNT(DOUBT_BY_CALLS) - 1;
        f->pace->rate = fmax(f->pace->rate, OTHER_CLASS_DOUBT / cost);
        host_seconds += seconds;
    }
    unlock();
}

void forecast_learn_result(const struct forecast *f, enum venue venue, bool finite)
{
    struct lesson *lesson = f->lesson;

    lock();
    if (venue == ON_DAEMON)
        lesson->finite_wanted = finite
                                    ? (int)max64(lesson->finite_wanted - 1, 0)
                                    : (int)clamp64(2 * lesson->finite_wanted, 1, MAX_FINITE_WANTED);
    if (venue == ON_HOST || !finite)
        lesson->finite_seen = finite ? lesson->finite_seen + 1 : 0;
    unlock();
}
