/*
 * The kernel preprocessor, for compilers that neither unroll loops nor keep small arrays in
 * registers. A loop is marked by `#pragma unroll`, and an array by `#pragma promote_to_registers`.
 * docs/internals/preprocessor.md says what it takes and what it refuses.
 */
#ifndef DAEMON_PROGRAM_PREPROCESS_PREPROCESS_H
#define DAEMON_PROGRAM_PREPROCESS_PREPROCESS_H

#include <stddef.h>

#include "protocol/util/error.h"

/*
 * Resolves the macros and conditionals of OpenCL C, with PREPROCESSED and the -D words of `options`
 * defined; then unrolls the marked loops and splits the marked arrays. An error begins with a file
 * and a line: `name` stands for the file until a #line names another. The caller frees *out.
 */
blasd_status preprocess(const char *name, const char *source, size_t size, const char *options,
                        char **out, struct error *err);

#endif
