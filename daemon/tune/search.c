#include "daemon/tune/search.h"

#include <math.h>

#include "protocol/util/util.h"

enum {
    OPENING_POINTS = 4, /* from the scan of each region, before annealing begins */
    ATTEMPTS = 1000,    /* at finding a point that the space accepts */
    NEIGHBOURS = 4,     /* among which the model chooses */
};

/* How often the region with the best point so far gets the next try. */
static const double LEADER_SHARE = 0.75;

static bool has_result(const struct scored_point *scored)
{
    return scored->cost > 0 && scored->cost < INFINITY;
}

static void keep_better(struct scored_point *scored, const struct point *point, double cost)
{
    if (!has_result(scored) || cost < scored->cost)
        *scored = (struct scored_point){ *point, cost };
}

/* A geometrically distributed number, from 1 up. */
static int small_number(struct space *space, double chance_of_more)
{
    int number = 1;

    while (space_random(space) < chance_of_more)
        number++;
    return number;
}

static void mutate(struct space *space, struct point *point)
{
    const struct region *region = &space->regions[point->region];
    const int i = space_random_below(space, region->dimensions), steps = small_number(space, 0.3);
    const struct axis *axis = &region->axes[i];
    int at = 0;

    while (at < axis->count - 1 && axis->values[at] < point->tuning.value[i])
        at++;
    at += space_random_below(space, 2) ? steps : -steps;
    point->tuning.value[i] = axis->values[clamp64(at, 0, axis->count - 1)];
}

/*
 * Rules tie parameters together, so a neighbour may differ in several. The more attempts fail, the
 * more parameters change.
 */
static bool claim_neighbour(struct space *space, const struct point *centre, struct point *out)
{
    const int wanted = space->uses_model ? NEIGHBOURS : 1;
    int found = 0;

    for (int attempt = 0; attempt < ATTEMPTS && found < wanted; attempt++) {
        struct point point = *centre;

        for (int n = small_number(space, 0.4 + 0.5 * attempt / ATTEMPTS); n > 0; n--)
            mutate(space, &point);
        if (space_accepts(space, &point) && (found++ == 0 || point.estimate > out->estimate))
            *out = point;
    }
    if (found)
        space_claim(space, out);
    return found;
}

static bool anneal(struct search *search, int region, struct point *out)
{
    const struct scored_point *current = &search->regions[region].current;
    const bool has_current = has_result(current);

    if (search->regions[region].given <= OPENING_POINTS && space_scan(search->space, region, out))
        return true;
    return (has_current && claim_neighbour(search->space, &current->point, out)) ||
           space_scan(search->space, region, out);
}

/* Each parameter goes to the swarm's best value, to the particle's own best or to any, or stays. */
static bool move_particle(struct search *search, const struct particle *particle, struct point *out)
{
    const struct tune_settings *s = search->settings;
    const struct region *region = &search->space->regions[particle->position.region];
    const struct scored_point *global = &search->regions[particle->position.region].best;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        *out = particle->position;
        for (int i = 0; i < region->dimensions; i++) {
            const struct axis *axis = &region->axes[i];
            const double chance = space_random(search->space);
            const struct scored_point *guide =
                chance < s->global_influence ? global : &particle->best;
            const double guided = s->global_influence + s->local_influence;

            if (chance < guided && has_result(guide))
                out->tuning.value[i] = guide->point.tuning.value[i];
            else if (chance >= guided && chance < guided + s->random_influence)
                out->tuning.value[i] = axis->values[space_random_below(search->space, axis->count)];
        }
        if (space_accepts(search->space, out)) {
            space_claim(search->space, out);
            return true;
        }
    }
    return false;
}

/* Each region has a swarm of its own, since values mean nothing in another. */
static bool next_of_swarm(struct search *search, int region, struct point *out)
{
    const int index = search->regions[region].given % (int)search->settings->swarm_size;
    struct particle *particle = &search->regions[region].swarm[index];

    if (!(particle->placed && move_particle(search, particle, out)) &&
        !space_scan(search->space, region, out))
        return false;
    out->particle = index + 1;
    particle->position = *out;
    particle->placed = true;
    return true;
}

static bool claim_in(struct search *search, int region, struct point *out)
{
    const enum strategy strategy = search->settings->strategy;

    *out = (struct point){ .region = region, .tuning = search->space->regions[region].start };
    if (search->regions[region].given == 0 && space_accepts(search->space, out)) {
        space_claim(search->space, out);
        return true;
    }
    if (strategy == STRATEGY_PSO)
        return next_of_swarm(search, region, out);
    if (strategy == STRATEGY_ANNEALING)
        return anneal(search, region, out);
    return space_scan(search->space, region, out);
}

/* Regions take turns, but annealing and the swarm mostly choose the one with the best point. */
static int choose_region(struct search *search)
{
    const int count = search->space->region_count;
    const enum strategy strategy = search->settings->strategy;
    int leader = -1;

    for (int r = 0; r < count; r++) {
        const struct scored_point *best = &search->regions[r].best;

        if (!search->regions[r].exhausted && has_result(best) &&
            (leader < 0 || best->cost < search->regions[leader].best.cost))
            leader = r;
    }
    if (leader >= 0 && (strategy == STRATEGY_ANNEALING || strategy == STRATEGY_PSO) &&
        search->turn >= count * OPENING_POINTS && space_random(search->space) < LEADER_SHARE)
        return leader;
    for (int i = 0; i < count; i++) {
        const int region = search->turn++ % count;

        if (!search->regions[region].exhausted)
            return region;
    }
    return -1;
}

void search_open(struct search *search)
{
    const bool samples = search->settings->strategy == STRATEGY_RANDOM;

    space_open(search->space, samples ? search->settings->fraction : 1, !samples);
}

bool search_next(struct search *search, struct point *out)
{
    for (int region; (region = choose_region(search)) >= 0;) {
        if (claim_in(search, region, out)) {
            search->regions[region].given++;
            return true;
        }
        search->regions[region].exhausted = true;
    }
    return false;
}

void search_tell(struct search *search, const struct point *point, double cost, double progress)
{
    struct scored_point *current = &search->regions[point->region].current;
    const double temperature = search->settings->max_temperature * fmax(0, 1 - progress);

    keep_better(&search->regions[point->region].best, point, cost);
    if (point->particle)
        keep_better(&search->regions[point->region].swarm[point->particle - 1].best, point, cost);
    /* A point that is slower by the share `temperature` is taken with a chance of 1 / e. */
    if (!has_result(current) ||
        cost / current->cost - 1 < -temperature * log(1 - space_random(search->space)))
        *current = (struct scored_point){ *point, cost };
}
