-- A page a row.  The pool has 512 buffers.
CREATE TABLE shelf (id int, note text) WITH (fillfactor = 10);
INSERT INTO shelf SELECT g, repeat('s', 900) FROM generate_series(1, 1000) g;
VACUUM shelf;

-- Leaves each cursor on a page of its own, and holds them all for a moment.
CREATE PROCEDURE open_cursors(cursors int, hold_seconds float8) LANGUAGE plpgsql AS $$
DECLARE
	shelf_row refcursor;
	id int;
BEGIN
	FOR page IN 1..cursors LOOP
		shelf_row := NULL;
		OPEN shelf_row FOR SELECT shelf.id FROM shelf WHERE ctid = format('(%s,1)', page)::tid;
		FETCH shelf_row INTO id;
		IF page = least(cursors, 500) THEN
			PERFORM pg_sleep(hold_seconds);
		END IF;
	END LOOP;
END $$;
