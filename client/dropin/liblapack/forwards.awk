# Writes the assembly for the functions in the sorted output of `nm -P`.
BEGIN { print "#include \"client/dropin/liblapack/forward.inc\"\n\n    label forwards" }
$2 ~ /^[TW]$/ && $1 !~ /^_(init|fini)$/ { sub(/@.*/, "", $1); print "    forward " $1; count++ }
END { print "    label forwards_end"; exit !count }
