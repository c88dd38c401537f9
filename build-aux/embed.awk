# Writes the C table of daemon/util/embedded.h:  awk -v top=SRCDIR -f embed.awk FILE...
# Each FILE is named from the top of the source tree, as are the files that it includes.

function emit(line,    quoted, i, c) {
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        quoted = quoted (index("\\\"?", c) ? "\\" : "") c
    }
    print "      \"" quoted "\\n\""
}

# The #line marks make a build log name the file and line that a person would edit.
function copy(path,    line, number, status, words) {
    if (path !~ /\.json$/)
        emit("#line 1 \"" path "\"")
    while ((status = (getline line < (top "/" path))) > 0) {
        number++
        if (line ~ /^#include "/) {
            split(line, words, "\"")
            copy(words[2])
            emit("#line " (number + 1) " \"" path "\"")
        } else {
            emit(line)
        }
    }
    if (status < 0) {
        print "embed.awk: cannot read " path > "/dev/stderr"
        exit 1
    }
    close(top "/" path)
}

BEGIN {
    print "#include \"daemon/util/embedded.h\"\n"
    print "const struct embedded_file embedded_files[] = {"
    for (argument = 1; argument < ARGC; argument++) {
        print "    { \"" ARGV[argument] "\","
        copy(ARGV[argument])
        print "    },"
    }
    print "    { 0, 0 },\n};"
}
