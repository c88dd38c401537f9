# Makes a manual page from the output of PROGRAM --help, followed by that of each command's --help.
# Takes the variables program, version and docdir.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
            substr(text, RSTART + RLENGTH)
    return "\\&" text
}

# Tables and usage lines keep their layout; prose is filled.
function set_mode(wanted) {
    if (wanted != mode)
        print wanted == "table" ? ".PP\n.nf" : ".fi\n.PP"
    mode = wanted
}

function describe(command, is_main,    reader, line, lines, count, i) {
    reader = "./" program " " command " --help"
    while ((reader | getline line) > 0)
        lines[++count] = line
    if (close(reader) != 0 || count == 0)
        exit 1
    if (is_main) {
        split(lines[2], sentences, /\.( |$)/)
        print ".SH NAME\n" program " \\- " tolower(substr(sentences[1], 1, 1)) substr(sentences[1], 2)
        print ".SH SYNOPSIS"
    }
    for (i = 1; i <= count; i++) {
        line = lines[i]
        if (sub(/^(usage:| +) blas/, "blas", line)) {
            print ".br\n.B " roff(line)
            mode = "usage"
            continue
        }
        if (is_main && mode == "usage")
            print ".SH DESCRIPTION"
        if (line == "") {
            mode = ""
            continue
        }
        set_mode(line ~ /^ / ? "table" : "prose")
        print roff(line)
        if (is_main && line ~ /^  [a-z]+  /) {
            split(line, words, " ")
            commands[++command_count] = words[1]
        }
    }
    print ".fi"
}

BEGIN {
    print ".TH " toupper(program) " 1 \"\" \"blasd " version "\""
    describe("", 1)
    if (command_count > 0)
        print ".SH COMMANDS"
    for (c = 1; c <= command_count; c++) {
        print ".SS " commands[c]
        describe(commands[c], 0)
    }
    print ".SH SEE ALSO\n.BR " (program == "blasd" ? "blasctl" : "blasd") " (1),"
    print "and the full manual in " roff(docdir) "."
}
