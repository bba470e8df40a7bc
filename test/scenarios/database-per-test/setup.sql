-- About 30 MB of the application's own, which it keeps dirty.
CREATE TABLE visit (id int, hits int, note text) WITH (fillfactor = 10);
INSERT INTO visit SELECT g, 0, repeat('v', 900) FROM generate_series(1, 4000) g;
