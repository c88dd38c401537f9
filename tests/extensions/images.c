/* im2col, col2im and convgemm. */
#include "tests/extensions/model.h"

struct axis {
    int64_t pixels, kernel, pad, stride, dilation, out;
};

struct layer {
    blasd_kernel_mode mode;
    int64_t channels;
    struct axis y, x;
};

#define GEOMETRY(l)                                                                                \
    (l).mode, (l).channels, (l).y.pixels, (l).x.pixels, (l).y.kernel, (l).x.kernel, (l).y.pad,     \
        (l).x.pad, (l).y.stride, (l).x.stride, (l).y.dilation, (l).x.dilation

static int64_t count_positions(struct axis a)
{
    int64_t count = 0;

    while (count * a.stride + (a.kernel - 1) * a.dilation < a.pixels + 2 * a.pad)
        count++;
    return count;
}

static struct axis any_axis(int64_t largest)
{
    struct axis a = { 0 };

    while (a.out == 0) {
        a.pixels = max64(any_size(largest), 1);
        a.kernel = between(1, 4);
        a.pad = between(0, 3);
        a.stride = one_in(2) ? 1 : between(2, 4);
        a.dilation = one_in(2) ? 1 : between(2, 3);
        a.out = count_positions(a);
    }
    return a;
}

static struct layer any_layer(void)
{
    const bool signal = one_in(6);
    struct layer l = { .mode = between(BLASD_CROSS_CORRELATION, BLASD_CONVOLUTION) };

    l.channels = between(1, signal ? 2 : 6);
    l.y = any_axis(signal ? 1 : 60);
    l.x = any_axis(signal ? 5000 : 60);
    if (one_in(8)) {
        l.y = (struct axis){ l.y.pixels, 1, 0, 1, 1, l.y.pixels };
        l.x = (struct axis){ l.x.pixels, 1, 0, 1, 1, l.x.pixels };
    }
    return l;
}

static int64_t pixel_count(const struct layer *l)
{
    return l->channels * l->y.pixels * l->x.pixels;
}

static int64_t tap_count(const struct layer *l)
{
    return l->channels * l->y.kernel * l->x.kernel;
}

static int64_t coordinate(struct axis a, blasd_kernel_mode mode, int64_t position, int64_t tap)
{
    const int64_t step = mode == BLASD_CONVOLUTION ? a.kernel - 1 - tap : tap;
    const int64_t at = position * a.stride + step * a.dilation - a.pad;

    return at < a.pixels ? at : -1;
}

/* The pixel that a kernel's element meets at one of its positions; negative in the padding. */
static int64_t pixel_at(const struct layer *l, int64_t tap, int64_t patch)
{
    const int64_t y = coordinate(l->y, l->mode, patch / l->x.out, tap / l->x.kernel % l->y.kernel);
    const int64_t x = coordinate(l->x, l->mode, patch % l->x.out, tap % l->x.kernel);
    const int64_t channel = tap / l->x.kernel / l->y.kernel;

    return y < 0 || x < 0 ? -1 : (channel * l->y.pixels + y) * l->x.pixels + x;
}

static void check_columns(struct layer l, bool unfolds)
{
    const int64_t patches = l.y.out * l.x.out;
    const struct array image = new_array(pixel_count(&l)),
                       columns = new_array(tap_count(&l) * patches);

    place();
    for (int64_t i = 0; i < columns.count; i++) {
        const int64_t pixel = pixel_at(&l, i / patches, i % patches);

        if (unfolds)
            columns.values[i] = pixel < 0 ? 0 : image.values[pixel];
        else if (pixel >= 0)
            image.values[pixel] += columns.values[i];
    }
#define IM2COL(SCALAR) GEOMETRY(l), image.address, columns.address
#define COL2IM(SCALAR) GEOMETRY(l), columns.address, image.address
    expect(unfolds ? CALL(, im2col, IM2COL) : CALL(, col2im, COL2IM));
}

static void im2col_and_col2im_case(void)
{
    const struct layer l = any_layer();

    check_columns(l, one_in(2));
}
RANDOM_TEST(im2col_and_col2im, PRECS_ALL, 40)

/* Trying every tap, or every position, on each pixel would outlast the device's timeout. */
static void col2im_of_long_signals_case(void)
{
    enum { HALF = 1 << 19, WHOLE = 2 * HALF, SPARSE = 1000 };
    static size_t turn;
    const struct axis flat = { 1, 1, 0, 1, 1, 1 };
    const struct axis signals[] = {
        { WHOLE, WHOLE, 0, 1, 1, 1 },
        { WHOLE, HALF, 0, HALF, 1, 2 },
        { WHOLE, 2, 0, 1, HALF, HALF },
        { SPARSE * (2 * SPARSE - 2) + 1, SPARSE, 0, SPARSE, SPARSE, SPARSE },
    };

    check_columns((struct layer){ BLASD_CONVOLUTION, 1, flat, signals[turn++ % COUNT(signals)] },
                  false);
}
RANDOM_TEST(col2im_of_long_signals, 1 << PREC_S, 4)

/* Strides and dilations with and without a common divisor, and pixels that no tap reaches. */
static void col2im_with_wide_steps_case(void)
{
    struct axis axes[2];

    for (struct axis *a = axes; a < axes + COUNT(axes); a++) {
        *a = (struct axis){ 0, between(1, 9), between(0, 5), between(1, 12), between(1, 12) };
        a->pixels = (a->kernel - 1) * a->dilation + between(1, 90);
        a->out = count_positions(*a);
    }
    check_columns((struct layer){ BLASD_CROSS_CORRELATION, 1, axes[0], axes[1] }, false);
}
RANDOM_TEST(col2im_with_wide_steps, 1 << PREC_S, 100)

