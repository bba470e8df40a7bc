-- History

CREATE FUNCTION buffer_diag.read_history(since timestamptz, until timestamptz, open_too boolean)
RETURNS TABLE (at timestamptz, duration double precision,
	active_sessions double precision, running_sessions double precision,
	mapping_sessions double precision, content_sessions double precision,
	reading_sessions double precision, dropping_sessions double precision,
	replay_drop_share double precision,
	mapping_waits_per_second double precision, content_waits_per_second double precision,
	reads_per_second double precision, ring_reads_per_second double precision,
	allocations_per_second double precision, freelist_hits_per_second double precision,
	ticks_per_second double precision, backend_writes_per_second double precision,
	drops_per_second double precision, replayed_drops_per_second double precision,
	free_buffers bigint, pinned_buffers bigint, top_queryid bigint,
	tablespace oid, database oid, relfilenode oid)
AS 'MODULE_PATHNAME', 'bd_sql_history' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_history IS
	'The intervals that overlap a window, optionally with the one still open';
GRANT EXECUTE ON FUNCTION buffer_diag.read_history TO pg_monitor;

CREATE VIEW buffer_diag.history AS
SELECT *, buffer_diag.relation_name(tablespace, database, relfilenode) AS top_relation
FROM buffer_diag.read_history(NULL, NULL, false);
COMMENT ON VIEW buffer_diag.history IS
	'Headline rates, top query and top relation: by second for 10 minutes, by minute for a day, '
	'by hour for a week';

CREATE FUNCTION buffer_diag.history_leaders(
	since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL)
RETURNS TABLE (kind text, wait_event text, tablespace oid, database oid, relfilenode oid,
	block bigint, queryid bigint, wait_time double precision)
ROWS 30 AS 'MODULE_PATHNAME', 'bd_sql_history_leaders' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.history_leaders IS
	'The relations, pages and queries that led a window''s intervals, with their waits in those';
GRANT EXECUTE ON FUNCTION buffer_diag.history_leaders TO pg_monitor;
