#!/bin/bash
# A missing dependency stops configure with the name of its package.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

# An in-tree build forbids configuring elsewhere, so this works on links to the sources.
mkdir "$work/source" "$work/build"
ln -s "$srcdir"/{configure,build-aux,protocol} "$work/source"
cd "$work/build"

# pkg-config, as it is on a machine without the module $HIDDEN.
cat >pkg-config <<'END'
#!/bin/sh
case "$*" in *"$HIDDEN"*) exit 1 ;; esac
exec pkg-config "$@"
END
chmod +x pkg-config

# What the real build found out saves time.
grep -E '^(ac|am|lt)_cv_' "$BLASD_BUILD/config.log" | grep -vE '_env_|CL_' >site
export CONFIG_SITE=$PWD/site

# missing PACKAGE MODULE [ARGUMENT...]
missing() {
    HIDDEN=$2 expect 1 "install the package $1" \
        ../source/configure --quiet PKG_CONFIG="$PWD/pkg-config" "${@:3}"
}

missing opencl-headers none ac_cv_header_CL_cl_h=no
missing ocl-icd-opencl-dev none ac_cv_lib_OpenCL_clGetPlatformIDs=no
missing libuv1-dev libuv
missing libjansson-dev jansson
missing libmsgpack-dev msgpack
missing libffi-dev libffi
