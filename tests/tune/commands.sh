# shellcheck shell=bash
# blasctl kernel, devices --model, and what tune refuses.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

h100=$srcdir/daemon/tune/model/h100.config

expect 2 'takes full, random, annealing or pso' blasctl tune --strategy luck
expect 2 '--fraction is for --strategy random' blasctl tune --fraction 0.5
expect 2 '--budget takes a number' blasctl tune --budget soon
expect 2 '-n takes a whole number from 1' blasctl tune gemm -n 0
expect 2 'add up to at most 1' blasctl tune --strategy pso --global-influence 0.9
expect 2 '--observed takes no' blasctl tune --observed -m 5
expect 2 "a kernel's name is needed" blasctl kernel

start_daemon --device 0
expect 1 'no routine or kernel "sgem"' blasctl tune sgem
expect 1 'unknown precision "q"' blasctl tune --precision s,q
expect 1 'nothing to tune' blasctl tune sgemm --precision z
expect 1 'has served no such call' blasctl tune --observed
expect 1 'too large' blasctl tune sgemm -n 9999999
expect 1 'serves no device 77' blasctl tune --device 77
expect 1 'writing nowhere/out.json' blasctl tune --output nowhere/out.json

echo '== descriptions'
expect 0 ' 0 of [0-9]+ figures are from a description' blasctl devices --model
expect 0 '33792 single, 16896 double, 33792 double on tensor cores' blasctl devices --model "$h100"
also '^  map +s .* [0-9]+ %$'
printf 'sm_num : 114\r\n' >pcie.config
blasctl devices --json --model "$h100" pcie.config |
    jq -e '.[0] | .figures.sm_num == 114 and .operations_per_cycle.single == 29184'
printf 'sm_num:4\n\n##pipeline_units\nSP_units\n' >bad.config
expect 1 'bad.config: line 4: expected key:value' blasctl devices --model "$h100" bad.config
expect 1 'bad.config: line 4' blasctl tune saxpy --model "$h100" bad.config --budget 9
expect 1 'missing.config: No such file' blasctl devices --model missing.config
expect 0 'the model dropped [1-9]' blasctl tune saxpy -n 99 --model "$h100" --budget 1 --output o.json
expect 0 'the model dropped 0 ' blasctl tune saxpy -n 99 --no-model --budget 1 --output o.json
expect 0 'no candidate tried for [1-3] of 3 targets; raise --budget' \
    blasctl tune saxpy --budget 1 --output o.json

echo '== the comparison of strategies, over a table in which the model is wrong'
jq -n '{results: [([8, 0.9, 2], [16, 0.1, 1]) | {kernel: "transpose", stage: "search",
    values: {TILE: .[0], WPT: 1}, estimate: .[1], cost: .[2]}]}' >table.json
expect 0 'keeps 1 of 2 candidates' "$BLASD_BUILD/tests/tune/replay" table.json
also '^\| annealing \| yes \| 50.00 '
also '^\| annealing \| no \| 100.00 '

echo '== kernels'
blasctl kernel transpose WPT=2 --precision c >plain.cl
expect 0 '^// options: .*-DIS_COMPLEX=1 .*-DWPT=2 .*-DPREPROCESS=0' grep '^//' plain.cl
also '^// build log'
grep -q '^#define SIDE' plain.cl
blasctl kernel transpose TILE=4 WPT=2 --preprocess --json | jq -er 'select(.built).source' >done.cl
grep -Fq 'square[(4 * 2)]' done.cl
expect 1 '' grep '#define' done.cl
expect 1 'unknown kernel "nothing"' blasctl kernel nothing
expect 1 'unknown parameter "WGS"' blasctl kernel transpose WGS=4
expect 1 'must divide' blasctl kernel gemm_tiled KWG=8 KWI=3
echo -DWPT=3 >"$SPY/bad-build"
expect 1 '^// .*not_a_function' \
    blasctl kernel transpose WPT=3 --preprocess
also 'the kernel does not build'

if ((EUID == 0)); then
    echo '== other users may see the model, but not tune'
    as_nobody 0 'peak operations' devices --model
    as_nobody 1 "only root and the daemon's owner .* may tune" tune saxpy
    as_nobody 1 "only root and the daemon's owner" kernel map
fi
