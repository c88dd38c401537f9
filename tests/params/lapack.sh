# shellcheck shell=bash
# New values for LAPACK's families are checked, take effect, and are refused if they miscompute.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

write_sets small.json \
    "$(small lu '"WGS": 2, "WPT": 4, "PANEL": 4, "ROWS": 32')" \
    "$(small cholesky '"WGS": 2, "BLOCK": 8, "WPT": 4')" \
    "$(small qr '"WGS": 2, "WPT": 4, "PANEL": 4, "ROWS": 16, "BLOCK": 16')" \
    "$(small auxiliary '"WGS": 4')" \
    "$(small symv '"WGS": 2, "TILE": 16, "VW": 4, "WPT": 2')" \
    "$(small two_sided '"WGS": 2, "TILE": 32, "VW": 4, "WPT": 1, "PANEL": 4, "ROWS": 8')" \
    "$(small secular '"WGS": 2, "BLOCK": 4')"

start_daemon --device 0
blasctl reload small.json
expect 0 'WGS=2 WPT=4 PANEL=4 ROWS=32 +\(.*small.json' blasctl params

# runs ROUTINE PATTERN: the routine is right, and the daemon launches such a kernel for it.
runs() {
    : >"$SPY/launches"
    blasctl bench "$1" --n 40 --runs 1 --peers none
    grep -Eq -- "$2" "$SPY/launches" || fail "$1 did not launch $2"
    rm "$SPY/launches"
}

runs sgetrf '^lu_panel: 5 groups of 2: '
runs spotrf '^cholesky_panel: 4 groups of 2: .*-DBLOCK=8 '
runs sgeqrf '^qr_panel: 5 groups of 2: '
runs sgels '^max_norms: [0-9]+ groups of 4: '
runs ssymv '^symv_tiles: 6 groups of 2: '
runs ssyevd '^reflect: 5 groups of 2: '
runs sgesdd '^find_roots: 41 groups of 2: .*-DBLOCK=4 '

echo '== each family is blamed for its own fault'
blasctl params reset
rm -rf "$state/trials"
# In the order of the trials, so that no family has passed before its turn.
while read -r family option routine; do
    echo "$option" >"$SPY/miscompute"
    refused "small.json: .*: $family s small on .*: $routine .*: wrong result" small.json
done <<'END'
qr -DBLOCK=16 sgeqrf
auxiliary -DWGS=4 sgels
lu -DROWS=32 sgetrf
cholesky -DBLOCK=8 spotrf
symv -DTILE=16 ssymv
two_sided -DTILE=32 ssyevd
secular -DBLOCK=4 ssyevd
END
