/* The JSON that CLBlast's tuners write, in every layout since 0.4. */
#ifndef DAEMON_PARAMS_CLBLAST_H
#define DAEMON_PARAMS_CLBLAST_H

#include "daemon/params/file.h"

blasd_status clblast_read(struct param_file *file, json_t *root, struct error *err);

#endif
