/*
 * The portable GEMM core.
 *
 * A work-group of MDIMC x NDIMC work-items computes an MWG x NWG tile of C. A "stage" is a buffer
 * in local memory that holds KWG steps along k of an operand. While the work-group multiplies one
 * stage, it loads the next into registers. The parameters are those of CLBlast's Xgemm, plus
 * BUFFERS, the number of stages for each operand. gemm_gpu.cl defines "line" and "by depth".
 */
#include "kernels/gemm/gemm_gpu.cl"

#define ITEMS (MDIMC * NDIMC)
#define OWN_ROWS (MWG / MDIMC)
#define OWN_COLS (NWG / NDIMC)
#define A_LOADS (SA ? MWG * KWG / ITEMS : 1)
#define B_LOADS (SB ? NWG * KWG / ITEMS : 1)

#define PRAGMA(text) _Pragma(#text)
#define UNROLLED_BY(factor, i, count) PRAGMA(unroll factor) for (int i = 0; i < (count); i++)

/* A run is VWM or VWN adjacent elements that move as one vector. */
typedef scalar run1;
#if IS_COMPLEX
typedef JOIN(REAL, 4) run2;
typedef JOIN(REAL, 8) run4;
typedef JOIN(REAL, 16) run8;
#else
typedef JOIN(REAL, 2) run2;
typedef JOIN(REAL, 4) run4;
typedef JOIN(REAL, 8) run8;
#endif
typedef JOIN(run, VWM) m_run;
typedef JOIN(run, VWN) n_run;

#define ALIGNED_AS(type) __attribute__((aligned(sizeof(type))))
#define MOVE_RUN(width, to_space, to, from_space, from)                                            \
    ((width) == VWM ? (void)(*(to_space m_run *)(to) = *(from_space const m_run *)(from))          \
                    : (void)(*(to_space n_run *)(to) = *(from_space const n_run *)(from)))

/*
 * A stage has one line for each step along k. An operand that is stored by depth is transposed on
 * its way in, and padding reduces the bank conflicts of that.
 */
#define A_PITCH (MWG + A_BY_DEPTH * VWM)
#define B_PITCH (NWG + B_BY_DEPTH * VWN)

/*
 * A "share" is the part of a block that one work-item handles. It consists of runs at the same
 * positions in each of one or more lines.
 */
struct share {
    int count, per_line, width; /* elements in all, in each line, and in each run */
    int element, run_gap;       /* where its first run starts, and from there to the next */
    int line, line_gap;         /* its first line, and from there to the next */
};

/*
 * Loops over a share run to a fixed bound and test the index. The share's own size becomes a
 * constant only after inlining, which is too late for unrolling.
 */
#define LARGER(x, y) ((x) > (y) ? (x) : (y))
#define MAX_SHARE LARGER(LARGER(A_LOADS, B_LOADS), LARGER(OWN_ROWS, OWN_COLS))
#define FOR_EACH_IN(n, share)                                                                      \
    UNROLLED(n, MAX_SHARE)                                                                         \
        if (n < (share)->count)

/* Shares are arrays of scalars, so a vector load or store goes through this aligned temporary. */
#define DECLARE_RUN(name) scalar name[LARGER(VWM, VWN)] ALIGNED_AS(m_run) ALIGNED_AS(n_run)

/*
 * Divides a line among `items` work-items, and returns the share of `item`. If `strided`, their
 * runs are interleaved; otherwise each one's runs are adjacent.
 */
INLINE struct share share_of_line(int length, int width, bool strided, int items, int item)
{
    const int count = length / items;

    return (struct share){
        .count = count,
        .per_line = count,
        .width = width,
        .element = item * (strided ? width : count),
        .run_gap = strided ? items * width : width,
    };
}

