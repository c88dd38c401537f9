/*
 * Images and their columns. An image's view has a column for each channel. Its columns are a matrix
 * with a row for each position of the convolution's kernel, and a column for each tap and channel.
 */
#ifndef DAEMON_BLAS_IMAGE_H
#define DAEMON_BLAS_IMAGE_H

#include "daemon/plan/plan.h"
#include "kernels/blas/geometry.h"

/* The caller sets the members of each axis up to `positions`. These functions derive the rest. */
void im2col(struct plan *plan, struct geometry geometry, struct view image, struct view columns);

/* Adds each element of the columns to its pixel. */
void col2im(struct plan *plan, struct geometry geometry, struct view columns, struct view image);

/* For each image of the batch, results = its columns times the kernels. */
void convgemm(struct plan *plan, struct geometry geometry, struct view images, struct view kernels,
              struct view results);

#endif
