#!/bin/bash
# Includes run one way: a folder includes headers only from itself and from the folders before it.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

protocol=(protocol/{util,routines,wire})
client=(client/{util,transport,staging,api,dropin,generate,ctl,bench})
mapfile -t daemon < <(sed -n 's|^include \(daemon/[^/]*\)/local\.am$|\1|p' "$srcdir/daemon/local.am")

# check_order PART FOLDER...: prints each include under PART that breaks that order of folders.
# A folder that is not in the list may neither include nor be included.
check_order() {
    local part=$1

    shift
    grep -rnE --include='*.[ch]' '^ *# *include *"[^"]*/' "$part" | awk -F '"' -v order="$*" '
        function folder(path, names) { split(path, names, "/"); return names[1] "/" names[2] }
        BEGIN { for (i = split(order, folders, " "); i > 0; i--) rank[folders[i]] = i }
        { from = folder($1); to = folder($2) }
        !(from in rank) || !(to in rank) || rank[to] > rank[from]'
}

# The daemon shares some constants with its kernels.
check_tree() (
    cd "$1"
    check_order protocol "${protocol[@]}"
    check_order client "${protocol[@]}" "${client[@]}"
    check_order daemon "${protocol[@]}" kernels/* "${daemon[@]}"
)

# The check finds each kind of mistake.
tree=$work/tree
mkdir -p "$tree"/{protocol/util,client/api,daemon/server}
echo '#include "protocol/wire/frame.h"' >"$tree/protocol/util/a.h"
echo '#include "daemon/util/log.h"' >"$tree/client/api/a.c"
printf '#include "%s"\n' client/api/api.h daemon/process/options.h daemon/util/log.h \
    >"$tree/daemon/server/a.c"
found=$(check_tree "$tree")
[[ $(wc -l <<<"$found") == 4 ]] || fail "expected four wrong includes, and found: $found"

found=$(check_tree "$srcdir")
[[ -z $found ]] || fail "these includes go against the order of the layers:"$'\n'"$found"
