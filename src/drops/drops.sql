-- Drops

CREATE FUNCTION buffer_diag.read_drops(
	OUT event bigint, OUT at timestamptz, OUT pid integer, OUT database oid, OUT operation text,
	OUT replayed boolean, OUT method text, OUT reason text, OUT sampled boolean,
	OUT relations text[], OUT relations_cut boolean, OUT relfilenodes oid[],
	OUT files bigint, OUT full_scans bigint, OUT buffers_scanned bigint,
	OUT statement_time double precision, OUT sync_time double precision,
	OUT wal_time double precision, OUT total_time double precision,
	OUT scan_time double precision, OUT file_time double precision,
	OUT checkpoint_time double precision)
RETURNS SETOF record ROWS 1024
AS 'MODULE_PATHNAME', 'bd_sql_drops' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_drops IS 'The facts behind the drops view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_drops TO pg_monitor;

-- Stable, so that the planner drops the call when the column is not read.
CREATE FUNCTION buffer_diag.read_drop_names(event bigint) RETURNS text[] STRICT STABLE
AS 'MODULE_PATHNAME', 'bd_sql_drop_names' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_drop_names IS
	'Looks up the relations of an event that was recorded without names';
GRANT EXECUTE ON FUNCTION buffer_diag.read_drop_names TO pg_monitor;

CREATE VIEW buffer_diag.drops AS
SELECT at, pid, database, operation, replayed,
	coalesce(relations, buffer_diag.read_drop_names(event)) AS relations,
	files, method, reason, buffers_scanned, statement_time, total_time, scan_time, file_time,
	checkpoint_time, CASE WHEN sampled THEN 'sampled' ELSE 'exact' END AS accuracy,
	sync_time, wal_time, full_scans, relations_cut, relfilenodes
FROM buffer_diag.read_drops();
COMMENT ON VIEW buffer_diag.drops IS
	'The latest removals of relations'' buffers and files, oldest first, and where their time went';

CREATE FUNCTION buffer_diag.read_drop_stats(
	OUT operation text, OUT replayed boolean, OUT method text, OUT calls bigint,
	OUT sampled_calls bigint, OUT unknown_sizes bigint, OUT max_time double precision,
	OUT unsplit_time double precision,
	OUT files bigint, OUT full_scans bigint, OUT buffers_scanned bigint,
	OUT statement_time double precision, OUT sync_time double precision,
	OUT wal_time double precision, OUT total_time double precision,
	OUT scan_time double precision, OUT file_time double precision,
	OUT checkpoint_time double precision)
RETURNS SETOF record ROWS 10
AS 'MODULE_PATHNAME', 'bd_sql_drop_stats' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_drop_stats IS 'The facts behind the drop_stats view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_drop_stats TO pg_monitor;

CREATE VIEW buffer_diag.drop_stats AS
SELECT operation, replayed, method, calls, files, total_time, scan_time, max_time,
	file_time, checkpoint_time, unsplit_time, statement_time, sync_time, wal_time,
	full_scans, unknown_sizes, buffers_scanned,
	CASE sampled_calls WHEN 0 THEN 'exact' WHEN calls THEN 'sampled' ELSE 'mixed' END AS accuracy
FROM buffer_diag.read_drop_stats();
COMMENT ON VIEW buffer_diag.drop_stats IS
	'All removals since the last reset, by operation and method, on this server and in replay';

CREATE FUNCTION buffer_diag.read_replay_clock(
	OUT replay_time double precision, OUT busy_time double precision,
	OUT busy_share double precision)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_replay_drops' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_replay_clock IS 'The facts behind the replay_drops view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_replay_clock TO pg_monitor;

CREATE VIEW buffer_diag.replay_drops AS
SELECT s.calls, s.full_scans, s.total_time, s.scan_time, s.wal_time, c.replay_time,
	least(s.total_time, c.replay_time) / c.replay_time AS share, c.busy_time, c.busy_share
FROM buffer_diag.read_replay_clock() AS c
	LEFT JOIN (
		SELECT coalesce(sum(calls), 0)::bigint AS calls,
			coalesce(sum(full_scans), 0)::bigint AS full_scans,
			coalesce(sum(total_time), 0) AS total_time,
			sum(scan_time) AS scan_time, sum(wal_time) AS wal_time
		FROM buffer_diag.read_drop_stats() WHERE replayed
	) AS s ON c.replay_time IS NOT NULL;
COMMENT ON VIEW buffer_diag.replay_drops IS
	'The share of its time that WAL replay has spent removing buffers and files';

CREATE FUNCTION buffer_diag.watch_drop(tag text) RETURNS void STRICT
AS 'MODULE_PATHNAME', 'bd_sql_watch_drop' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.watch_drop IS
	'Loads the library, and times the DROP statement that is starting';

CREATE FUNCTION buffer_diag.on_drop() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM buffer_diag.watch_drop(tg_tag);
EXCEPTION WHEN OTHERS THEN
	-- Nobody's DROP may fail because the library cannot be loaded.
	NULL;
END $$;
COMMENT ON FUNCTION buffer_diag.on_drop IS 'The function of the event trigger buffer_diag_drop';

-- The tags are those that can reach a relation's storage, if only by cascading.  A trigger on any
-- later event would make the server keep a list of the objects of every DDL statement.
CREATE EVENT TRIGGER buffer_diag_drop ON ddl_command_start
WHEN tag IN ('DROP TABLE', 'DROP INDEX', 'DROP SEQUENCE', 'DROP MATERIALIZED VIEW', 'DROP SCHEMA',
	'DROP OWNED', 'DROP VIEW', 'DROP FOREIGN TABLE', 'DROP TYPE', 'DROP DOMAIN', 'DROP FUNCTION',
	'DROP COLLATION')
EXECUTE FUNCTION buffer_diag.on_drop();
COMMENT ON EVENT TRIGGER buffer_diag_drop IS
	'Lets a session that has not loaded the library time its DROP statements';
