#!/bin/bash
# The part `programs` of `make bench`: its report and its check of answers, but no time.
# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

python=${SYSTEM_PYTHON:-/usr/bin/python3}
need_modules "$python" numpy scipy
goals=("$srcdir/client/bench/goals/goals.py" --parts programs --scales tiny --runs 1
    --require-limit inf)

expect 0 '^geometric mean of 3 ' "$python" "${goals[@]}" --programs product product_loop eigh \
    --markdown "$work/table.md"
grep -E '^product, 96 .* require .* 1 calls served\)$' "$work/output"
grep -E '^product_loop, 48 .* require .* 100 calls served\)$' "$work/output"
grep -E '^\| .product_loop. \| 48( \| [0-9.e-]+){5} \|$' "$work/table.md"

# Without its site-packages, Python has no SciPy.
expect 0 '^cg +skipped: .* scipy' "$python" -S "${goals[@]}" --programs cg

# This blasctl runs jobs in $FAULTY_MODE on a BLAS that adds $FAULT to one element of each product.
# That BLAS ignores the layout, which does not matter when a matrix is squared.
mkdir "$work/bin"
cat >"$work/bin/blasctl" <<END
#!/bin/bash
[[ \$1 == run && \$BLASD_MODE == "\$FAULTY_MODE" ]] || exec "$BLASD_BUILD/blasctl" "\$@"
export LD_PRELOAD="$BLASD_BUILD/tests/bench/.libs/faulty_blas.so"
exec "\${@:3}"
END
chmod +x "$work/bin/blasctl"
faulty=(env PATH="$work/bin:$PATH" "$python" "${goals[@]}" --programs matrix_power)

expect 0 ' 0 failed' env FAULTY_MODE=auto FAULT=0 "${faulty[@]}"
expect 1 'FAILED: auto: the answer differs' env FAULTY_MODE=auto FAULT=1e-9 "${faulty[@]}"
expect 1 'FAILED: require: the answer differs' env FAULTY_MODE=require FAULT=nan "${faulty[@]}"
