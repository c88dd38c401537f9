/*
 * replay FILE: compares the strategies on equal budgets, by running seeded searches over the
 * results of one exhaustive tune (`blasctl tune --strategy full --no-model --output FILE`, for one
 * shape).
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/params/set.h"
#include "daemon/tune/search.h"
#include "protocol/util/util.h"

enum { SEEDS = 200, JOBS = 8, MAX_ROWS = 1 << 16 };

static const int budgets[] = { 10, 25, 50, 100, 200 };
static const double NEAR = 0.99;

struct row {
    enum family_id family;
    struct tuning tuning;
    double estimate, cost;
};

static struct row rows[MAX_ROWS];
static int row_count;
static double least_cost = INFINITY;

static int compare_rows(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct row, tuning) + sizeof(struct tuning));
}

static const struct row *row_of(enum family_id family, const struct tuning *tuning)
{
    const struct row key = { .family = family, .tuning = *tuning };

    return bsearch(&key, rows, (size_t)row_count, sizeof key, compare_rows);
}

static double estimate_speed(void *context, enum family_id family, const struct tuning *tuning)
{
    const struct row *row = row_of(family, tuning);

    (void)context;
    return row ? row->estimate : -1;
}

static blasd_status read_row(json_t *result, struct error *err)
{
    const char *kernel, *stage, *name;
    struct row row = { .cost = INFINITY };
    struct set set = { 0 };
    json_t *values, *value;

    if (json_unpack(result, "{s:s, s:s, s:o, s:F, s?F}", "kernel", &kernel, "stage", &stage,
                    "values", &values, "estimate", &row.estimate, "cost", &row.cost) != 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "a result is incomplete");
    while (set.family < FAMILY_COUNT - 1 && strcmp(families[set.family]->name, kernel) != 0)
        set.family++;
    json_object_foreach(values, name, value) {
        if (set_value(&set, name, value, err))
            return err->status;
    }
    row.family = set.family;
    row.tuning = set.tuning;
    if (strcmp(stage, "search") == 0 && row_count < MAX_ROWS) {
        rows[row_count++] = row;
        least_cost = fmin(least_cost, row.cost);
    }
    return BLASD_OK;
}

/* Each family starts from a random row, as on a device of which nothing is known. */
static void lay_out(struct space *space, int seed, bool model)
{
    struct error ignored;

    *space = (struct space){ .estimate_speed = estimate_speed,
                             .uses_model = model,
                             .random = (uint64_t)seed };
    for (int first = 0, end; first < row_count; first = end) {
        for (end = first; end < row_count && rows[end].family == rows[first].family;)
            end++;
        space_add(space, rows[first].family,
                  &rows[first + space_random_below(space, end - first)].tuning, &ignored);
    }
}

/* The speed that it reaches, as a share of the best. JOBS points are on trial at once. */
static double replay(const struct tune_settings *settings, bool model, int seed, int budget)
{
    static struct space space;
    static struct search search;
    struct point out[JOBS];
    double best = INFINITY;

    lay_out(&space, seed, model);
    search = (struct search){ .space = &space, .settings = settings };
    search_open(&search);
    for (int given = 0, told = 0; told < budget; told++) {
        while (given < told + JOBS && search_next(&search, &out[given % JOBS]))
            given++;
        if (told == given)
            break;

        const struct point *point = &out[told % JOBS];
        const double cost = row_of(space.regions[point->region].family, &point->tuning)->cost;

        search_tell(&search, point, cost, (double)told / budget);
        best = fmin(best, cost);
    }
    space_release(&space);
    return least_cost / best;
}

static void print_strategy(enum strategy strategy, bool model)
{
    struct tune_settings settings;
    struct error ignored;

    tune_settings_read(NULL, &settings, &ignored);
    settings.strategy = strategy;
    settings.fraction = 1; /* the budget cuts it short */
    printf("| %s | %s |", strategy_names[strategy], model ? "yes" : "no");
    for (size_t b = 0; b < COUNT(budgets); b++) {
        double total = 0;
        int near = 0;

        for (int seed = 1; seed <= SEEDS; seed++) {
            const double share = replay(&settings, model, seed, budgets[b]);

            total += share;
            near += share >= NEAR;
        }
        printf(" %.2f (%.0f) |", 100 * total / SEEDS, 100.0 * near / SEEDS);
    }
    putchar('\n');
}

static void print_savings(void)
{
    static struct space space;
    double best = INFINITY;
    struct point point;
    int kept = 0, near = 0, near_kept = 0;

    lay_out(&space, 1, true);
    space_open(&space, 1, true);
    for (int r = 0; r < space.region_count; r++) {
        for (; space_scan(&space, r, &point); kept++) {
            const double cost = row_of(space.regions[r].family, &point.tuning)->cost;

            best = fmin(best, cost);
            near_kept += least_cost / cost >= NEAR;
        }
    }
    for (int i = 0; i < row_count; i++)
        near += least_cost / rows[i].cost >= NEAR;
    printf("The model keeps %d of %lld candidates, and %d of the %d within %.0f %% of the best. "
           "Its best has %.1f %% of that speed.\n",
           kept, (long long)space.valid, near_kept, near, 100 * (1 - NEAR),
           100 * least_cost / best);
    space_release(&space);
}

int main(int argc, char **argv)
{
    json_t *file = argc == 2 ? json_load_file(argv[1], 0, NULL) : NULL, *result;
    struct error err = { .text = "usage: replay FILE, which `blasctl tune --output` wrote" };
    size_t i;

    json_array_foreach(json_object_get(file, "results"), i, result) {
        if (read_row(result, &err))
            break;
    }
    json_decref(file);
    if (err.status || least_cost == INFINITY) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILURE;
    }
    qsort(rows, (size_t)row_count, sizeof *rows, compare_rows);
    print_savings();
    printf("Mean %% of the best speed (%% of %d seeds that come near it), by candidates tried:\n"
           "| Strategy | Model |",
           SEEDS);
    for (size_t b = 0; b < COUNT(budgets); b++)
        printf(" %d |", budgets[b]);
    putchar('\n');
    for (int row = 0; row < 2 * STRATEGY_COUNT; row++)
        print_strategy(row % STRATEGY_COUNT, row < STRATEGY_COUNT);
    return EXIT_SUCCESS;
}
