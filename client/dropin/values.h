/* Reading single arguments. */
#ifndef CLIENT_DROPIN_VALUES_H
#define CLIENT_DROPIN_VALUES_H

#include <stdbool.h>

#include "client/dropin/frame.h"
#include "protocol/constants.h"
#include "protocol/routine.h"
#include "protocol/util.h"

static inline int64_t integer_in(union word word, bool wide)
{
    return wide ? word.integer : (int32_t)word.integer;
}

static inline int64_t integer_at(const void *array, int64_t index, bool wide)
{
    return wide ? ((const int64_t *)array)[index] : ((const int32_t *)array)[index];
}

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

static inline int choice_in_fortran(enum param p, char letter)
{
    return p == P_SIDE   ? side_of(letter)
           : p == P_UPLO ? uplo_of(letter)
           : p == P_DIAG ? diag_of(letter)
                         : transpose_of(letter);
}

/* The value of an integer argument, with a choice as CBLAS numbers it. */
__attribute__((always_inline)) static inline int64_t value_of(enum param p, union word word,
                                                              bool cblas, bool wide)
{
    if (cblas)
        return integer_in(word, wide && !param_is_choice(p));
    return param_is_choice(p) ? choice_in_fortran(p, *(const char *)word.pointer)
                              : integer_at(word.pointer, 0, wide);
}

#endif
