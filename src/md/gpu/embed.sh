#!/bin/sh
# Prints the bytes of the files, one after another, as the inside of a C array.
set -eu
od -A n -v -t u1 "$@" | sed 's/[0-9][0-9]*/&,/g'
