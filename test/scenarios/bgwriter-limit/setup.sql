-- About 40 MB.
CREATE UNLOGGED TABLE stock (id int PRIMARY KEY, amount int, note text) WITH (fillfactor = 50);
INSERT INTO stock SELECT g, 0, repeat('s', 950) FROM generate_series(1, 20000) g;
VACUUM ANALYZE stock;
