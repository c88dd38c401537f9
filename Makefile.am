ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir) -include config.h -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
	$(MSGPACK_CFLAGS) $(UV_CFLAGS) $(JANSSON_CFLAGS) $(FFI_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wno-missing-field-initializers

# Each folder's fragment adds to these.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = CHANGELOG.md LICENSE bootstrap docs
TESTS =

include protocol/local.am
include kernels/local.am
include daemon/local.am
include client/local.am
include packaging/local.am
include tests/local.am
