/* The part of doctor that runs a program, and says where its calls go. */
#ifndef CLIENT_CTL_DOCTOR_PROGRAM_H
#define CLIENT_CTL_DOCTOR_PROGRAM_H

#include "client/ctl/findings.h"

void check_program(json_t *findings, char **argv, bool reference_lapack);

#endif