/* The share of a block that this work-item loads, if `abreast` work-items load each line. */
INLINE struct share share_of_block(int length, int lines, int width, bool strided, uint abreast)
{
    const uint item = get_local_id(0);
    struct share s = share_of_line(length, width, strided, abreast, item % abreast);

    s.count = length * lines / ITEMS;
    s.line = item / abreast;
    s.line_gap = ITEMS / abreast;
    return s;
}

/* How far the share's nth element is from its first: along the line, and in lines. */
INLINE int elements_to(const struct share *s, int n)
{
    return n % s->per_line / s->width * s->run_gap + n % s->width;
}

INLINE int lines_to(const struct share *s, int n)
{
    return n / s->per_line * s->line_gap;
}

/* What one work-item needs to load its part of an operand, and to read what it multiplies. */
struct operand {
    struct share own;     /* the elements that it multiplies, at each depth */
    struct share loaded;  /* those that it loads into a stage; without stages, the same as `own` */
    struct cursor source; /* points at the first element that it loads */
    local scalar *stages;
    int pitch;
    bool staged, by_depth, aligned, conj;
};

INLINE void start_loading(struct operand *x, const struct shape *shape, int rows, bool strided,
                          int loaders)
{
    const int width = x->own.width;

    if (!x->staged)
        x->loaded = x->own;
    else if (x->by_depth)
        x->loaded = share_of_block(KWG, rows, width, true, KWG / width);
    else
        x->loaded = share_of_block(rows, KWG, width, strided, loaders);
    x->aligned = ((shape->offset | x->source.step) & (width - 1)) == 0;
    x->conj = shape->conj;
    cursor_skip(&x->source, x->loaded.element, x->loaded.line);
}

INLINE bool is_inside(const struct operand *x, int n)
{
    return (elements_to(&x->loaded, n) < x->source.elements) &
           (lines_to(&x->loaded, n) < x->source.lines);
}

INLINE global const scalar *source_of(const struct operand *x, int n)
{
    return x->source.at + lines_to(&x->loaded, n) * x->source.step + elements_to(&x->loaded, n);
}

/* Loads the item's share, with zeros for what lies outside the operand, and moves on. */
INLINE void load_share(REGISTERS scalar to[MAX_SHARE], struct operand *x)
{
    const struct share *s = &x->loaded;
    DECLARE_RUN(run);

    if (x->aligned & is_inside(x, s->count - 1)) {
        FOR_EACH_IN(n, s) {
            if (n % s->width == 0)
                MOVE_RUN(s->width, private, run, global, source_of(x, n));
            to[n] = run[n % s->width];
        }
    } else {
        FOR_EACH_IN(n, s)
            to[n] = is_inside(x, n) ? *source_of(x, n) : from_real(0);
    }
    cursor_descend(&x->source, x->by_depth, x->staged ? KWG : 1);
}

/* This is separate from load_share, so that the loads need not finish until the values are used. */
INLINE void conjugate_share(REGISTERS scalar values[MAX_SHARE], const struct operand *x)
{
    FOR_EACH_IN(n, &x->loaded)
        values[n] = x->conj ? conjugate(values[n]) : values[n];
}

INLINE void prefetch_stage(REGISTERS scalar values[MAX_SHARE], struct operand *x)
{
    if (x->staged)
        load_share(values, x);
}

INLINE void store_stage(const struct operand *x, int buffer, REGISTERS scalar values[MAX_SHARE])
{
    const struct share *s = &x->loaded;
    local scalar *stage = x->stages + buffer * KWG * x->pitch;
    DECLARE_RUN(run);

    if (!x->staged)
        return;
    conjugate_share(values, x);
    stage += x->by_depth ? s->element * x->pitch + s->line : s->line * x->pitch + s->element;
    FOR_EACH_IN(n, s) {
        const int line = lines_to(s, n), element = elements_to(s, n);
        const int lane = n % s->width;

        run[lane] = values[n];
        if (x->by_depth)
            stage[element * x->pitch + line] = values[n];
        else if (lane == s->width - 1)
            MOVE_RUN(s->width, local, stage + line * x->pitch + element - lane, private, run);
    }
}

