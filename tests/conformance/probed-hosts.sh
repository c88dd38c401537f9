# shellcheck shell=bash disable=SC2154
# Sourced after common.sh. Builds a mock host BLAS for each naming scheme and calling convention
# that the preload library's entries use. The mocks can only answer blasd's probes (see
# probed_host.c), so every other result must come from the daemon.

export PROBED_HOSTS=$work

# probed_host FILE PREFIX FORTRAN-SUFFIXES CBLAS-SUFFIX [FLAG...]
probed_host() {
    local stem target suffix

    while read -r stem; do
        case $stem in
        cblas_[sd]dot | [sd]dot) target=probed_$stem ;;
        [cz]dot[uc]) target=probed_${stem%?} ;;
        *) target=unreachable ;;
        esac
        if [[ $stem == cblas_* ]]; then
            echo "--defsym=$2$stem$4=$target"
        else
            for suffix in $3; do echo "--defsym=$2$stem${suffix#-}=$target"; done
        fi
    done < <(nm -D --defined-only --format=just-symbols "$libraries/libblas.so.3" |
        sed -n 's/_$//; /^\(cblas_\|[sdczi]\)/p') >"$work/names"
    compile -shared -fPIC "${@:5}" -o "$work/$1" "$srcdir/tests/conformance/probed_host.c" \
        -Wl,@"$work/names"
}

probed_host plain.so '' _ ''
probed_host suffixed.so '' _64_ 64_ -DINT=int64_t
probed_host f2c.so '' '_ -' '' -DINT=int64_t -DAS_F2C # "-" stands for no suffix
probed_host wheel.so scipy_ _ ''
probed_host wheel64.so scipy_ _64_ 64_ -DINT=int64_t
