#!/bin/sh
# Usage: record.sh RLIT
#
# Made r.jsonl, r.json, r.xml and history.db beside it, on Linux, with the rlit of df673fe. They
# stand for what users have stored, so never make them again with a later rlit.
set -eu
rlit=$1 here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/released
cd /tmp/released
sh "$here/suites.sh"
TMPDIR=/tmp "$rlit" s slow bash unit --results r.jsonl -o r.json --xunit-xml-output r.xml || true
for file in r.jsonl r.json r.xml; do
  "$rlit" premerge record --history history.db --commit 0000000001cccccccccccccccccccccccccccccc \
    --platform $file $file ninja.log
done
cp r.jsonl r.json r.xml history.db "$here"
rm -r /tmp/released
