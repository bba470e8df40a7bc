-- Sixteen partitions of 3 MB.  Each is under a quarter of the pool, so its scans use no ring.
CREATE TABLE reading (day int, value int, note text) PARTITION BY LIST (day);
SELECT format('CREATE TABLE reading_%s PARTITION OF reading FOR VALUES IN (%1$s)', day)
FROM generate_series(0, 15) AS day \gexec
INSERT INTO reading SELECT g / 2700, g, repeat('r', 1000) FROM generate_series(0, 43199) g;
VACUUM ANALYZE reading;
CHECKPOINT;
