CREATE EXTENSION pg_prewarm;
-- A page a row.  The pool has 2,048 buffers.
CREATE UNLOGGED TABLE favourite (id int, note text) WITH (fillfactor = 10);
INSERT INTO favourite SELECT g, repeat('f', 900) FROM generate_series(1, 2500) g;
CREATE UNLOGGED TABLE stranger (LIKE favourite) WITH (fillfactor = 10);
INSERT INTO stranger SELECT * FROM favourite;
VACUUM favourite, stranger;
