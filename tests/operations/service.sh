#!/bin/bash
# What is installed beside the programs: units, the account, manual pages and completion.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

MAKEFLAGS='' make -s -C "$BLASD_BUILD" install DESTDIR="$work/root" >/dev/null
installed() {
    find root -path "*/$1" | grep . || fail "$1 is not installed"
}

! find root -name '*.la' -o -name libblas.so | grep . || fail "those are not to be installed"

echo "== the manual has every command and option"
for program in blasd blasctl; do
    page=$(sed 's/\\-/-/g' "$(installed "man1/$program.1")")
    for option in $("$program" --help | grep -oE -- '--[a-z-]+'); do
        [[ $page == *"$option"* ]] || fail "$program.1 lacks $option"
    done
done
[[ $page == *'.SS run'*--reference-lapack*'.SS bench'* ]]

echo "== completion"
# shellcheck source=packaging/completions/blasctl
. "$(installed completions/blasd)"

# completes OFFER WORD...
completes() {
    COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) COMPREPLY=()
    _blasctl "$2" || true
    [[ ${COMPREPLY[*]} == "$1" ]] || fail "\"${*:2}\" offers \"${COMPREPLY[*]}\""
}

completes 'start status' blasctl sta
completes 'clear list warm' blasctl --socket run cache ''
completes 'reset rollback' blasctl params r
completes --dry-run blasctl reload --d
completes '' blasctl reload ''
completes '--trans --transa --transb' blasctl bench gemm --n 5 --tr
completes '--max-shared-memory' blasctl start --max-s
completes '--device --device-timeout' blasd --dev

command -v systemd-analyze >/dev/null || skip "systemd is not installed"

echo "== the units"
mkdir units
cp "$(installed blasd.socket)" units
sed -E "s|^(Exec[A-Za-z]*=)/[^ ]*/|\1$BLASD_BUILD/|" "$(installed blasd.service)" >units/blasd.service
expect 0 '' systemd-analyze verify --man=no units/blasd.{socket,service}
! grep blasd "$work/output" || fail "systemd has remarks"
expect 0 'exposure level' systemd-analyze security --offline=yes --threshold=25 units/blasd.service
mkdir -p accounts/etc
expect 0 "Creating user '?blasd" \
    systemd-sysusers --dry-run --root "$work/accounts" "$work/$(installed sysusers.d/blasd.conf)"