/* Gets the item's own elements at one depth of a stage. Depths must be read in order. */
INLINE void read_own(REGISTERS scalar to[MAX_SHARE], struct operand *x, int buffer, int depth)
{
    const struct share *s = &x->own;
    DECLARE_RUN(run);

    if (x->staged) {
        local const scalar *line = x->stages + buffer * KWG * x->pitch + s->element;

        line += depth * x->pitch;
        FOR_EACH_IN(n, s) {
            if (n % s->width == 0)
                MOVE_RUN(s->width, private, run, local, line + elements_to(s, n));
            to[n] = run[n % s->width];
        }
    } else {
        load_share(to, x);
        conjugate_share(to, x);
    }
}

/*
 * Multiplies one step along k, in an order in which most real products reuse a factor of the
 * previous one. A GPU then reads fewer registers.
 */
INLINE void add_products(REGISTERS scalar sums[OWN_COLS][OWN_ROWS], REGISTERS scalar a[MAX_SHARE],
                         REGISTERS scalar b[MAX_SHARE])
{
#if IS_COMPLEX
    UNROLLED(i, OWN_ROWS)
        UNROLLED(j, OWN_COLS)
            sums[j][i] += a[i].x * b[j];
    UNROLLED(i, OWN_ROWS)
        UNROLLED(j, OWN_COLS)
            sums[j][i] += a[i].y * (scalar)(-b[j].y, b[j].x);
#else
    UNROLLED(j, OWN_COLS)
        UNROLLED(n, OWN_ROWS) {
            const int i = j % 2 ? OWN_ROWS - 1 - n : n;

            sums[j][i] = times_add(a[i], b[j], sums[j][i]);
        }
#endif
}

/* Multiplies the step in `a` and `b`, and meanwhile reads the next into them, from `depth`. */
INLINE void advance(REGISTERS scalar sums[OWN_COLS][OWN_ROWS], REGISTERS scalar a[MAX_SHARE],
                    REGISTERS scalar b[MAX_SHARE], struct operand *left, struct operand *right,
                    int buffer, int depth)
{
    REGISTERS scalar a_next[MAX_SHARE], b_next[MAX_SHARE];

    read_own(a_next, left, buffer, depth);
    read_own(b_next, right, buffer, depth);
    add_products(sums, a, b);
    UNROLLED(i, OWN_ROWS)
        a[i] = a_next[i];
    UNROLLED(j, OWN_COLS)
        b[j] = b_next[j];
}

/*
 * Adds beta C to the sums and stores them. `in_runs` uses vector loads and stores, which needs a
 * tile that is aligned and passes tile_is_plain. All loads come before the first store, as each
 * load after a store would wait for it.
 */
INLINE void write_sums(const struct tile *t, bool in_runs, const struct share *rows,
                       const struct share *cols, REGISTERS scalar sums[OWN_COLS][OWN_ROWS],
                       scalar beta)
{
    DECLARE_RUN(run);

    if (!equals_real(beta, 0)) {
        UNROLLED(j, OWN_COLS)
            UNROLLED(r, OWN_ROWS / VWM) {
                const int i = r * VWM, y = rows->element + elements_to(rows, i);
                const int x = cols->element + elements_to(cols, j);

                if (in_runs)
                    MOVE_RUN(VWM, private, run, global, tile_element(t, y, x));
                UNROLLED(e, VWM)
                    sums[j][i + e] +=
                        times_beta(t, beta, in_runs ? run[e] : tile_load(t, y + e, x));
            }
    }
    UNROLLED(j, OWN_COLS)
        UNROLLED(i, OWN_ROWS) {
            const int y = rows->element + elements_to(rows, i);
            const int x = cols->element + elements_to(cols, j);

            run[i % VWM] = sums[j][i];
            if (!in_runs)
                tile_store(t, y, x, sums[j][i]);
            else if (i % VWM == VWM - 1)
                MOVE_RUN(VWM, global, tile_element(t, y - i % VWM, x), private, run);
        }
}

