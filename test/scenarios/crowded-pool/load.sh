#!/bin/bash
# HOT pages are in constant use and nearly fill the pool, so the hand goes far to find room for
# the others. Control: HOT=500.
set -eu
pgbench -n -M prepared -T "${DURATION:-6}" -D hot="${HOT:-1980}" -f - <<'SQL'
\set page random(0, 2490)
SELECT pg_prewarm('favourite', last_block => :hot), pg_prewarm('stranger', 'buffer', 'main', :page, :page + 3);
SQL
