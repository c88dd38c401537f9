#include "daemon/tune/space.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/routines/reference/random.h"

/* A range with up to this many values is tried whole. */
enum { SHORT_RANGE = 16 };

/* In a larger region a parameter takes powers of two only, or hardly any point would be valid. */
static const double MOST_FINE_COMBINATIONS = 1 << 26;

/* Filling one window looks at no more combinations than this. */
enum { MAX_LOOKS = 1 << 20 };

/* A point is dropped if its estimate is below these shares of the best in its region, or in any. */
static const double OWN_FLOOR = 0.5, COMMON_FLOOR = 0.2;

double space_random(struct space *space)
{
    return (double)(next_random(&space->random) >> 11) * 0x1p-53;
}

int space_random_below(struct space *space, int count)
{
    return (int)(next_random(&space->random) % (uint64_t)count);
}

static void axis_add(struct axis *axis, int value)
{
    int at = 0;

    while (at < axis->count && axis->values[at] < value)
        at++;
    if ((at < axis->count && axis->values[at] == value) || axis->count == MAX_AXIS_VALUES)
        return;
    memmove(axis->values + at + 1, axis->values + at, (size_t)(axis->count++ - at) * sizeof value);
    axis->values[at] = value;
}

/* The powers of two in the range; if `fine`, also 3 times those, or every value of a short one. */
static struct axis axis_of(const struct parameter *p, int start, bool fine)
{
    const bool whole = !p->power_of_two && (p->words || (fine && p->max - p->min < SHORT_RANGE));
    struct axis axis = { 0 };

    axis_add(&axis, start);
    axis_add(&axis, p->min);
    if (p->tuner_never_raises)
        return axis;
    for (int value = p->min; whole && value <= p->max; value++)
        axis_add(&axis, value);
    for (int64_t power = 1; power <= p->max; power *= 2) {
        if (power >= p->min)
            axis_add(&axis, (int)power);
        if (fine && !p->power_of_two && 3 * power >= p->min && 3 * power <= p->max)
            axis_add(&axis, (int)(3 * power));
    }
    return axis;
}

/* Returns the number of combinations. */
static double build_axes(struct region *region, bool fine)
{
    const struct parameter *parameters = families[region->family]->parameters;
    double size = 1;

    region->size = 1;
    for (int i = 0; parameters[i].name; i++) {
        region->axes[i] = axis_of(&parameters[i], region->start.value[i], fine);
        region->dimensions = i + 1;
        region->size *= (uint64_t)region->axes[i].count;
        size *= region->axes[i].count;
    }
    return size;
}

blasd_status space_add(struct space *space, enum family_id family, const struct tuning *start,
                       struct error *err)
{
    struct region region = { .family = family, .start = *start };

    if (space->region_count == MAX_REGIONS ||
        (build_axes(&region, true) > MOST_FINE_COMBINATIONS && build_axes(&region, false) > 0x1p62))
        return FAIL(err, BLASD_LIMIT, "%s has too many values to search", families[family]->name);
    region.window = calloc(WINDOW, sizeof *region.window);
    if (!region.window)
        return error_from_errno(err, "starting a search");
    space->regions[space->region_count++] = region;
    return BLASD_OK;
}

static int compare_points(const void *first, const void *second)
{
    const struct point *a = first, *b = second;

    return a->region != b->region ? a->region - b->region
                                  : memcmp(&a->tuning, &b->tuning, sizeof a->tuning);
}

static int compare_estimates(const void *first, const void *second)
{
    const struct point *a = first, *b = second;

    return (a->estimate > b->estimate) - (a->estimate < b->estimate);
}

static bool is_dropped(const struct space *space, const struct point *point)
{
    double floor = OWN_FLOOR * space->regions[point->region].best_estimate;

    for (int r = 0; r < space->region_count; r++)
        floor = fmax(floor, COMMON_FLOOR * space->regions[r].best_estimate);
    return space->uses_model && point->estimate < floor;
}

static bool is_valid(struct space *space, struct point *point)
{
    point->estimate =
        space->estimate_speed(space->context, space->regions[point->region].family, &point->tuning);
    return point->estimate >= 0;
}

