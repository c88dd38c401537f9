/* One call's arguments, their checks, the memory that each operand covers, and the call's cost. */
#ifndef PROTOCOL_ROUTINES_CALL_H
#define PROTOCOL_ROUTINES_CALL_H

#include "protocol/routines/routine.h"
#include "protocol/util/constants.h"
#include "protocol/util/error.h"

/* No size argument exceeds this. */
#define MAX_SIZE ((int64_t)1 << 40)

/* No operand spans more bytes than this, so sums of a few extents cannot overflow. */
#define MAX_EXTENT ((int64_t)1 << 56)

/* No argument that describes an image exceeds this, so coordinates fit in 32 bits. */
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

/* A scalar or an offset for each item of a batch. */
struct list {
    const void *values;            /* borrowed, perhaps misaligned, and NULL if there is no list */
    struct place place;            /* where it lies, if it is too long for a frame */
    struct offset_summary summary; /* for offsets */
};

/*
 * Everything but the operands' addresses, with a field for each parameter in param.c. Arguments
 * that the routine does not take are 0.
 */
struct call {
    enum op op;
    enum precision precision;
    int64_t layout, side, uplo, trans, transa, transb, diag, mode;
    int64_t jobz, jobu, jobvt, range, itype, il, iu;
    int64_t m, n, k, kl, ku, nrhs;
    int64_t channels, height, width, kernel_h, kernel_w, pad_h, pad_w;
    int64_t stride_h, stride_w, dilation_h, dilation_w, kernel_count, batch_count;
    int64_t lda, ldb, ldc, ldz, ldu, ldvt, incx, incy, incz, stride_a, stride_b, stride_c;
    struct scalar alpha, beta, cos, sin, vl, vu, abstol, rcond;
    double rotation[5]; /* rotm's flag, h11, h21, h12, h22 */
    struct list alphas, betas;

    /* In a client, a strided batch in ordinary memory may have these too. They then take the place
     * of its strides until it is staged. */
    struct list a_offsets, b_offsets, c_offsets, x_offsets, y_offsets;
};

/* For `below` and `above`: no limit. It can be shifted without overflow. */
#define ALL_DIAGONALS (MAX_EXTENT * 2)

/* A matrix operand before its transposition, its memory read as column-major in either layout. */
struct stored_matrix {
    int64_t rows, cols;
    int64_t below, above; /* how many diagonals are stored on each side */
};

/*
 * The memory of an operand, or of one item of a batch, as `cols` columns of `rows` elements that
 * start `pitch` elements apart. These are the columns in memory: in row-major layout they are the
 * matrix's rows, and a strided vector has a column for each element. Of column j, the operand owns
 * the elements from first + j * first_step to just before last + j * last_step, as far as they are
 * within the column.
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

/* The work of a call on a device, in the three parts that take time at different rates. */
struct cost {
    double flops; /* as call_flops counts them */
    double bytes; /* moved in the device's memory; items that share an operand each read it */
    double steps; /* that must follow one another, such as the rows of a substitution */
};

/* Arguments, by their parameter, which must be of the right kind. */

static inline const void *call_field(const struct call *call, enum param p)
{
    return (const char *)call + param_specs[p].offset;
}

static inline int64_t call_integer(const struct call *call, enum param p)
{
    return *(const int64_t *)call_field(call, p);
}

static inline struct scalar call_scalar(const struct call *call, enum param p)
{
    return *(const struct scalar *)call_field(call, p);
}

static inline const struct list *call_list(const struct call *call, enum param p)
{
    return call_field(call, p);
}

static inline void call_set_integer(struct call *call, enum param p, int64_t value)
{
    *(int64_t *)call_field(call, p) = value;
}

static inline void call_set_scalar(struct call *call, enum param p, struct scalar value)
{
    *(struct scalar *)call_field(call, p) = value;
}

static inline struct list *call_edit_list(struct call *call, enum param p)
{
    return (struct list *)call_field(call, p);
}

/*
 * Sets a scalar, or rotm's parameters, from memory that holds them in the call's precision. A list
 * is kept by its address, and needs batch_count set.
 */
