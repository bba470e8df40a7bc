-- Privileges and start-up

-- PUBLIC gets nothing.  pg_monitor reads every view, and calls the functions granted to it above.
DO $$
DECLARE
	member record;
BEGIN
	FOR member IN
		SELECT object.type, object.identity
		FROM pg_extension AS e
			JOIN pg_depend AS d ON d.refclassid = e.tableoid AND d.refobjid = e.oid,
			pg_identify_object(d.classid, d.objid, 0) AS object
		WHERE e.extname = 'buffer_diag' AND d.deptype = 'e' AND object.type IN ('function', 'view')
	LOOP
		IF member.type = 'function' THEN
			EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', member.identity);
		ELSE
			EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', member.identity);
			EXECUTE format('GRANT SELECT ON %s TO pg_monitor', member.identity);
		END IF;
	END LOOP;
END $$;

-- The extension is of use without a sampler, and status.hint says how to get one.
DO $$
BEGIN
	PERFORM buffer_diag.start();
EXCEPTION WHEN configuration_limit_exceeded OR object_not_in_prerequisite_state THEN
	RAISE WARNING '%', SQLERRM USING ERRCODE = SQLSTATE, HINT = 'buffer_diag.status says what to do.';
END $$;
