-- For pgbench: removes relation files in every way short of DROP DATABASE and two-phase commit.
SET client_min_messages = warning;
DROP TABLE IF EXISTS scratch_:client_id;
CREATE TABLE scratch_:client_id AS SELECT generate_series(1, 500) AS n;
DELETE FROM scratch_:client_id;
VACUUM scratch_:client_id;
CREATE INDEX ON scratch_:client_id (n);
TRUNCATE scratch_:client_id;
ALTER TABLE scratch_:client_id ALTER n TYPE bigint;

BEGIN;
CREATE TABLE aborted_:client_id AS SELECT 1 AS n;
TRUNCATE aborted_:client_id;
SAVEPOINT before_drop;
TRUNCATE scratch_:client_id;
DROP TABLE aborted_:client_id;
ROLLBACK TO before_drop;
ROLLBACK;

CREATE TEMPORARY TABLE fleeting (n integer) ON COMMIT DELETE ROWS;
INSERT INTO fleeting VALUES (1);
DROP TABLE fleeting, scratch_:client_id;