/* The taps of so large a kernel are divided among work-groups. */
static void im2col_of_large_kernels_case(void)
{
    const bool wide = one_in(2);
    const int64_t down = wide ? 3 : between(40, 60), across = wide ? between(2000, 3500) : 50;

    check_columns((struct layer){ between(BLASD_CROSS_CORRELATION, BLASD_CONVOLUTION),
                                  2,
                                  { down, down, 1, 1, 1, 3 },
                                  { across + 4, across, 0, 2, 1, 3 } },
                  true);
}
RANDOM_TEST(im2col_of_large_kernels, 1 << PREC_S, 8)

static void check_convgemm(struct layer l, int64_t kernel_count, int64_t count)
{
    const int64_t patches = l.y.out * l.x.out, taps = tap_count(&l);
    const struct array images = new_array(count * pixel_count(&l));
    const struct array kernels = new_array(kernel_count * taps);
    const struct array results = new_array(count * kernel_count * patches);

    place();
    memset(results.values, 0, (size_t)results.count * sizeof *results.values);
    for (int64_t i = 0; i < taps * patches; i++) {
        const int64_t tap = i / patches, patch = i % patches, pixel = pixel_at(&l, tap, patch);

        for (int64_t t = 0; t < count && pixel >= 0; t++)
            for (int64_t k = 0; k < kernel_count; k++)
                results.values[(t * kernel_count + k) * patches + patch] +=
                    images.values[t * pixel_count(&l) + pixel] * kernels.values[k * taps + tap];
    }
#define CONVGEMM(SCALAR)                                                                           \
    GEOMETRY(l), kernel_count, count, images.address, kernels.address, results.address
    expect(CALL_REAL(, convgemm, CONVGEMM));
}

static void convgemm_case(void)
{
    const struct layer l = any_layer();
    const int64_t kernel_count = any_size(40);

    check_convgemm(l, kernel_count, any_size(4));
}
RANDOM_TEST(convgemm, PRECS_REAL_OR_HALF, 40)

/* On a CPU, the im2col matrix of these images is too large to be formed all at once. */
static void large_convgemm_case(void)
{
    const struct axis axis = { 90, 5, 2, 1, 1, 90 };

    check_convgemm((struct layer){ BLASD_CONVOLUTION, 4, axis, axis }, 3, 11);
}
RANDOM_TEST(large_convgemm, PRECS_REAL_OR_HALF, 1)

static void impossible_geometry_names_its_argument(void **state)
{
    const struct axis axis = { 4, 3, 0, 1, 1, 2 };
    struct layer l;
    float image[16] = { 0 }, columns[36];
    const struct {
        int64_t *argument, value;
        const char *words;
    } faults[] = {
        { &l.channels, 0, "channels (argument 2) is 0" },
        { &l.y.pixels, -1, "height (argument 3) is -1" },
        { &l.x.pixels, INT64_MAX, "width (argument 4)" },
        { &l.y.kernel, 0, "kernel_h (argument 5) is 0" },
        { &l.x.kernel, 5, "kernel_w (argument 6) is 5" },
        { &l.y.pad, -1, "pad_h (argument 7) is -1" },
        { &l.x.pad, 1 << 30, "pad_w (argument 8)" },
        { &l.x.stride, 0, "stride_w (argument 10) is 0" },
        { &l.y.dilation, 2, "with dilation_h 2 spans 5 pixels, but height + 2 pad_h is only 4" },
        { &l.x.dilation, 0, "dilation_w (argument 12) is 0" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(faults); i++) {
        l = (struct layer){ BLASD_CONVOLUTION, 1, axis, axis };
        *faults[i].argument = faults[i].value;
        assert_refused(blasd_sim2col(connection, GEOMETRY(l), image, columns), faults[i].words);
        assert_refused(blasd_scol2im(connection, GEOMETRY(l), columns, image), faults[i].words);
        assert_refused(blasd_sconvgemm(connection, GEOMETRY(l), 1, 1, image, image, columns),
                       faults[i].words);
    }
    l = (struct layer){ 0, 1, axis, axis };
    assert_refused(blasd_sim2col(connection, GEOMETRY(l), image, columns), "mode (argument 1)");
    l.mode = BLASD_CONVOLUTION;
    assert_refused(blasd_sconvgemm(connection, GEOMETRY(l), -1, 1, image, image, columns),
                   "kernel_count");
    assert_refused(blasd_sim2col(connection, GEOMETRY(l), image, NULL), "columns (argument 14)");
    l.channels = l.y.pixels = l.x.pixels = 1 << 29;
    assert_refused(blasd_sim2col(connection, GEOMETRY(l), image, columns),
                   "image (argument 13) would span");
}

int test_images(void)
{
    const struct CMUnitTest images[] = {
        cmocka_unit_test(im2col_and_col2im),
        cmocka_unit_test(col2im_of_long_signals),
        cmocka_unit_test(col2im_with_wide_steps),
        cmocka_unit_test(im2col_of_large_kernels),
        cmocka_unit_test(convgemm),
        cmocka_unit_test(large_convgemm),
        cmocka_unit_test(impossible_geometry_names_its_argument),
    };

    return cmocka_run_group_tests(images, NULL, NULL);
}
