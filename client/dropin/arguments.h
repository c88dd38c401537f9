/* What the generated entry points need to read and screen their arguments. */
#ifndef CLIENT_DROPIN_ARGUMENTS_H
#define CLIENT_DROPIN_ARGUMENTS_H

#include <stdbool.h>

#include "protocol/constants.h"
#include "protocol/util.h"

/* Fortran's choices are letters, in either case. A wrong one gives 0. */

static inline int choice_of(char letter, char first, char second, int first_value)
{
    const int capital = letter & ~('a' - 'A');

    return capital == first ? first_value : capital == second ? first_value + 1 : 0;
}

static inline int transpose_of(char letter)
{
    return letter == 'C' || letter == 'c' ? BLASD_CONJ_TRANS
                                          : choice_of(letter, 'N', 'T', BLASD_NO_TRANS);
}

static inline int uplo_of(char letter)
{
    return choice_of(letter, 'U', 'L', BLASD_UPPER);
}

static inline int diag_of(char letter)
{
    return choice_of(letter, 'N', 'U', BLASD_NON_UNIT);
}

static inline int side_of(char letter)
{
    return choice_of(letter, 'L', 'R', BLASD_LEFT);
}

static inline bool is_layout(int value)
{
    return value == BLASD_ROW_MAJOR || value == BLASD_COL_MAJOR;
}

static inline bool is_transpose(int value)
{
    return value >= BLASD_NO_TRANS && value <= BLASD_CONJ_TRANS;
}

static inline bool is_uplo(int value)
{
    return value == BLASD_UPPER || value == BLASD_LOWER;
}

static inline bool is_diag(int value)
{
    return value == BLASD_NON_UNIT || value == BLASD_UNIT;
}

static inline bool is_side(int value)
{
    return value == BLASD_LEFT || value == BLASD_RIGHT;
}

/* The least leading dimension of a matrix that has these rows and columns after `transpose`. */
static inline int64_t stored_rows(int layout, int transpose, int64_t rows, int64_t cols)
{
    return max64((layout == BLASD_ROW_MAJOR) != (transpose != BLASD_NO_TRANS) ? cols : rows, 1);
}

#endif
