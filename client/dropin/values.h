/* Reading single arguments. */
#ifndef CLIENT_DROPIN_VALUES_H
#define CLIENT_DROPIN_VALUES_H

#include <stdbool.h>

#include "client/dropin/frame.h"
#include "protocol/routines/routine.h"
#include "protocol/util/constants.h"
#include "protocol/util/util.h"

static inline int64_t integer_in(union word word, bool wide)
{
    return wide ? word.integer : (int32_t)word.integer;
}

static inline int64_t integer_at(const void *array, int64_t index, bool wide)
{
    return wide ? ((const int64_t *)array)[index] : ((const int32_t *)array)[index];
}

static inline void set_integer_at(void *array, int64_t index, bool wide, int64_t value)
{
    if (wide)
        ((int64_t *)array)[index] = value;
    else
        ((int32_t *)array)[index] = (int32_t)value;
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

static inline int range_of(char letter)
{
    return letter == 'I' || letter == 'i' ? BLASD_BY_INDEX
                                          : choice_of(letter, 'A', 'V', BLASD_ALL_VALUES);
}

static inline int job_of(enum op op, char letter)
{
    const int part = choice_of(letter, 'S', 'O', BLASD_THIN_VECTORS);

    return part ? part : choice_of(letter, 'N', is_svd(op) ? 'A' : 'V', BLASD_NO_VECTORS);
}

/* Not for a job, whose letters depend on the routine. */
static inline int choice_in_fortran(enum param p, char letter)
{
    return p == P_SIDE    ? side_of(letter)
           : p == P_UPLO  ? uplo_of(letter)
           : p == P_DIAG  ? diag_of(letter)
           : p == P_RANGE ? range_of(letter)
                          : transpose_of(letter);
}

/* A choice, as CBLAS numbers it. Size checks use this and the next, and must call no function. */
__attribute__((always_inline)) static inline int64_t choice_value(enum param p, union word word,
                                                                  bool cblas)
{
    return cblas ? integer_in(word, false) : choice_in_fortran(p, *(const char *)word.pointer);
}

/* Any other integer argument. */
__attribute__((always_inline)) static inline int64_t size_value(union word word, bool cblas,
                                                                bool wide)
{
    return cblas ? integer_in(word, wide) : integer_at(word.pointer, 0, wide);
}

static inline int64_t value_of(enum param p, union word word, bool cblas, bool wide)
{
    return param_is(p, KIND_CHOICE) ? choice_value(p, word, cblas) : size_value(word, cblas, wide);
}

#endif
