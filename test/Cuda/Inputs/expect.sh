#!/usr/bin/env bash
# Usage: expect.sh FILE COMMAND...
# Runs the command, which must print the words of the file's "// expect:" lines.
set -euo pipefail

expected=$(sed -n 's|^// expect: ||p' "$1" | xargs)
shift
actual=$("$@" | xargs)
if [[ -z $expected || $actual != "$expected" ]]; then
  printf 'expected: %s\n but got: %s\n' "$expected" "$actual" >&2
  exit 1
fi
