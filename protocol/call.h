/* One call's arguments, their checks, and the memory that each operand covers. */
#ifndef PROTOCOL_CALL_H
#define PROTOCOL_CALL_H

#include "protocol/error.h"
#include "protocol/routine.h"

/* No size argument exceeds this. */
#define MAX_SIZE ((int64_t)1 << 40)

/* No operand spans more bytes than this, so sums of a few extents cannot overflow. */
#define MAX_EXTENT ((int64_t)1 << 56)

/* Nor does an argument that describes an image, so that coordinates fit in 32 bits. */
#define MAX_IMAGE_SIZE ((int64_t)1 << 29)

/* The most items in a batch. */
enum { MAX_BATCH = INT32_MAX };

/* Where something lies in the daemon: a connection's memory handle, and a byte offset. */
struct place {
    int64_t memory, offset;
};

/* All that checking and planning need to know of a list of offsets. */
struct offset_summary {
    uint64_t furthest; /* a negative offset counts as the largest of all, and so fails the checks */
    int64_t furthest_item;
    uint64_t bits; /* that are set in any */
};

/* Everything but the operands' addresses. Arguments that the routine does not take are 0. */
struct call {
    enum op op;
    enum precision precision;
    union {
        int64_t integer[P_ALPHA]; /* by enum param */
        struct {
            int64_t unused, layout, side, uplo, trans, transa, transb, diag, mode;
            int64_t m, n, k, kl, ku;
            int64_t channels, height, width, kernel_h, kernel_w, pad_h, pad_w;
            int64_t stride_h, stride_w, dilation_h, dilation_w, kernel_count, batch_count;
            int64_t lda, ldb, ldc, incx, incy, incz, stride_a, stride_b, stride_c;
        };
    };
    union {
        struct scalar scalar[P_ROTATION - P_ALPHA]; /* by enum param, from P_ALPHA */
        struct {
            struct scalar alpha, beta, cos, sin;
        };
    };
    double rotation[5]; /* rotm's flag, h11, h21, h12, h22 */

    /* By enum param, from P_ALPHAS. Borrowed, and perhaps misaligned. Items with no list of
     * offsets lie side by side. In a client, a strided batch in ordinary memory may have lists of
     * offsets too, which take the place of its strides until it is staged. */
    const void *lists[P_A - P_ALPHAS];
    struct place list_places[P_A - P_ALPHAS]; /* of lists that are too long for a frame */
    struct offset_summary summaries[P_A - P_A_OFFSETS];
};

/* For `below` and `above`: no limit. It can be shifted without overflow. */
#define ALL_DIAGONALS (MAX_EXTENT * 2)

/* A matrix operand before its transposition, its memory read as column-major in either layout. */
struct stored_matrix {
    int64_t rows, cols;
    int64_t below, above; /* how many diagonals are stored on each side */
};

/*
 * An operand's storage, as `cols` runs of `rows` elements that start `pitch` elements apart,
 * whatever the layout. Of run j, the operand owns the elements from first + j * first_step to
 * just before last + j * last_step, as far as they are within the run. In a batch, all
 * that describes one item.
 */
struct footprint {
    enum access access; /* for this call: a zero alpha, beta or size may lessen it */
    int64_t element;    /* bytes */
    int64_t rows, cols, pitch;
    int64_t first, first_step, last, last_step;

    /* Zeros outside a batch. These count in elements. */
    int64_t items, item_step;
    const void *offsets; /* if not NULL, a list that takes the place of item_step */
    int64_t furthest;    /* where the item that lies last begins */
};

/*
 * Sets a scalar, or rotm's parameters, from memory that holds them in the call's precision. A list
 * is kept by its address, and needs batch_count set.
 */
void call_load(struct call *call, enum param param, const void *address);

/* The reference BLAS's checks alone. Returns the first wrong argument, or P_END. */
enum param call_check_arguments(const struct call *call, struct error *err);

/* Puts the routine's and the argument's names before err's text: "dgemm: lda (argument 9) ...". */
blasd_status call_blame(const struct call *call, enum param param, struct error *err);

/* All checks. The functions below require a call that has passed them. */
blasd_status call_check(const struct call *call, struct error *err);

int64_t call_dim(const struct call *call, enum dim dim);

/* How many positions a kernel takes along P_HEIGHT or P_WIDTH. */
int64_t call_positions(const struct call *call, enum param axis);

/* The type of an operand's elements, unless they are indices. */
enum precision call_operand_precision(const struct call *call, enum operand operand);

/* The bytes of each of a list's values. */
int64_t call_list_element(const struct call *call, enum param list);

/* For a batch with lists: one item's P_ALPHAS or P_BETAS. */
struct scalar call_item_scalar(const struct call *call, enum param list, int64_t item);

void summary_add(struct offset_summary *summary, int64_t item, int64_t offset);

/* Whether the argument that transposes this operand does so. */
bool call_transposes(const struct call *call, enum operand operand);

/* The operand that the routine writes; the first, if there are two. */
enum operand call_output(const struct call *call);

/* Whether the reference BLAS would return at once, touching nothing. */
bool call_is_noop(const struct call *call);

struct stored_matrix call_stored_matrix(const struct call *call, enum operand operand);

int64_t call_least_leading_dimension(const struct call *call, enum operand operand);

/* Bytes to an element of a matrix in full storage, by its place after the transposition. */
int64_t call_element_offset(const struct call *call, enum operand operand, int64_t row,
                            int64_t col);

struct footprint call_footprint(const struct call *call, enum operand operand);

double call_flops(const struct call *call);

/* Bytes read plus bytes written, counting each operand once each way. */
double call_traffic(const struct call *call);

/* "dgemm m=3 n=4 k=5" */
void call_describe(const struct call *call, char *text, size_t size);

/* Bytes from the operand's address to the end of its last element; 0 if it is not accessed. */
int64_t footprint_extent(const struct footprint *f);

/* Elements from the operand's address to the start of an item. */
int64_t footprint_item(const struct footprint *f, int64_t item);

/* Sets the part of run j that the operand owns; *begin >= *end if none. */
void footprint_owned(const struct footprint *f, int64_t j, int64_t *begin, int64_t *end);

#endif
