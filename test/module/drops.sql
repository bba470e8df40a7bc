-- The nanoseconds that an empty transaction takes.
CREATE PROCEDURE time_transactions(loops integer, commits boolean, OUT ns double precision)
LANGUAGE plpgsql AS $$
DECLARE
	started timestamptz := clock_timestamp();
BEGIN
	FOR i IN 1..loops LOOP
		IF commits THEN COMMIT; ELSE ROLLBACK; END IF;
	END LOOP;
	ns := extract(epoch FROM clock_timestamp() - started) * 1e9 / loops;
END $$;

-- The nanoseconds that the redo of a commit record takes, called directly or as replay calls it.
-- The transaction must have committed.
CREATE FUNCTION time_commit_redo(committed xid, loops integer, wrapped boolean)
RETURNS double precision STRICT AS 'MODULE_PATHNAME', 'bd_test_time_commit_redo' LANGUAGE C;
