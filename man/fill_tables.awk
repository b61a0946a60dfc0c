# Copies a manual page's template, and replaces each line "@table FILE HEADING" with the first table
# under that heading of FILE, a Markdown page in the folder `reference`.
#
# A row becomes a tagged paragraph. The first cell is its tag and the others are its text, in which
# the cells of a column that has a label come last, as "Label: cell."

BEGIN {
    labels["default"] = "Default"
    labels["figure"] = "Figure"
    labels["lanes"] = "Lanes"
}

function fail(message) {
    print FILENAME ":" FNR ": " message | "cat >&2"
    exit 1
}

# Code is bold. In a tag, what follows an option's name is its argument, and italic.
function roff(text, is_tag,    parts, count, i, out) {
    gsub(/\]\([^)]*\)/, "\001", text)
    while (match(text, /\[[^[]*\001/))
        text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 2) \
            substr(text, RSTART + RLENGTH)
    if (text ~ /\\/)
        fail("cannot set the backslash in: " text)
    gsub(/µs/, "microseconds", text)
    gsub(/×/, "x", text)
    if (text ~ /[^ -~]/)
        fail("cannot set a character outside ASCII in: " text)
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2 == 0) {
            gsub(/-/, "\\-", parts[i])
            if (is_tag)
                sub(/[ =]/, "&\\fI", parts[i])
            parts[i] = (is_tag && i == 2 ? "" : is_tag ? " " : "\\fB") parts[i] "\\fR"
        } else if (is_tag && i > 1 && i < count) {
            sub(/ $/, "\\fB", parts[i])
        }
        out = out parts[i]
    }
    return out
}

function print_sentence(text) {
    text = roff(text)
    print "\\&" toupper(substr(text, 1, 1)) substr(text, 2) (text ~ /\.$/ ? "" : ".")
}

function split_row(line, cells) {
    gsub(/^\| *| *\|$/, "", line)
    return split(line, cells, / *\| */)
}

function print_row(line, columns,    cells, count, i) {
    count = split_row(line, cells)
    print ".TP"
    print ".B " roff(cells[1], 1)
    for (i = 2; i <= count; i++)
        if (cells[i] != "" && !(columns[i] in labels))
            print_sentence(cells[i])
    for (i = 2; i <= count; i++)
        if (cells[i] != "" && (columns[i] in labels))
            print_sentence(labels[columns[i]] ": " cells[i])
}

function print_table(file, heading,    line, is_under, rows, columns) {
    while ((getline line < file) > 0) {
        if (is_under && line ~ /^\|/) {
            if (++rows == 1)
                split_row(line, columns)
            else if (rows > 2)
                print_row(line, columns)
        } else if (rows) {
            break
        } else if (sub(/^##+ /, "", line)) {
            is_under = line == heading
        }
    }
    close(file)
    if (rows < 3)
        fail(file " has no table under the heading \"" heading "\"")
}

$1 == "@table" {
    heading = $0
    sub(/^@table +[^ ]+ +/, "", heading)
    print_table(reference "/" $2, heading)
    next
}

{ print }
