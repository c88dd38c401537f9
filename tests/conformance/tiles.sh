#!/bin/bash
# Many random calls that are a few tiles high and wide, to cover the combinations of options and the
# partial tiles at the edges.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
conform properties api-shared --first 12 --cases 60 --size 150
conform properties api-shared --nonfinite --cases 48 --size 140 '?t?sv' '?tr[sm]m' '?syr*k' '?her*k'
conform properties api-shared --nonfinite --cases 600 --size 6 dgemm dgbmv zherk dtrsv
conform properties api-shared --first 120 --cases 60 --least 120 --size 390 '?symv' '?hemv'
stop_daemon

# As on a GPU, where the device cannot see the client's memory.
start_daemon --staged
conform properties api-mixed --first 72 --cases 24 --size 150
conform properties cblas --first 96 --cases 24 --size 150

# The core that any device can fall back on. Each precision takes four more compilations.
echo '{"blasd": 1, "sets": [{"kernel": "gemm", "precision": "d", "size": "small",
       "values": {"CORE": "tiled"}}]}' >"$work/tiled.json"
expect 0 'CORE .* tiled' blasctl reload "$work/tiled.json"
conform properties api-device --cases 60 --size 150 dgemm dgemmt dsymm dsyrk dsyr2k dtrmm dtrsm
