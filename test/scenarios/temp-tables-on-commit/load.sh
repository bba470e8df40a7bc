#!/bin/bash
# Every commit that used one temporary table empties all thirty. Control: ON_COMMIT=PRESERVE.
set -eu
psql -Xq -v ON_ERROR_STOP=1 -c "CALL use_scratch_tables('${ON_COMMIT:-DELETE}', ${COMMITS:-300})"
