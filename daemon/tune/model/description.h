/* GPU descriptions: the `key:value` files of the Flex-GPUsim simulator. See docs/tuning.md. */
#ifndef DAEMON_TUNE_MODEL_DESCRIPTION_H
#define DAEMON_TUNE_MODEL_DESCRIPTION_H

#include "daemon/tune/model/gpu.h"
#include "protocol/util/error.h"

enum { MAX_DESCRIPTION_BYTES = 1 << 20 };

/*
 * Puts the file's figures over those in *gpu, which starts as zeros and changes only on success.
 * An error begins with `name` and, if a line is at fault, its number.
 */
blasd_status description_read(struct gpu *gpu, const char *name, const char *text, size_t size,
                              struct error *err);

#endif
