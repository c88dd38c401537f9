AC_PREREQ([2.69])
AC_INIT([blasd], [0.1.0])
AC_CONFIG_SRCDIR([protocol/routines/routine.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl BLASD_MISSING(what, Debian package)
AC_DEFUN([BLASD_MISSING],
  [AC_MSG_ERROR([$1 not found: install the package $2 (its name on Debian and Ubuntu)])])

AC_CHECK_HEADER([CL/cl.h], [], [BLASD_MISSING([OpenCL headers], [opencl-headers])],
  [#define CL_TARGET_OPENCL_VERSION 120])
AC_CHECK_LIB([OpenCL], [clGetPlatformIDs], [AC_SUBST([OPENCL_LIBS], [-lOpenCL])],
  [BLASD_MISSING([OpenCL ICD loader], [ocl-icd-opencl-dev])])
PKG_CHECK_MODULES([UV], [libuv >= 1.40], [], [BLASD_MISSING([libuv], [libuv1-dev])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13], [], [BLASD_MISSING([Jansson], [libjansson-dev])])
PKG_CHECK_MODULES([FFI], [libffi], [], [BLASD_MISSING([libffi], [libffi-dev])])
dnl Version 6 renamed the module.
PKG_CHECK_EXISTS([msgpack-c], [msgpack=msgpack-c], [msgpack=msgpack])
PKG_CHECK_MODULES([MSGPACK], [$msgpack], [], [BLASD_MISSING([msgpack-c], [libmsgpack-dev])])

dnl Only `make check` needs these, and it says so if they are absent.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

dnl The drop-in libraries catch calls with a few lines of assembly.
AS_CASE([$host_cpu], [x86_64 | aarch64], [have_stubs=yes],
  [AC_MSG_WARN([the drop-in libraries need x86-64 or AArch64, and will not be built])])
AM_CONDITIONAL([HAVE_STUBS], [test "$have_stubs" = yes])

dnl Debian keeps each BLAS and LAPACK in a folder of its own below this one.
multiarch=$($CC -print-multiarch 2>/dev/null)
AC_SUBST([SYSTEM_LIBDIR], ["/usr/lib/$multiarch"])
AC_ARG_VAR([REFERENCE_BLAS], [the netlib libblas.so.3 that the tests compare with])
: "${REFERENCE_BLAS:=$SYSTEM_LIBDIR/blas/libblas.so.3}"
AC_DEFINE_UNQUOTED([SYSTEM_LIBDIR], ["$SYSTEM_LIBDIR"], [The folder of the system's libraries.])
AC_DEFINE_UNQUOTED([REFERENCE_LAPACK_DIR], ["$SYSTEM_LIBDIR/lapack"],
  [The folder of the netlib liblapack.so.3.])

AC_ARG_VAR([REFERENCE_LAPACK], [the liblapack.so.3 whose names blasd's is to export])
: "${REFERENCE_LAPACK:=$SYSTEM_LIBDIR/lapack/liblapack.so.3}"
AS_IF([test ! -r "$REFERENCE_LAPACK"],
  [AC_MSG_WARN([there is no $REFERENCE_LAPACK, so liblapack.so.3 will not be built])])
AM_CONDITIONAL([HAVE_REFERENCE_LAPACK], [test "$have_stubs" = yes && test -r "$REFERENCE_LAPACK"])

dnl blasctl finds its libraries from where it lies, so an installed tree may be moved.
libdir_from_bindir=$(
  test "$prefix" = NONE && prefix=$ac_default_prefix
  test "$exec_prefix" = NONE && exec_prefix=$prefix
  eval "realpath -ms --relative-to=\"$bindir\" \"$libdir\"")
AC_DEFINE_UNQUOTED([LIBDIR_FROM_BINDIR], ["$libdir_from_bindir"], [The way from bindir to libdir.])

AC_CONFIG_FILES([Makefile client/api/blasd.pc])
AC_OUTPUT
