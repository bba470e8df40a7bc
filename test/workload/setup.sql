-- 4 MB of rows for traffic.sql, and one page that only a test touches.
CREATE TABLE traffic AS
SELECT id, 0 AS hits, repeat('x', 800) AS filler FROM generate_series(1, 4500) AS id;
ALTER TABLE traffic ADD PRIMARY KEY (id);
CREATE TABLE awaited WITH (autovacuum_enabled = off) AS SELECT 1 AS n;
ANALYZE traffic;
