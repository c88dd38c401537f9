#!/bin/bash
# Installs from the .deb, the archive and a clone, each on a throw-away copy of the system where the
# sources and the build are out of sight, and runs NumPy and a C program there.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

((EUID == 0)) || skip "only root can install packages"

products_served() {
    status_has ".routines[] | select(.name == \"dgemm\") | .calls == $1" || fail "not $1 products"
}

copy_system() {
    local folder

    for folder in etc usr var; do
        mkdir -p "layers/$1/$folder"/{upper,work}
        mount -t overlay overlay "/$folder" -o \
            "lowerdir=/$folder,upperdir=layers/$1/$folder/upper,workdir=layers/$1/$folder/work"
    done
    for folder in /run "$BLASD_BUILD" "$srcdir"; do
        [[ ! -d $folder ]] || mount -t tmpfs -o mode=755 none "$folder"
    done
}

from_sources() {
    (cd sources && ./configure --quiet CFLAGS=-O0 && make -s -j"$(nproc)" install) >/dev/null
    rm -r sources
    ldconfig
    systemd-sysusers blasd.conf
}

from_archive() {
    mkdir sources && tar -xf blasd-*.tar.gz -C sources --strip-components 1
    from_sources
}

from_clone() {
    mv clone sources && autoreconf --install sources 2>/dev/null
    from_sources
}

from_deb() {
    local triplet alternative library before

    triplet=$(dpkg-architecture -qDEB_HOST_MULTIARCH)
    alternative=libblas.so.3-$triplet library=/usr/lib/$triplet/blasd/libblas.so.3
    before=$(readlink "/etc/alternatives/$alternative")
    dpkg --install blasd_*.deb
    [[ $(readlink "/etc/alternatives/$alternative") == "$before" ]] || fail "it took over the BLAS"
    test -L /etc/systemd/system/sockets.target.wants/blasd.socket
    update-alternatives --set "$alternative" "$library"
    main_job
    BLASD_MODE=require python3 job.py
    products_served 3
    BLASD_MODE=off python3 job.py
    products_served 3
    blasctl stop
    dpkg --purge blasd
    [[ $(readlink "/etc/alternatives/$alternative") == "$before" ]] || fail "the BLAS is gone"
}

main_job() {
    local flags

    systemd-analyze verify --man=no blasd.socket blasd.service
    BLASD_MODE=require blasctl run -- python3 job.py
    read -ra flags < <(pkg-config --cflags --libs blasd)
    cc -o multiply multiply.c "${flags[@]}"
    ./multiply
    products_served 2
}

# As the units arrange it, but for the sandbox.
as_a_service() {
    local member=(setpriv --reuid nobody --regid nogroup --groups blasd) service

    install -d -o blasd /var/lib/blasd /run/blasd
    setpriv --reuid blasd --regid blasd --init-groups \
        blasd --socket /run/blasd/socket --group blasd --state-dir /var/lib/blasd &
    service=$!
    wait_until test -S /run/blasd/socket
    "${member[@]}" env -u BLASD_SOCKET BLASD_MODE=require blasctl run -- python3 job.py
    BLASD_SOCKET=/run/blasd/socket products_served 1
    setpriv --reuid blasd --regid blasd --init-groups blasctl --socket /run/blasd/socket reload
    kill "$service" && wait "$service"
}

try() {
    copy_system "$1"
    PATH=/usr/local/bin:/usr/bin:/usr/sbin
    "from_$1"
    [[ $1 != deb ]] || return 0
    main_job
    blasctl stop
    as_a_service
}

chmod 755 "$work"
MAKEFLAGS='' make -s -C "$BLASD_BUILD" deb
cp "$BLASD_BUILD"/{blasd-*.tar.gz,deb/blasd_*.deb} "$srcdir/tests/lifecycle/multiply.c" .
cat >job.py <<'END'
import numpy
a = numpy.arange(90000.0).reshape(300, 300) % 7
assert (a @ (a + 1) == a.astype(int) @ (a + 1).astype(int)).all()
END

ways=(deb archive)
! git clone --quiet "$srcdir" clone || ways+=(clone)
for way in "${ways[@]}"; do
    echo "== from the $way"
    work=$work unshare --mount bash -euo pipefail -c "$(declare -f); try $way"
done
