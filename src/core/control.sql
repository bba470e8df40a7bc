-- Control

CREATE FUNCTION buffer_diag.read_status(
	OUT mode text, OUT segment_problem text, OUT sampler_pid integer, OUT stopped boolean,
	OUT no_worker_slot boolean, OUT stats_reset timestamptz, OUT samples bigint,
	OUT unattributed_waits bigint, OUT waits_without_page bigint, OUT lost_events bigint,
	OUT displaced_entries bigint, OUT shared_bytes bigint, OUT redirect_problem text)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_status' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_status IS 'The facts behind the status view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_status TO pg_monitor;

CREATE VIEW buffer_diag.status AS
SELECT mode, sampler_pid, stats_reset, unattributed_waits, lost_events,
	CASE
		WHEN segment_problem IS NOT NULL THEN
			'Nothing is being collected, for want of shared memory: ' || segment_problem
			|| '. Once that is put right, the next read starts collecting.'
		WHEN stopped THEN
			'The sampler is stopped. Call buffer_diag.start().'
		WHEN sampler_pid IS NULL AND no_worker_slot THEN
			'No background worker slot is free for the sampler. Stop another worker and call '
			'buffer_diag.start(), or raise max_worker_processes and restart.'
		WHEN sampler_pid IS NULL THEN
			'The sampler is starting. If this lasts, the server log says why.'
		WHEN mode = 'sampled' THEN
			'Waits are sampled. For exact counts and the pages behind them, add buffer_diag to '
			'session_preload_libraries and reload: new sessions are then probed.'
		WHEN current_setting('buffer_diag.track') = 'samples' THEN
			'Waits are sampled. For exact counts, set buffer_diag.track to locks and reload.'
		WHEN redirect_problem IS NOT NULL THEN
			'Waits are sampled, because ' || redirect_problem || '.'
		WHEN current_setting('compute_query_id') = 'off'
			OR current_setting('compute_query_id') = 'auto'
			AND current_setting('pg_stat_statements.track', true) IS NULL THEN
			'To see which queries wait, set compute_query_id to on and reload.'
		WHEN mode = 'session' THEN
			'Sessions older than the setting, autovacuum and WAL replay are not probed. To cover '
			'them, add buffer_diag to shared_preload_libraries before the next restart.'
	END AS hint,
	samples, waits_without_page, displaced_entries, shared_bytes
FROM buffer_diag.read_status();
COMMENT ON VIEW buffer_diag.status IS
	'How buffer_diag is loaded, what it could not count, and the next step toward better figures';

CREATE FUNCTION buffer_diag.reset() RETURNS timestamptz
AS 'MODULE_PATHNAME', 'bd_sql_reset' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.reset IS
	'Starts all figures afresh, for the whole cluster, and returns the new stats_reset';

CREATE FUNCTION buffer_diag.start() RETURNS integer
AS 'MODULE_PATHNAME', 'bd_sql_start' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.start IS 'Starts the sampler if none runs, and returns its pid';

CREATE FUNCTION buffer_diag.stop() RETURNS void
AS 'MODULE_PATHNAME', 'bd_sql_stop' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.stop IS
	'Stops the sampler until start() is called or the server restarts';

CREATE FUNCTION buffer_diag.partition_of(relation regclass, block bigint, fork text DEFAULT 'main')
RETURNS integer STRICT STABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'bd_sql_partition_of' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.partition_of IS 'The mapping partition that a page belongs to';
GRANT EXECUTE ON FUNCTION buffer_diag.partition_of TO pg_monitor;

-- Stable, so that the planner drops the call from a view whose name column is not read.
CREATE FUNCTION buffer_diag.relation_name(tablespace oid, database oid, relfilenode oid)
RETURNS text STRICT STABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'bd_sql_relation_name' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.relation_name IS
	'The schema-qualified name of the relation stored there, or NULL if this database has none';
GRANT EXECUTE ON FUNCTION buffer_diag.relation_name TO pg_monitor;
