-- For pgbench: waits for whoever holds advisory lock 1.
SELECT pg_advisory_xact_lock_shared(1);
