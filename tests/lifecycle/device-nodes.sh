#!/bin/bash
# The service's commands for NVIDIA's device nodes, with stand-ins for the tool and the module.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

cat >"$work/nvidia-modprobe" <<'EOF'
#!/bin/bash
cd "${0%/*}" || exit
if [[ $1 == --unified-memory ]]; then
    echo uvm >>nodes
    exit
fi
for minor in $MINORS; do
    mkdir -p "gpus/0000:0$minor:00.0"
    printf 'Model: \t\t H100\nIRQ:   \t\t 16\nDevice Minor: \t %s\n' "$minor" \
        >"gpus/0000:0$minor:00.0/information"
done
printf '%s\n' "${@#--create-nvidia-device-file=}" >>nodes
EOF
chmod +x "$work/nvidia-modprobe"
sed -n "/\\\\\$/N; s|/proc/driver/nvidia|$work|; s/^ExecStartPre=-+//p" \
    "$BLASD_BUILD/blasd.service" >"$work/commands"

# makes MINORS NODES: with GPUs of these minor numbers, the commands must create these nodes.
makes() {
    : >"$work/nodes"
    MINORS=$1 PATH=$work:$PATH sh -e "$work/commands"
    [[ $(xargs <"$work/nodes") == "$2" ]] || fail "it made $(xargs <"$work/nodes"), not $2"
}

makes '' '255 uvm'
makes '0 2 5' '255 0 2 5 uvm'
