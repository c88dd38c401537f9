#include "tests/lapack/binding.h"

#include <dlfcn.h>
#include <ffi.h>
#include <limits.h>
#include <stdio.h>

#include "protocol/util/util.h"
#include "tests/conformance/testing.h"

enum { MOST_ARGUMENTS = 20 };

/* Enough elements for the blocked algorithms: so many, and so many more for each row or column. */
enum { FIXED_WORK = 8192, WORK_PER_LINE = 65, GELSD_WORK_PER_LINE = 256 };

blasd *connection;
int64_t daemon_calls, empty_calls;

struct argument_list {
    ffi_type *types[MOST_ARGUMENTS];
    union value {
        const void *pointer;
        int64_t wide;
        int narrow;
        float in_single;
        double in_double;
    } values[MOST_ARGUMENTS];
    int count;
};

static void add(struct argument_list *list, ffi_type *type, union value value)
{
    list->types[list->count] = type;
    list->values[list->count++] = value;
}

static void add_pointer(struct argument_list *list, const void *pointer)
{
    add(list, &ffi_type_pointer, (union value){ .pointer = pointer });
}

static union value real_value(double x, const struct precision *precision)
{
    if (precision->real_bytes == sizeof(float))
        return (union value){ .in_single = (float)x };
    return (union value){ .in_double = x };
}

static int invoke(void *library, const char *symbol, ffi_type *returns, struct argument_list *list)
{
    void *function = dlsym(library, symbol), *addresses[MOST_ARGUMENTS];
    ffi_arg result = 0;
    ffi_cif interface;

    if (!function)
        errx(EXIT_FAILURE, "%s", dlerror());
    for (int i = 0; i < list->count; i++)
        addresses[i] = &list->values[i];
    if (ffi_prep_cif(&interface, FFI_DEFAULT_ABI, list->count, returns, list->types) != FFI_OK)
        errx(EXIT_FAILURE, "cannot call %s", symbol);
    ffi_call(&interface, FFI_FN(function), &result, addresses);
    return (int)result;
}

blasd_status call_daemon(enum routine routine, const struct precision *precision,
                         const struct arguments *arguments)
{
    struct argument_list list = { 0 };
    char name[NAME_SIZE], symbol[2 * NAME_SIZE];
    bool is_empty = false;

    add_pointer(&list, connection);
    for (const enum argument *a = signatures[routine].arguments; *a; a++) {
        const int64_t value = arguments->integer[*a];

        if (*a <= INFO)
            add_pointer(&list, arguments->address[*a]);
        else if (*a <= RANGE)
            add(&list, &ffi_type_sint, (union value){ .narrow = (int)value });
        else if (*a <= LDVT)
            add(&list, &ffi_type_sint64, (union value){ .wide = value });
        else if (*a <= RCOND)
            add(&list, precision->real_bytes == sizeof(float) ? &ffi_type_float : &ffi_type_double,
                real_value(arguments->scalar[*a], precision));
        is_empty |= *a >= M && *a <= NRHS && value == 0;
    }
    routine_name(routine, precision, name);
    snprintf(symbol, sizeof symbol, "blasd_%s", name);

    const blasd_status status = invoke(RTLD_DEFAULT, symbol, &ffi_type_sint, &list);

    daemon_calls += !status;
    empty_calls += !status && is_empty;
    return status;
}

/* The reference BLAS is loaded first, so that it is the libblas.so.3 that LAPACK gets. */
static void *reference_lapack(void)
{
    static void *library;
    const char *blas = getenv("REFERENCE_BLAS"), *folder = getenv("LAPACK_DIR");
    char path[PATH_MAX];

    if (!library) {
        if (!blas)
            errx(2, "REFERENCE_BLAS must name the reference libblas.so.3");
        load_privately(blas);
        snprintf(path, sizeof path, "%s/liblapack.so.3", folder ? folder : REFERENCE_LAPACK_DIR);
        library = load_privately(path);
    }
    return library;
}

static const char *letter_of(int64_t flag, const struct precision *precision)
{
    switch (flag) {
    case BLASD_LEFT:
    case BLASD_LOWER:
        return "L";
    case BLASD_RIGHT:
        return "R";
    case BLASD_UPPER:
    case BLASD_UNIT:
        return "U";
    case BLASD_TRANS:
        return "T";
    case BLASD_CONJ_TRANS:
        return precision->is_complex ? "C" : "T";
    default:
        return "N";
    }
}

static const char *job_letter(int64_t job, enum routine routine)
{
    switch (job) {
    case BLASD_VECTORS:
        return takes(routine, U) ? "A" : "V";
    case BLASD_THIN_VECTORS:
        return "S";
    case BLASD_OVERWRITE_VECTORS:
        return "O";
    default:
        return "N";
    }
}

static int work_length(enum routine routine, const int64_t *given)
{
    const int64_t lines = given[M] + given[N] + given[NRHS];

    if (routine == GELSD)
        return (int)(FIXED_WORK + GELSD_WORK_PER_LINE * lines +
                     2 * min64(given[M], given[N]) * lines);
    return (int)(FIXED_WORK + WORK_PER_LINE * lines);
}

void call_reference(enum routine routine, const struct precision *precision,
                    const struct arguments *arguments)
{
    const int64_t *given = arguments->integer;
    const int lwork = work_length(routine, given);
    const size_t work_bytes = 2 * (size_t)lwork * precision->real_bytes;
    char *work = calloc(IWORK - WORK + 1, work_bytes);
    char name[NAME_SIZE], symbol[2 * NAME_SIZE];
    struct argument_list list = { 0 };
    union value values[ARGUMENT_COUNT];
    int flags = 0;

    for (const enum argument *a = signatures[routine].arguments; *a; a++) {
        if (*a < INFO) {
            add_pointer(&list, arguments->address[*a]);
        } else if (*a >= SIDE && *a <= DIAG) {
            add_pointer(&list, letter_of(given[*a], precision));
            flags++;
        } else if (*a >= JOBZ && *a <= JOBVT) {
            add_pointer(&list, job_letter(given[*a], routine));
            flags++;
        } else if (*a >= ITYPE && *a <= LDVT) {
            values[*a].narrow = (int)given[*a];
            add_pointer(&list, &values[*a]);
        } else if (*a >= VL && *a <= RCOND) {
            values[*a] = real_value(arguments->scalar[*a], precision);
            add_pointer(&list, &values[*a]);
        } else if (*a == IWORK || (*a == RWORK && precision->is_complex)) {
            add_pointer(&list, work + (*a - WORK) * work_bytes);
        } else if (*a == WORK) {
            add_pointer(&list, work);
            add_pointer(&list, &lwork);
        }
    }
    add_pointer(&list, arguments->address[INFO]);

    /* Fortran passes the length of each string last. */
    while (flags-- > 0)
        add(&list, &ffi_type_sint64, (union value){ .wide = 1 });
    routine_name(routine, precision, name);
    snprintf(symbol, sizeof symbol, "%s_", name);
    invoke(reference_lapack(), symbol, &ffi_type_void, &list);
    free(work);
}
