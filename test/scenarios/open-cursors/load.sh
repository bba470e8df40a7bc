#!/bin/bash
# A session opens cursors until "no unpinned buffers available" ends it, and all is well again.
# HOLD is the seconds that it pauses just before. Control: CURSORS=100.
set -eu
PGOPTIONS='-c enable_seqscan=off' psql -Xq -c "CALL open_cursors(${CURSORS:-900}, ${HOLD:-0.3})" || true
