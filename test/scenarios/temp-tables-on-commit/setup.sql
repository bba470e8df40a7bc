CREATE PROCEDURE use_scratch_tables(on_commit text, commits int) LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1..30 LOOP
		EXECUTE format('CREATE TEMP TABLE scratch_%s (id int PRIMARY KEY) ON COMMIT %s ROWS', i, on_commit);
	END LOOP;
	FOR i IN 1..commits LOOP
		INSERT INTO scratch_1 VALUES (i);
		COMMIT;
	END LOOP;
END $$;
