#!/bin/sh
# Makes ./configure in a git checkout.
set -eu
cd "$(dirname "$0")"
mkdir -p m4
exec autoreconf --install
