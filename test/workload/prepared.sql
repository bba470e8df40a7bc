-- For pgbench: drops through two-phase commit.  Needs max_prepared_transactions.
CREATE TABLE prepared_:client_id AS SELECT 1 AS n;
BEGIN;
TRUNCATE prepared_:client_id;
PREPARE TRANSACTION 'truncate_:client_id';
ROLLBACK PREPARED 'truncate_:client_id';
BEGIN;
DROP TABLE prepared_:client_id;
PREPARE TRANSACTION 'drop_:client_id';
COMMIT PREPARED 'drop_:client_id';
