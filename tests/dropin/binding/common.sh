# shellcheck shell=bash
# What the tests of binding add: small libraries and programs, built in $work.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

sources=$(realpath "$srcdir/tests/dropin/binding")
cd "$work" || fail "cannot enter $work"

# program FILE SOURCE [ARGUMENT...]
program() {
    compile -O2 -D_GNU_SOURCE -I"$sources/../../.." -o "$1" "$sources/$2.c" -Wl,--no-as-needed \
        "${@:3}"
}

# library FILE SOURCE [ARGUMENT...]
library() {
    program "$@" -shared -fPIC
}

# prints TEXT COMMAND...: the command succeeds, and prints exactly that text and a space.
prints() {
    local text

    text=$("${@:2}") || fail "exit status $? from: ${*:2}"
    [[ $text == "$1 " ]] || fail "\"$text\", not \"$1\", from: ${*:2}"
}

# unchanged TEXT REQUIRED COMMAND...: the command prints TEXT both without blasd and with it. In
# require mode it prints REQUIRED. A mock host prints its name when it computes a product, so the
# daemon must have served one call for each "ok" in REQUIRED that has no name before it.
unchanged() {
    local before served

    prints "$1" "${@:3}"
    prints "$1" blasctl run -- "${@:3}"
    BLASD_MODE=off prints "$1" blasctl run -- "${@:3}"
    before=$(status_of calls)
    BLASD_MODE=require prints "$2" blasctl run -- "${@:3}"
    served=$(sed -E 's/(narrow|wide|other|partial) ok//g' <<<"$2" | grep -ow ok | wc -l) || true
    status_is calls $((before + served)) || fail "the daemon did not serve $served calls: ${*:3}"
}
