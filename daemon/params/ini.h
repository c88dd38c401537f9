/* INI files of [tunedparameter] sections: a device's launch sizes for the element-wise kernels. */
#ifndef DAEMON_PARAMS_INI_H
#define DAEMON_PARAMS_INI_H

#include "daemon/params/file.h"

/* Overwrites the text. Nothing from other sections, which hold personal data, is kept or quoted. */
blasd_status ini_read(struct param_file *file, char *text, struct error *err);

/* One section. It has room for one pair of sizes: those for large single-precision vectors. */
void ini_write(FILE *out, const struct device_info *device, const struct params *params);

#endif