kernel GROUP_SIZE(ITEMS, 1) void gemm(GEMM_ARGUMENTS)
{
    local scalar a_stages[SA ? BUFFERS * KWG * A_PITCH : 1] ALIGNED_AS(m_run);
    local scalar b_stages[SB ? BUFFERS * KWG * B_PITCH : 1] ALIGNED_AS(n_run);
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    const uint number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);
    const long2 origin = enter_tile(&a_shape, &b_shape, &c_shape, number, MWG, NWG);
    const struct tile tile = tile_at(c, &c_shape, origin.x, origin.y, MWG, NWG);

    if (tile_is_empty(&tile))
        return;

    /*
     * Consecutive work-items are arranged in 2 x 2 squares. Neighbours then read the same addresses
     * in the stages of both A and B, which is faster.
     */
    const uint item = get_local_id(0), pair = NDIMC % 2 ? 1 : 2;
    const uint down = item / pair % MDIMC, across = item / (pair * MDIMC) * pair + item % pair;
    struct operand left = {
        .own = share_of_line(MWG, VWM, STRM, MDIMC, down),
        .source = cursor_at(a, &a_shape, A_BY_DEPTH, origin.x, tile.rows, slice_depth),
        .stages = a_stages,
        .pitch = A_PITCH,
        .staged = SA,
        .by_depth = A_BY_DEPTH,
    };
    struct operand right = {
        .own = share_of_line(NWG, VWN, STRN, NDIMC, across),
        .source = cursor_at(b, &b_shape, B_BY_DEPTH, origin.y, tile.cols, slice_depth),
        .stages = b_stages,
        .pitch = B_PITCH,
        .staged = SB,
        .by_depth = B_BY_DEPTH,
    };
    REGISTERS scalar a_coming[MAX_SHARE], b_coming[MAX_SHARE];
    REGISTERS scalar a_step[MAX_SHARE], b_step[MAX_SHARE];
    REGISTERS scalar sums[OWN_COLS][OWN_ROWS] = { 0 };
    int buffer = 0;

    start_loading(&left, &a_shape, MWG, STRM, MDIMA);
    start_loading(&right, &b_shape, NWG, STRN, NDIMB);
    prefetch_stage(a_coming, &left);
    prefetch_stage(b_coming, &right);
    store_stage(&left, 0, a_coming);
    store_stage(&right, 0, b_coming);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_own(a_step, &left, 0, 0);
    read_own(b_step, &right, 0, 0);

    /* A stage's last step is multiplied after the barrier, while the next stage's first is read. */
    for (int depth = slice_length(&a_shape, slice_depth); depth > 0; depth -= KWG) {
        prefetch_stage(a_coming, &left);
        prefetch_stage(b_coming, &right);
        /* These are two loops, as PoCL 3.1 miscompiles one that KWI does not divide. */
        UNROLLED_BY(KWI, k, KWG - KWI)
            advance(sums, a_step, b_step, &left, &right, buffer, k + 1);
        UNROLLED(k, KWI - 1)
            advance(sums, a_step, b_step, &left, &right, buffer, KWG - KWI + k + 1);
        if (BUFFERS == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        buffer ^= BUFFERS - 1;
        store_stage(&left, buffer, a_coming);
        store_stage(&right, buffer, b_coming);
        barrier(CLK_LOCAL_MEM_FENCE);
        advance(sums, a_step, b_step, &left, &right, buffer, 0);
    }

    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    UNROLLED(j, OWN_COLS)
        UNROLLED(i, OWN_ROWS)
            sums[j][i] = times(alpha, sums[j][i]);
    if (tile_is_plain(&tile, MWG, NWG) && (c_shape.offset | c_shape.col_step) % VWM == 0)
        write_sums(&tile, true, &left.own, &right.own, sums, beta);
    else
        write_sums(&tile, false, &left.own, &right.own, sums, beta);
}