void call_load(struct call *call, enum param param, const void *address);

/* Checks */

/* The reference BLAS's checks alone. Returns the first wrong argument, or P_END. */
enum param call_check_arguments(const struct call *call, struct error *err);

/* Puts the routine's and the argument's names before err's text: "dgemm: lda (argument 9) ...". */
blasd_status call_blame(const struct call *call, enum param param, struct error *err);

/* All checks. The functions below require a call that has passed them. */
blasd_status call_check(const struct call *call, struct error *err);

/* The call as a whole */

int64_t call_dim(const struct call *call, enum dim dim);

/* How many positions a kernel takes along P_HEIGHT or P_WIDTH. */
int64_t call_positions(const struct call *call, enum param size);

/* Whether it touches no operand at all. */
bool call_is_noop(const struct call *call);

/* Whether they are one routine with the same choices and sizes. Strides and scalars may differ. */
bool call_same_shape(const struct call *a, const struct call *b);

/* "dgemm m=3 n=4 k=5" */
void call_describe(const struct call *call, char *text, size_t size);

/* Its operands, each by its index in the routine's list */

static inline const struct operand_spec *call_operand(const struct call *call, int operand)
{
    return &routines[call->op].operands[operand];
}

/* Its leading dimension or increment; 1 if it has none. */
static inline int64_t call_stride(const struct call *call, int operand)
{
    const enum param stride = call_operand(call, operand)->stride;

    return stride ? call_integer(call, stride) : 1;
}

/* Whether an argument asks for its transpose, or for its conjugate transpose. */
static inline bool call_transposes(const struct call *call, int operand)
{
    const enum param trans = call_operand(call, operand)->trans;

    return trans && call_integer(call, trans) != BLASD_NO_TRANS;
}

bool call_conjugates(const struct call *call, int operand);

/* Whether the routine sees the transpose of what the memory holds when read as column-major. */
static inline bool call_sees_transpose(const struct call *call, int operand)
{
    return (call->layout == BLASD_ROW_MAJOR) != call_transposes(call, operand);
}

/* The type of its elements. For indices, a type of the same size. */
static inline enum precision call_operand_precision(const struct call *call, int operand)
{
    return element_precision(call_operand(call, operand)->element, call->precision);
}

/* By the choices and sizes alone. Only call_footprint knows of zero scalars and quick returns. */
struct operand_shape call_operand_shape(const struct call *call, int operand);

struct stored_matrix call_stored_matrix(const struct call *call, int operand);

int64_t call_least_leading_dimension(const struct call *call, int operand);

/* Bytes to an element of a matrix in full storage, by its place after the transposition. */
int64_t call_element_offset(const struct call *call, int operand, int64_t row, int64_t col);

/* For any index below MAX_OPERANDS. One that the routine lacks has no access. */
struct footprint call_footprint(const struct call *call, int operand);

/* Bytes from the operand's address to the end of its last element; 0 if it is not accessed. */
int64_t footprint_extent(const struct footprint *f);

/* Sets the part of column j that the operand owns; *begin >= *end if none. */
void footprint_owned(const struct footprint *f, int64_t j, int64_t *begin, int64_t *end);

/* Batches */

/* The bytes of each of a list's values. */
int64_t call_list_element(const struct call *call, enum param list);

/* For a batch with lists: one item's P_ALPHAS or P_BETAS. */
struct scalar call_item_scalar(const struct call *call, enum param list, int64_t item);

/* Drops the addresses of the lists' values, for a call that will outlive them. */
void call_forget_lists(struct call *call);

void summary_add(struct offset_summary *summary, int64_t item, int64_t offset);

/* Elements from the operand's address to the start of an item. */
int64_t footprint_item(const struct footprint *f, int64_t item);

/* Cost */

/* The product of the routine's loops and of any batch's count; INT64_MAX on overflow. */
int64_t call_size(const struct call *call);

double call_flops(const struct call *call);

/* Bytes read plus bytes written, counting each operand once each way. */
double call_traffic(const struct call *call);

struct cost call_cost(const struct call *call);

#endif
