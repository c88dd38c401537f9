#!/bin/bash
# Each example in docs/lapack.md and api.md builds, and prints what its comment says. Each runs twice,
# so that the named matrix is first published and then found.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

awk -v work="$work" '/^```$/ { file = "" } file { print >file } /^```c$/ { file = work "/" ++n ".c" }' \
    "$srcdir"/docs/{lapack,api}.md
examples=("$work"/*.c)
((${#examples[@]} == 4)) || fail "found ${#examples[@]} examples"

start_daemon
for example in "${examples[@]}"; do
    $BLASD_CC -Wall -Werror -I"$BLASD_BUILD" -o "$work/example" "$example" \
        -L"$BLASD_BUILD/.libs" -Wl,-rpath,"$BLASD_BUILD/.libs" -lblasd
    promised=$(sed -n 's|.*/\* prints: \(.*\) \*/|\1|p' "$example")
    for _ in 1 2; do
        expect 0 "^$promised\$" env ASAN_OPTIONS=detect_leaks=0 "$work/example"
    done
done

expect 0 ' weights$' blasctl matrices
[[ $(status_of 'users[0].device_memory') -gt 0 ]] || fail "the matrix counts against no quota"
expect 0 '' blasctl matrices remove weights
expect 0 'no named matrices' blasctl matrices list
expect 1 'no matrix named "weights"' blasctl matrices remove weights
holds_nothing() { [[ $(status_of 'users | length') == 0 ]]; }
wait_until holds_nothing

# A restart loses it, and says so.
"$work/example"
kill -KILL "$(status_of pid)"
wait_until daemon_answers
expect 1 'before the daemon last started.*gone' blasctl matrices remove weights
