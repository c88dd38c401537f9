# shellcheck shell=bash
# CLBlast's files and INI files, from the disk to the launched kernel.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

# clblast FAMILY TIME PARAMETERS
clblast() {
    jq -n --arg family "$1" --arg time "$2" --arg best "$3 PRECISION=32" '{
        kernel_family: $family, precision: "32", best_time: $time, best_parameters: $best,
        device: "Other GPU", results: []}' >"tuned/clblast_$1_32.json"
}

tile='KWG=8 KWI=2 MDIMA=4 MDIMC=4 NDIMB=2 NDIMC=2 NWG=8 SA=0 SB=0 STRM=0 STRN=1 VWM=2 VWN=1'
mkdir tuned
clblast xgemm_1 2.00 "GEMMK=0 KREG=1 MWG=32 $tile"
clblast xgemm_2 1.50 "GEMMK=0 KREG=1 MWG=16 $tile"
clblast xgemm_11 1.00 "GEMMK=1 KREG=4 MWG=16 $tile"
clblast xaxpy 0.10 'VW=2 WGS=4 WPT=5'
clblast xdot_1 0.10 WGS1=4
clblast xdot_2 0.10 WGS2=2
clblast invert 0.10 'INTERNAL_BLOCK_SIZE=16 LOCALPAD=1 TMMWGSX=4 TMMWGSY=4'
start_daemon --device 0
device=$(status_of 'devices[0].name')

refused 'values for the device with name "Other GPU"' tuned
grep -F "this daemon serves \"$device\"" output

expect 0 'gemm s small,medium,large: CORE .* → tiled' blasctl reload --any-device tuned
also 'not applied: .* outranked by the faster best_parameters of .*/clblast_xgemm_2_32.json'
also 'not applied: GEMMK=1'
also "not applied: CLBlast's invert has no counterpart"
launches sgemm '^gemm: 45 groups of 8: .* -DMWG=16 -DNWG=8 -DKWG=8 .* -DSTRN=1 -DSA=0 -DSB=0 '
launches saxpy '^map: 250 groups of 4: '
launches sdot ' groups of 4: .* -DWGS1=4 -DWGS2=2 '

echo '== INI'
cat >hasher.ini <<'INI'
[identity]
nickname=Private Name
[tunedparameter]
devicename=Other_GPU
deviceidentifier=Other_GPU_Vendor_1_OpenCL_1_2_1_0_0
localworksize=2
globalworksize=6
INI
refused 'values for the device with name "Other_GPU"' hasher.ini
# Exported for this device, it needs no --any-device.
blasctl params export own.ini
grep -x localworksize=4 own.ini
sed -e '/^device/d' hasher.ini >"$state/params/hasher.ini"
grep ^device own.ini >>"$state/params/hasher.ini"
expect 0 'params/hasher.ini: applies' blasctl reload
launches saxpy '^map: 3 groups of 2: '
expect 0 '^globalworksize=6$' blasctl params export --format ini
if grep -r Private "$daemon_log" "$state/accepted.json"; then
    fail 'another section was kept'
fi
