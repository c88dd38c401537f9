# shellcheck shell=bash
# Every release must open what version 1 of the formats wrote. Never edit the files in version1/.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

old=$srcdir/tests/params/version1
cp -r --no-preserve=mode "$old/state/." "$state"
sed -i "s|/var/lib/blasd|$state|g" "$state/accepted.json"

start_daemon --device 0
expect 0 'WGS=8 WPT=3 VW=4 +\(/srv/tuning/second.json\)' blasctl params
also "WGS1=4 WGS2=2 +\($state/params/site.json\)"
also '^generation 3$'
launches saxpy '^map: 105 groups of 8: '

echo '== its history outlasts being saved by this release'
blasctl params reset
stop_daemon
start_daemon --device 0
jq -e '.version == 1' "$state/accepted.json"
blasctl params rollback
blasctl params rollback
expect 0 'WGS=4 WPT=5 VW=2 +\(/srv/tuning/first.json\)' blasctl params
blasctl params rollback
expect 0 'params/site.json' blasctl params
blasctl params rollback
all_built_in

blasctl params reset
expect 0 'values for the device with name "NVIDIA H100 80GB HBM3"' blasctl reload "$old/tuned.json"
launches saxpy '^map: 250 groups of 4: '
launches sdot ' -DWGS1=4 -DWGS2=2 '
if logged skipping; then
    fail 'something was skipped'
fi