/* The axes rule this out, but a point may come from elsewhere, such as another size's winner. */
static bool raises_forbidden_parameter(const struct space *space, const struct point *point)
{
    const struct region *region = &space->regions[point->region];
    const struct parameter *parameters = families[region->family]->parameters;

    for (int i = 0; parameters[i].name; i++) {
        if (parameters[i].tuner_never_raises && point->tuning.value[i] > region->start.value[i])
            return true;
    }
    return false;
}

bool space_accepts(struct space *space, struct point *point)
{
    return !tfind(point, &space->claimed, compare_points) &&
           !raises_forbidden_parameter(space, point) && is_valid(space, point) &&
           !is_dropped(space, point);
}

/* Without the memory for it, the point may be tried twice. */
void space_claim(struct space *space, const struct point *point)
{
    struct point *copy = malloc(sizeof *copy), **kept = NULL;

    if (copy)
        kept = tsearch(memcpy(copy, point, sizeof *copy), &space->claimed, compare_points);
    if (!kept || *kept != copy)
        free(copy);
}

static void fill_window(struct space *space, int index)
{
    struct region *region = &space->regions[index];

    for (int looks = 0; looks < MAX_LOOKS && region->left && region->waiting < WINDOW; looks++) {
        struct point point = { .region = index };
        uint64_t rest = region->position;

        for (int i = 0; i < region->dimensions; i++) {
            const struct axis *axis = &region->axes[i];

            point.tuning.value[i] = axis->values[rest % (uint64_t)axis->count];
            rest /= (uint64_t)axis->count;
        }
        region->position = (region->position + region->stride) % region->size;
        region->left--;
        if (is_valid(space, &point)) {
            region->best_estimate = fmax(region->best_estimate, point.estimate);
            region->window[region->waiting++] = point;
        }
    }
}

/* Removes the points that the model drops, and orders the rest so that the next to try is last. */
static void filter_window(struct space *space, struct region *region)
{
    const int count = region->waiting;

    region->waiting = 0;
    for (int i = 0; i < count; i++) {
        if (!is_dropped(space, &region->window[i]))
            region->window[region->waiting++] = region->window[i];
    }
    space->valid += count;
    space->dropped += count - region->waiting;
    /* Shuffle, since a constant stride leaves patterns in the order. */
    for (int i = 0; i < region->waiting; i++) {
        const int other = space_random_below(space, i + 1);
        const struct point point = region->window[i];

        region->window[i] = region->window[other];
        region->window[other] = point;
    }
    if (space->ranked && space->uses_model)
        qsort(region->window, (size_t)region->waiting, sizeof *region->window, compare_estimates);
}

static bool are_coprime(uint64_t a, uint64_t b)
{
    return b ? are_coprime(b, a % b) : a == 1;
}

void space_open(struct space *space, double fraction, bool ranked)
{
    space->ranked = ranked;
    for (int r = 0; r < space->region_count; r++) {
        struct region *region = &space->regions[r];

        region->position = next_random(&space->random) % region->size;
        do
            region->stride = next_random(&space->random) % region->size;
        while (!are_coprime(region->stride, region->size));
        region->left =
            fraction < 1 ? (uint64_t)ceil(fraction * (double)region->size) : region->size;
        fill_window(space, r);
    }
    for (int r = 0; r < space->region_count; r++)
        filter_window(space, &space->regions[r]);
}

bool space_scan(struct space *space, int index, struct point *out)
{
    struct region *region = &space->regions[index];

    for (;;) {
        if (region->waiting == 0) {
            fill_window(space, index);
            filter_window(space, region);
        }
        /* If a whole window has no usable point, the rest of the region is not worth scanning. */
        if (region->waiting == 0) {
            region->left = 0;
            return false;
        }
        *out = region->window[--region->waiting];
        if (space_accepts(space, out)) {
            space_claim(space, out);
            return true;
        }
    }
}

void space_release(struct space *space)
{
    while (space->region_count > 0)
        free(space->regions[--space->region_count].window);
    tdestroy(space->claimed, free);
    space->claimed = NULL;
}
