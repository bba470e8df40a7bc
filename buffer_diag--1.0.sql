-- Joined by make from the .sql files under src/: edit those.

\echo Use "CREATE EXTENSION buffer_diag" to load this file. \quit

-- Nothing already in the schema may capture a name used below.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Whoever owns the schema, may create objects in it, or has left a function there, could have a
-- superuser run their code.
DO $$
BEGIN
	IF EXISTS (
		SELECT
		FROM pg_namespace AS n,
			LATERAL (
				SELECT n.nspowner
				UNION
				SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE'
				UNION
				SELECT proowner FROM pg_proc WHERE pronamespace = n.oid
			) AS writer (role)
		WHERE n.nspname = 'buffer_diag' AND role NOT IN (SELECT oid FROM pg_roles WHERE rolsuper))
	THEN
		RAISE EXCEPTION 'schema "buffer_diag" can be changed by a role that is not a superuser'
			USING ERRCODE = 'insufficient_privilege',
				HINT = 'Drop or rename the schema, and create the extension again.';
	END IF;
END $$;

GRANT USAGE ON SCHEMA buffer_diag TO pg_monitor;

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

-- Waits

CREATE FUNCTION buffer_diag.read_partition_waits(
	OUT partition integer, OUT waits bigint, OUT shared_waits bigint, OUT exclusive_waits bigint,
	OUT wait_time double precision, OUT median_wait_time double precision,
	OUT p99_wait_time double precision, OUT max_wait_time double precision, OUT accuracy text)
RETURNS SETOF record ROWS 128
AS 'MODULE_PATHNAME', 'bd_sql_partition_waits' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_partition_waits IS 'The facts behind the partition_waits view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_partition_waits TO pg_monitor;

CREATE VIEW buffer_diag.partition_waits AS
SELECT partition, waits, shared_waits, exclusive_waits, wait_time, max_wait_time, median_wait_time,
	p99_wait_time, accuracy
FROM buffer_diag.read_partition_waits();
COMMENT ON VIEW buffer_diag.partition_waits IS 'Sleeps on each of the 128 BufferMapping locks';

CREATE FUNCTION buffer_diag.read_wait_events(
	OUT wait_event_type text, OUT wait_event text, OUT calls bigint, OUT wait_time double precision,
	OUT accuracy text, OUT sampled_time double precision)
RETURNS SETOF record ROWS 30
AS 'MODULE_PATHNAME', 'bd_sql_wait_events' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_wait_events IS 'The facts behind the wait_events view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_wait_events TO pg_monitor;

-- Grouped, because the locks of extensions that this session has not loaded all have one name.
CREATE VIEW buffer_diag.wait_events AS
SELECT wait_event_type, wait_event, sum(calls)::bigint AS calls, sum(wait_time) AS wait_time,
	CASE WHEN min(accuracy) = max(accuracy) THEN min(accuracy) ELSE 'mixed' END AS accuracy,
	sum(sampled_time) AS sampled_time
FROM buffer_diag.read_wait_events()
GROUP BY wait_event_type, wait_event;
COMMENT ON VIEW buffer_diag.wait_events IS 'Calls and time for each wait event';

CREATE FUNCTION buffer_diag.read_hot_pages(
	OUT wait_event text, OUT partition integer, OUT tablespace oid, OUT database oid,
	OUT relfilenode oid, OUT fork text, OUT block bigint, OUT waits bigint,
	OUT exclusive_waits bigint, OUT wait_time double precision, OUT accuracy text,
	OUT max_missed_time double precision)
RETURNS SETOF record ROWS 1000
AS 'MODULE_PATHNAME', 'bd_sql_hot_pages' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_hot_pages IS 'The facts behind the hot_pages view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_hot_pages TO pg_monitor;

-- Stable, so that the planner drops the call, and its pass over the pool, when it is not wanted.
CREATE FUNCTION buffer_diag.read_page_role(
	tablespace oid, database oid, relfilenode oid, fork text, block bigint)
RETURNS text STRICT STABLE COST 20
AS 'MODULE_PATHNAME', 'bd_sql_page_role' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_page_role IS 'The page_role of a page that is in hot_pages';
GRANT EXECUTE ON FUNCTION buffer_diag.read_page_role TO pg_monitor;

CREATE VIEW buffer_diag.hot_pages AS
SELECT wait_event, partition, tablespace, database, relfilenode,
	buffer_diag.relation_name(tablespace, database, relfilenode) AS relation, fork, block,
	buffer_diag.read_page_role(tablespace, database, relfilenode, fork, block) AS page_role,
	waits, exclusive_waits, wait_time, accuracy, max_missed_time
FROM buffer_diag.read_hot_pages();
COMMENT ON VIEW buffer_diag.hot_pages IS
	'The pages behind the most BufferMapping and BufferContent wait time';

CREATE FUNCTION buffer_diag.read_relation_waits(
	OUT wait_event text, OUT tablespace oid, OUT database oid, OUT relfilenode oid,
	OUT pages bigint, OUT pages_estimated boolean, OUT waits bigint, OUT exclusive_waits bigint,
	OUT wait_time double precision, OUT accuracy text, OUT max_missed_time double precision)
RETURNS SETOF record ROWS 100
AS 'MODULE_PATHNAME', 'bd_sql_relation_waits' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_relation_waits IS 'The facts behind the relation_waits view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_relation_waits TO pg_monitor;

CREATE VIEW buffer_diag.relation_waits AS
SELECT wait_event, tablespace, database, relfilenode,
	buffer_diag.relation_name(tablespace, database, relfilenode) AS relation, pages,
	waits, exclusive_waits, wait_time, accuracy, pages_estimated, max_missed_time
FROM buffer_diag.read_relation_waits();
COMMENT ON VIEW buffer_diag.relation_waits IS
	'BufferMapping and BufferContent waits by relation, however many pages share them';

CREATE FUNCTION buffer_diag.read_query_waits(
	OUT dbid oid, OUT userid oid, OUT queryid bigint, OUT wait_event_type text, OUT wait_event text,
	OUT waits bigint, OUT exclusive_waits bigint, OUT wait_time double precision,
	OUT accuracy text, OUT max_missed_time double precision)
RETURNS SETOF record ROWS 200
AS 'MODULE_PATHNAME', 'bd_sql_query_waits' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_query_waits IS 'The facts behind the query_waits view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_query_waits TO pg_monitor;

CREATE VIEW buffer_diag.query_waits AS
SELECT dbid, userid, queryid, wait_event_type, wait_event, waits, wait_time, accuracy,
	max_missed_time
FROM buffer_diag.read_query_waits();
COMMENT ON VIEW buffer_diag.query_waits IS
	'Waits by query and wait event; joins to pg_stat_statements';

-- Replacement

CREATE FUNCTION buffer_diag.read_freelist(
	OUT free_buffers bigint, OUT allocations bigint, OUT hits bigint, OUT hits_min bigint,
	OUT hits_max bigint, OUT hit_ratio double precision, OUT unusable_buffers bigint,
	OUT fed_buffers bigint, OUT feeder_pid integer)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_freelist' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_freelist IS 'The facts behind the freelist view';

CREATE VIEW buffer_diag.freelist AS SELECT * FROM buffer_diag.read_freelist();
COMMENT ON VIEW buffer_diag.freelist IS
	'The length of the freelist, and an estimate, with bounds, of the allocations that it served';

CREATE FUNCTION buffer_diag.read_clock_sweep(
	OUT hand integer, OUT passes bigint, OUT ticks bigint, OUT victims bigint,
	OUT ticks_per_victim double precision, OUT pass_time double precision, OUT ring_reads bigint,
	OUT backend_writes bigint, OUT bgwriter_writes bigint, OUT reads bigint, OUT ring_writes bigint,
	OUT bgwriter_stops bigint, OUT peak_pinned_share double precision,
	OUT peak_pinned_at timestamptz, OUT pin_failures bigint)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_clock_sweep' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_clock_sweep IS 'The facts behind the clock_sweep view';

CREATE VIEW buffer_diag.clock_sweep AS SELECT * FROM buffer_diag.read_clock_sweep();
COMMENT ON VIEW buffer_diag.clock_sweep IS
	'How far the clock hand has moved, what it found, and the reads and writes that went with it';

CREATE FUNCTION buffer_diag.read_usage_counts(
	OUT usage_count integer, OUT buffers bigint, OUT dirty bigint, OUT pinned bigint)
RETURNS SETOF record ROWS 6
AS 'MODULE_PATHNAME', 'bd_sql_usage_counts' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_usage_counts IS 'The facts behind the usage_counts view';

CREATE VIEW buffer_diag.usage_counts AS SELECT * FROM buffer_diag.read_usage_counts();
COMMENT ON VIEW buffer_diag.usage_counts IS 'The buffers that have each usage count now';

CREATE FUNCTION buffer_diag.read_pinned_relations(
	OUT tablespace oid, OUT database oid, OUT relfilenode oid, OUT pinned bigint,
	OUT peak_pinned bigint, OUT peak_pinned_share double precision, OUT peak_pinned_at timestamptz)
RETURNS SETOF record ROWS 20
AS 'MODULE_PATHNAME', 'bd_sql_pinned_relations' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_pinned_relations IS
	'The facts behind the pinned_relations view';

CREATE VIEW buffer_diag.pinned_relations AS
SELECT tablespace, database, relfilenode,
	buffer_diag.relation_name(tablespace, database, relfilenode) AS relation,
	pinned, peak_pinned, peak_pinned_share, peak_pinned_at
FROM buffer_diag.read_pinned_relations();
COMMENT ON VIEW buffer_diag.pinned_relations IS
	'The relations with pinned buffers, now and when the largest share of the pool was seen pinned';

CREATE FUNCTION buffer_diag.read_mapping_chains(
	OUT partition integer, OUT buffers bigint, OUT max_chain integer,
	OUT avg_probes double precision)
RETURNS SETOF record ROWS 128
AS 'MODULE_PATHNAME', 'bd_sql_mapping_chains' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_mapping_chains IS 'The facts behind the mapping_chains view';

CREATE VIEW buffer_diag.mapping_chains AS SELECT * FROM buffer_diag.read_mapping_chains();
COMMENT ON VIEW buffer_diag.mapping_chains IS
	'The collision chains in each partition of the mapping table, worked out from the buffer tags';

CREATE FUNCTION buffer_diag.read_relation_churn(
	OUT tablespace oid, OUT database oid, OUT relfilenode oid, OUT loads bigint,
	OUT evictions bigint, OUT reloads bigint, OUT ring_reads bigint, OUT coverage double precision,
	OUT sample_rate double precision)
RETURNS SETOF record ROWS 100
AS 'MODULE_PATHNAME', 'bd_sql_relation_churn' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_relation_churn IS 'The facts behind the relation_churn view';

CREATE VIEW buffer_diag.relation_churn AS
SELECT tablespace, database, relfilenode,
	buffer_diag.relation_name(tablespace, database, relfilenode) AS relation,
	loads, evictions, reloads, ring_reads, coverage, sample_rate
FROM buffer_diag.read_relation_churn();
COMMENT ON VIEW buffer_diag.relation_churn IS
	'By relation: the pages seen loaded, and estimates of evictions, reloads and ring reads';

CREATE FUNCTION buffer_diag.read_cache_advice(
	OUT size_factor double precision, OUT shared_buffers bigint, OUT reads_left double precision,
	OUT coverage double precision)
RETURNS SETOF record ROWS 7
AS 'MODULE_PATHNAME', 'bd_sql_cache_advice' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_cache_advice IS 'The facts behind the cache_advice view';

CREATE VIEW buffer_diag.cache_advice AS SELECT * FROM buffer_diag.read_cache_advice();
COMMENT ON VIEW buffer_diag.cache_advice IS
	'An estimate of the share of reads that would be left with a larger shared_buffers';

GRANT EXECUTE ON FUNCTION buffer_diag.read_freelist, buffer_diag.read_clock_sweep,
	buffer_diag.read_usage_counts, buffer_diag.read_pinned_relations,
	buffer_diag.read_mapping_chains, buffer_diag.read_relation_churn, buffer_diag.read_cache_advice
TO pg_monitor;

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

-- The lab

CREATE FUNCTION buffer_diag.map_create(capacity bigint DEFAULT NULL, relation_list boolean DEFAULT true)
RETURNS void
AS 'MODULE_PATHNAME', 'bd_sql_map_create' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_create IS
	'Makes the experimental mapping table, by default as large as the pool';

CREATE FUNCTION buffer_diag.map_destroy() RETURNS void
AS 'MODULE_PATHNAME', 'bd_sql_map_destroy' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_destroy IS 'Frees the experimental mapping table';

CREATE FUNCTION buffer_diag.map_insert(
	tablespace oid, database oid, relfilenode oid, fork integer, block bigint, buffer integer)
RETURNS integer
AS 'MODULE_PATHNAME', 'bd_sql_map_insert' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_insert IS
	'Maps a page to a buffer and returns NULL, or returns the buffer that it already has';

CREATE FUNCTION buffer_diag.map_lookup(
	tablespace oid, database oid, relfilenode oid, fork integer, block bigint)
RETURNS integer
AS 'MODULE_PATHNAME', 'bd_sql_map_lookup' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_lookup IS 'The buffer that a page is mapped to, or NULL';

CREATE FUNCTION buffer_diag.map_delete(
	tablespace oid, database oid, relfilenode oid, fork integer, block bigint)
RETURNS integer
AS 'MODULE_PATHNAME', 'bd_sql_map_delete' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_delete IS
	'Removes a page and returns the buffer that it had, or NULL';

CREATE FUNCTION buffer_diag.map_load() RETURNS bigint
AS 'MODULE_PATHNAME', 'bd_sql_map_load' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_load IS
	'Replaces the table''s entries with the pages of the live pool, and returns how many';

CREATE FUNCTION buffer_diag.map_verify(OUT checked bigint, OUT changed bigint, OUT mismatches bigint)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_map_verify' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_verify IS
	'Compares the experimental mapping table with the server''s own';

CREATE FUNCTION buffer_diag.map_drop_relation(
	tablespace oid, database oid, relfilenode oid, method text DEFAULT 'full_scan')
RETURNS bigint
AS 'MODULE_PATHNAME', 'bd_sql_map_drop_relation' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.map_drop_relation IS
	'Removes a relation''s entries by full_scan, targeted or relation_list, and returns how many';

CREATE FUNCTION buffer_diag.read_map_stats(
	OUT capacity bigint, OUT entries bigint, OUT bytes bigint, OUT max_probe integer,
	OUT retries bigint, OUT fallbacks bigint, OUT relation_list_bytes bigint,
	OUT segment_bytes bigint)
RETURNS SETOF record ROWS 1
AS 'MODULE_PATHNAME', 'bd_sql_map_stats' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.read_map_stats IS 'The facts behind the map_stats view';
GRANT EXECUTE ON FUNCTION buffer_diag.read_map_stats TO pg_monitor;

CREATE VIEW buffer_diag.map_stats AS SELECT * FROM buffer_diag.read_map_stats();
COMMENT ON VIEW buffer_diag.map_stats IS
	'The size and state of the experimental mapping table; no row while there is none';

CREATE FUNCTION buffer_diag.bench_mapping(
	workers integer DEFAULT 1, entries bigint DEFAULT NULL, keys text DEFAULT 'uniform',
	write_share double precision DEFAULT 0, operations bigint DEFAULT 1000000,
	batch integer DEFAULT 256, churn integer DEFAULT 0, dependent boolean DEFAULT false,
	seed integer DEFAULT 0,
	OUT implementation text, OUT workers integer, OUT op text, OUT waited boolean,
	OUT avg_ns double precision, OUT q1_ns double precision, OUT median_ns double precision,
	OUT q3_ns double precision, OUT p99_ns double precision, OUT count bigint,
	OUT entries bigint, OUT bytes bigint, OUT retries bigint, OUT fallbacks bigint)
RETURNS SETOF record ROWS 12
AS 'MODULE_PATHNAME', 'bd_sql_bench_mapping' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.bench_mapping IS
	'Times the experimental mapping table beside the server''s dynahash, in background workers';

CREATE FUNCTION buffer_diag.bench_drop(
	entries bigint DEFAULT NULL, relation_blocks bigint[] DEFAULT NULL,
	cached_share double precision DEFAULT 1, repeats integer DEFAULT 5,
	OUT method text, OUT entries bigint, OUT relation_blocks bigint, OUT drop_ns double precision,
	OUT insert_ns double precision, OUT delete_ns double precision, OUT cached_blocks bigint)
RETURNS SETOF record ROWS 30
AS 'MODULE_PATHNAME', 'bd_sql_bench_drop' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.bench_drop IS
	'Times each way of dropping a relation from the experimental mapping table';

CREATE FUNCTION buffer_diag.bench_sweep(
	workers integer DEFAULT 1, buffers bigint DEFAULT 16384, allocations bigint DEFAULT 1000000,
	hits integer DEFAULT 4, hot_share double precision DEFAULT 0.5, hot_buffers integer DEFAULT 4,
	seed integer DEFAULT 0,
	OUT variant text, OUT workers integer, OUT ns_per_allocation double precision,
	OUT ticks_per_allocation double precision, OUT allocations bigint)
RETURNS SETOF record ROWS 5
AS 'MODULE_PATHNAME', 'bd_sql_bench_sweep' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.bench_sweep IS
	'Times five designs of the clock sweep on model buffers, in background workers';

-- Findings

CREATE FUNCTION buffer_diag.diagnose(since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL)
RETURNS TABLE (severity text, finding text, relation text, queryid bigint, evidence text,
	advice text, cost double precision, tablespace oid, database oid, relfilenode oid)
ROWS 3 SET search_path = pg_catalog, pg_temp
AS 'MODULE_PATHNAME', 'bd_sql_findings' LANGUAGE C;
COMMENT ON FUNCTION buffer_diag.diagnose IS
	'What is wrong, the evidence and what to do, worst first; by default since the last reset';
GRANT EXECUTE ON FUNCTION buffer_diag.diagnose TO pg_monitor;

CREATE FUNCTION buffer_diag.statement_totals(queryids bigint[], with_text boolean DEFAULT false)
RETURNS TABLE (dbid oid, queryid bigint, calls double precision, rows double precision,
	buffers double precision, reads double precision, query text)
ROWS 10 SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
	home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'pg_stat_statements');
BEGIN
	IF home IS NULL OR cardinality(queryids) = 0 THEN
		RETURN;
	END IF;
	RETURN QUERY EXECUTE format(
		'SELECT dbid, queryid, sum(calls)::float8, sum(rows)::float8,
			sum(shared_blks_hit + shared_blks_read)::float8, sum(shared_blks_read)::float8, min(query)
		FROM %s.pg_stat_statements($2::boolean) WHERE queryid = ANY ($1) GROUP BY 1, 2', home)
	USING queryids, with_text;
EXCEPTION
	-- It is not preloaded, is too old, is closed to this role, or has a text in a foreign encoding.
	WHEN object_not_in_prerequisite_state OR syntax_error_or_access_rule_violation
		OR undefined_file OR character_not_in_repertoire OR untranslatable_character THEN
		RETURN;
END $$;
COMMENT ON FUNCTION buffer_diag.statement_totals IS
	'What pg_stat_statements has on these queries; no rows where it cannot be read';
GRANT EXECUTE ON FUNCTION buffer_diag.statement_totals TO pg_monitor;

CREATE FUNCTION buffer_diag.helpful_pool_size(
	OUT shared_buffers double precision, OUT reads_left double precision)
SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
	SELECT advice.shared_buffers, advice.reads_left INTO shared_buffers, reads_left
	FROM (SELECT *, min(a.reads_left) OVER () AS best FROM buffer_diag.cache_advice AS a) AS advice
	WHERE advice.size_factor > 1 AND advice.reads_left <= advice.best + 0.05
	ORDER BY advice.size_factor LIMIT 1;
END $$;
COMMENT ON FUNCTION buffer_diag.helpful_pool_size IS
	'The smallest size in cache_advice, in bytes, that does nearly as well as the largest';
GRANT EXECUTE ON FUNCTION buffer_diag.helpful_pool_size TO pg_monitor;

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

-- The report: the page, and its findings.  The other report_*.sql files hold its parts.
--
-- Text from the database reaches the page only through report_text().  The page has no script, and
-- its security policy forbids any, and any use of the network.

CREATE FUNCTION buffer_diag.report_findings(since timestamptz, until timestamptz) RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
WITH found AS (
	SELECT * FROM buffer_diag.diagnose(since, until) WITH ORDINALITY
), statement AS (
	SELECT queryid, min(query) AS query
	FROM buffer_diag.statement_totals(ARRAY(SELECT queryid FROM found WHERE queryid IS NOT NULL), true)
	GROUP BY queryid
)
SELECT '<section id="findings"><h2>Findings</h2>'
	|| CASE WHEN bool_or(severity <> 'info') THEN '' ELSE
		'<article class="finding fine"><h3>No warnings</h3>'
		'<p>Nothing in the buffer manager cost a notable share of time in this window.</p></article>'
	END
	|| coalesce(string_agg(format(
		'<article class="finding %1$s"><h3><span class="badge">%1$s</span> <code>%2$s</code> %3$s'
		'<span class="cost">%4$s</span></h3><p>%5$s</p><p class="advice">%6$s</p>%7$s</article>',
		severity, finding, '<span class="name">' || buffer_diag.report_text(relation) || '</span>',
		CASE WHEN cost > 0 THEN buffer_diag.report_time(cost) END,
		buffer_diag.report_text(evidence), buffer_diag.report_text(advice),
		'<p class="query">Query ' || queryid
			|| coalesce(' <code>' || buffer_diag.report_text(query, 300) || '</code>', '') || '</p>'),
		E'\n' ORDER BY ordinality), '')
	|| '</section>'
FROM found LEFT JOIN statement USING (queryid)
$$;
COMMENT ON FUNCTION buffer_diag.report_findings IS 'For report(): the findings';
GRANT EXECUTE ON FUNCTION buffer_diag.report_findings TO pg_monitor;

CREATE FUNCTION buffer_diag.report(since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL)
RETURNS text SET search_path = pg_catalog, pg_temp SET jit = off LANGUAGE plpgsql AS $$
DECLARE
	-- First, because it refuses a bad window.
	findings text := buffer_diag.report_findings(since, until);
	status buffer_diag.status;
	stamp CONSTANT text := 'YYYY-MM-DD HH24:MI:SS';
	first timestamptz;
	last timestamptz;
BEGIN
	SELECT * INTO status FROM buffer_diag.status;
	SELECT min(at - duration * interval '1 ms'), max(at) INTO first, last
	FROM buffer_diag.read_history(since, until, true);

	RETURN format($page$<!DOCTYPE html>
<html lang="en"><head><meta charset="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>buffer_diag: %s</title>
<style>%s</style></head>
<body><header><h1>buffer_diag <span>%2$s</span></h1>
<ul class="facts"><li><b>%4$s</b> to <b>%s</b></li><li>PostgreSQL %s, %s</li>
<li>shared_buffers %s</li><li>%s mode</li></ul></header>
<main>%s
%s
<div class="cards">%s
%s
%s
%s</div></main>
<footer><p>Figures marked &ldquo;since reset&rdquo; ignore the window, and count from %s.</p>%s</footer>
</body></html>$page$,
		CASE pg_client_encoding() WHEN 'SQL_ASCII' THEN 'utf-8' WHEN 'UTF8' THEN 'utf-8'
			ELSE translate(replace(lower(pg_client_encoding()), 'win', 'windows-'), '_', '-') END,
		buffer_diag.report_text(
			concat_ws(' / ', nullif(current_setting('cluster_name'), ''), current_database())),
		buffer_diag.report_style(),
		to_char(first, stamp),
		to_char(last, CASE WHEN first::date = last::date THEN 'HH24:MI:SS' ELSE stamp END || ' ')
			|| buffer_diag.report_text(to_char(last, 'TZ')),
		buffer_diag.report_text(split_part(current_setting('server_version'), ' ', 1)),
		CASE WHEN pg_is_in_recovery() THEN 'standby' ELSE 'primary' END,
		current_setting('shared_buffers'), status.mode,
		findings,
		buffer_diag.report_timeline(since, until),
		buffer_diag.report_partitions(),
		buffer_diag.report_waiters(since, until),
		buffer_diag.report_pool(),
		buffer_diag.report_drops(),
		to_char(status.stats_reset, stamp),
		'<p>' || buffer_diag.report_text(status.hint) || '</p>');
END $$;
COMMENT ON FUNCTION buffer_diag.report IS
	'The findings and the figures behind them, as one self-contained HTML page';
GRANT EXECUTE ON FUNCTION buffer_diag.report TO pg_monitor;

-- The report: text, numbers and the pieces that its sections share

CREATE FUNCTION buffer_diag.report_text(words text, longest integer DEFAULT 10000) RETURNS text
STRICT IMMUTABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT replace(replace(replace(replace(replace(left(words, longest),
		'&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), '''', '&#39;')
	|| CASE WHEN length(words) > longest THEN '&hellip;' ELSE '' END
$$;
COMMENT ON FUNCTION buffer_diag.report_text IS 'For report(): any text, cut short and made safe for HTML';
GRANT EXECUTE ON FUNCTION buffer_diag.report_text TO pg_monitor;

CREATE FUNCTION buffer_diag.report_number(n double precision) RETURNS text
IMMUTABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT CASE
	WHEN n IS NULL THEN '&ndash;'
	WHEN n >= 1e9 THEN trim_scale(round(n::numeric / 1e9, 1)) || 'G'
	WHEN n >= 1e6 THEN trim_scale(round(n::numeric / 1e6, 1)) || 'M'
	WHEN n >= 1e4 THEN round(n::numeric / 1e3) || 'k'
	ELSE trim_scale(round(n::numeric, CASE WHEN n >= 100 THEN 0 WHEN n >= 1 THEN 1 ELSE 2 END))::text
END
$$;
COMMENT ON FUNCTION buffer_diag.report_number IS 'For report(): a number in a few characters';
GRANT EXECUTE ON FUNCTION buffer_diag.report_number TO pg_monitor;

CREATE FUNCTION buffer_diag.report_time(ms double precision) RETURNS text
IMMUTABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT CASE
	WHEN ms IS NULL THEN '&ndash;'
	WHEN ms >= 7.2e6 THEN round(ms::numeric / 3.6e6, 1) || '&nbsp;h'
	WHEN ms >= 1e3 THEN round(ms::numeric / 1e3, (ms < 1e5)::integer) || '&nbsp;s'
	ELSE trim_scale(round(ms::numeric, CASE WHEN ms >= 10 THEN 0 ELSE 2 END)) || '&nbsp;ms'
END
$$;
COMMENT ON FUNCTION buffer_diag.report_time IS 'For report(): milliseconds in a fitting unit';
GRANT EXECUTE ON FUNCTION buffer_diag.report_time TO pg_monitor;

CREATE FUNCTION buffer_diag.report_relation(tablespace oid, database oid, relfilenode oid)
RETURNS text STRICT STABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT buffer_diag.report_text(coalesce(
	buffer_diag.relation_name(tablespace, database, relfilenode),
	format('relfilenode %s of %s', relfilenode,
		coalesce((SELECT datname::text FROM pg_database WHERE oid = database), 'database ' || database))))
$$;
COMMENT ON FUNCTION buffer_diag.report_relation IS 'For report(): a relation''s name, or its numbers';
GRANT EXECUTE ON FUNCTION buffer_diag.report_relation TO pg_monitor;

-- The labels are HTML.  "parts" and "colours" are the bar's segments, as shares of the longest bar.
CREATE FUNCTION buffer_diag.report_bar(label text, detail text, value text,
	parts double precision[], colours text[])
RETURNS text STABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT format('<li><span class="label">%s <small>%s</small></span><b>%s</b><span class="bar">%s</span></li>',
	label, detail, value, string_agg(format('<i class="%s" style="width:%s%%"></i>',
		colour, round(100 * part::numeric, 1)), ''))
FROM unnest(parts, colours) AS segment (part, colour) WHERE part > 0
$$;
COMMENT ON FUNCTION buffer_diag.report_bar IS 'For report(): one row of a bar chart';
GRANT EXECUTE ON FUNCTION buffer_diag.report_bar TO pg_monitor;

CREATE FUNCTION buffer_diag.report_legend(labels text[], colours text[]) RETURNS text
STABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT '<ul class="legend">'
	|| string_agg(format('<li><i class="%s"></i>%s</li>', colour, label), '') || '</ul>'
FROM unnest(labels, colours) AS entry (label, colour)
$$;
COMMENT ON FUNCTION buffer_diag.report_legend IS 'For report(): the meaning of a chart''s colours';
GRANT EXECUTE ON FUNCTION buffer_diag.report_legend TO pg_monitor;

-- All of these are HTML.  "otherwise" stands in for a body that is NULL.
CREATE FUNCTION buffer_diag.report_card(id text, title text, scope text, body text, otherwise text)
RETURNS text STABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT format(E'<section class="card" id="%s"><h2>%s <small>%s</small></h2>%s</section>\n',
	id, title, scope, coalesce(body, '<p class="none">' || otherwise || '</p>'))
$$;
COMMENT ON FUNCTION buffer_diag.report_card IS 'For report(): a titled section';
GRANT EXECUTE ON FUNCTION buffer_diag.report_card TO pg_monitor;

-- The report: the sweep, the usage counts, the advice curve and the drops

CREATE FUNCTION buffer_diag.report_pool() RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
WITH sweep AS (
	SELECT '<dl>' || string_agg(format('<div><dt>%s</dt><dd>%s</dd></div>', label, value), '')
		|| '</dl>' AS body
	FROM buffer_diag.freelist AS f, buffer_diag.clock_sweep AS s, LATERAL (VALUES
		('Allocations', buffer_diag.report_number(f.allocations)),
		('From the freelist', coalesce(round(100 * f.hit_ratio) || '%', '&ndash;')),
		('Ticks per victim', buffer_diag.report_number(s.ticks_per_victim)),
		('Time per pass', buffer_diag.report_time(s.pass_time)),
		('Ring reads', buffer_diag.report_number(s.ring_reads)),
		('Free buffers now', buffer_diag.report_number(f.free_buffers)),
		('Backend writes', buffer_diag.report_number(s.backend_writes)),
		('Bgwriter writes', buffer_diag.report_number(s.bgwriter_writes))) AS figure (label, value)
), usage AS (
	SELECT '<ul class="bars">' || string_agg(buffer_diag.report_bar('Count ' || usage_count,
			CASE WHEN pinned > 0 THEN buffer_diag.report_number(pinned) || ' pinned' END,
			buffer_diag.report_number(buffers), ARRAY[(buffers - dirty) / most, dirty / most],
			'{reads,drops}'), '' ORDER BY usage_count)
		|| '</ul>' || buffer_diag.report_legend('{clean,dirty}', '{reads,drops}') AS body
	FROM (SELECT *, greatest(max(buffers) OVER (), 1)::double precision AS most
		FROM buffer_diag.usage_counts) AS counts
), point AS (
	SELECT *, round(26 + 288 * ln(size_factor::double precision) / ln(8)) AS x,
		round(150 - 128 * least(reads_left, 1)) AS y
	FROM buffer_diag.cache_advice WHERE reads_left IS NOT NULL
), curve AS (
	SELECT '<svg class="curve" viewBox="0 0 340 174" role="img" aria-label="Reads left by pool size">'
		'<line x1="8" x2="332" y1="150" y2="150"/><polyline points="'
		|| string_agg(x || ',' || y, ' ' ORDER BY x) || '"/>'
		|| string_agg(format('<circle cx="%s" cy="%s" r="3.5"><title>%s</title></circle>'
			'<text class="v" x="%s" y="%s">%s%%</text><text x="%1$s" y="167">%7$s</text>',
			x, y, pg_size_pretty(shared_buffers::bigint), x + 6, y - 9, round(100 * reads_left),
			CASE WHEN size_factor IN (1, 2, 4, 8) THEN pg_size_pretty(shared_buffers::bigint) END), '')
		|| '</svg><p class="note">The estimated share of reads left at each shared_buffers.'
		|| coalesce(' The estimate saw ' || round(100 * min(coverage)) || '% of the loads.', '')
		|| '</p>' AS body
	FROM point HAVING count(*) > 1
)
SELECT buffer_diag.report_card('advice', 'Cache advice', 'since reset', (SELECT body FROM curve),
		'Too few pages have been evicted and read again to tell.')
	|| buffer_diag.report_card('sweep', 'Clock sweep', 'since reset', (SELECT body FROM sweep),
		'Not observed.')
	|| buffer_diag.report_card('usage', 'Usage counts', 'now', (SELECT body FROM usage),
		'Not observed.')
$$;
COMMENT ON FUNCTION buffer_diag.report_pool IS 'For report(): cache advice, sweep and usage counts';
GRANT EXECUTE ON FUNCTION buffer_diag.report_pool TO pg_monitor;

CREATE FUNCTION buffer_diag.report_drops() RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT buffer_diag.report_card('drops', 'Drop times', 'since reset',
	'<ul class="bars">' || string_agg(buffer_diag.report_bar(
		coalesce(operation, 'unknown') || CASE WHEN replayed THEN ', replayed' ELSE '' END,
		concat_ws(', ', buffer_diag.report_number(calls) || ' calls', replace(method, '_', ' '),
			'longest ' || buffer_diag.report_time(max_time)),
		buffer_diag.report_time(total_time),
		ARRAY[scan_time / longest, (total_time - coalesce(scan_time, 0)) / longest], '{drops,other}'),
		'' ORDER BY total_time DESC NULLS LAST)
	|| '</ul>' || buffer_diag.report_legend('{pool scan,the rest or not split}', '{drops,other}'),
	'Nothing was dropped or truncated.')
FROM (SELECT *, nullif(max(total_time) OVER (), 0) AS longest FROM buffer_diag.drop_stats
	WHERE calls > 0 ORDER BY total_time DESC NULLS LAST LIMIT 8) AS kinds
$$;
COMMENT ON FUNCTION buffer_diag.report_drops IS 'For report(): the drop times';
GRANT EXECUTE ON FUNCTION buffer_diag.report_drops TO pg_monitor;

-- The report: its style sheet

CREATE FUNCTION buffer_diag.report_style() RETURNS text
IMMUTABLE SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$ SELECT $css$
:root { color-scheme: light dark; --page: #f3f5f8; --card: #fff; --line: #dde2ea; --text: #1a2230;
	--soft: #566173; --track: #edf0f5; --critical: #c0262d; --warning: #9a5b00; --info: #2662b8;
	--fine: #1b7543; --heat: 226 88 34; --mapping: #e25822; --content: #8e5bd0; --reads: #2f7ed8;
	--rings: #17a398; --drops: #d9a400; --other: #b4bdcb }
@media (prefers-color-scheme: dark) {
	:root { --page: #0f131a; --card: #181e28; --line: #2b3442; --text: #e5e9f0; --soft: #9ba7b9;
		--track: #222a37; --critical: #ff8585; --warning: #f2b84b; --info: #7fb2ff; --fine: #5fd394;
		--heat: 200 72 24; --mapping: #f47742; --content: #ab82e8; --reads: #4f9cf0; --rings: #2cc2b5;
		--drops: #e8bb2e; --other: #4b576a } }
* { box-sizing: border-box; margin: 0; padding: 0 }
body { max-width: 1240px; margin: auto; padding: 24px clamp(12px, 3vw, 32px); background: var(--page);
	color: var(--text); font: 15px/1.45 system-ui, "Segoe UI", Roboto, "Noto Sans", sans-serif;
	overflow-wrap: anywhere; font-variant-numeric: tabular-nums }
code { font: .92em ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
ul { list-style: none }
small, footer, figcaption, .none, .note, .axis, .legend, .facts, .query, dt { color: var(--soft) }
small, footer, .note, .legend, .query, dt { font-size: 13px; font-weight: 400 }
h1 { font-size: 24px } h1 span { margin-left: 6px; color: var(--soft); font-weight: 400 }
h2 { display: flex; justify-content: space-between; align-items: baseline; gap: 12px;
	margin-bottom: 10px; font-size: 16px }
h2 small { white-space: nowrap }
.facts { display: flex; flex-wrap: wrap; gap: 2px 20px; margin: 4px 0 20px; font-size: 14px }
.facts b { color: var(--text); font-weight: 600 }
footer { margin-top: 20px }

.card, .finding { min-width: 0; padding: 14px 18px; background: var(--card);
	border: 1px solid var(--line); border-radius: 10px; break-inside: avoid }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr));
	gap: 14px; margin-top: 14px }
@media (min-width: 1120px) { #queries { grid-column: span 2 } }
#findings { margin-bottom: 14px }
.finding { margin-bottom: 10px; border-left: 5px solid var(--tone) }
.critical { --tone: var(--critical) } .warning { --tone: var(--warning) }
.info { --tone: var(--info) } .fine { --tone: var(--fine) } .fine h3 { color: var(--tone) }
.finding h3 { display: flex; flex-wrap: wrap; align-items: baseline; gap: 4px 10px; font-size: 17px }
.finding h3 code { font-weight: 700 }
.finding p { margin-top: 6px }
.badge { align-self: center; padding: 1px 9px; border-radius: 99px; background: var(--tone);
	color: var(--card); font-size: 11px; letter-spacing: .05em; text-transform: uppercase }
.name { font-weight: 400 } .cost { margin-left: auto; color: var(--tone) }
.advice::before { content: "What to do: "; font-weight: 600 }

.mapping { --c: var(--mapping) } .content { --c: var(--content) } .reads { --c: var(--reads) }
.rings { --c: var(--rings) } .drops { --c: var(--drops) } .other { --c: var(--other) }
i { display: inline-block; background: var(--c) }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin-top: 6px }
.legend i { width: 9px; height: 9px; margin-right: 5px; border-radius: 2px }
.note { margin-top: 8px }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
	gap: 16px 28px }
figcaption { margin-bottom: 10px; font-size: 14px }
.plot { display: grid; grid-template-columns: auto 1fr; gap: 2px 6px }
.plot svg { width: 100%; height: 120px; border: solid var(--line); border-width: 1px 0;
	background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat }
.plot path { fill: var(--c) }
.axis { display: flex; justify-content: space-between; font-size: 12px; white-space: nowrap }
.y { flex-direction: column; margin: -8px 0; text-align: right } .x { grid-column: 2 }

.heat { display: grid; grid-template-columns: repeat(16, minmax(0, 1fr)); gap: 2px }
.heat li { display: grid; place-items: center; aspect-ratio: 1; border-radius: 3px; font-size: 9px;
	white-space: nowrap; letter-spacing: -.04em;
	background: linear-gradient(rgb(var(--heat) / var(--v)) 0 0) var(--track) }
.scale { display: flex; align-items: center; gap: 8px }
.scale i { flex: 1; height: 6px; border-radius: 3px;
	background: linear-gradient(90deg, var(--track), rgb(var(--heat))) }

.bars li { display: grid; grid-template-columns: 1fr auto; gap: 2px 12px; margin-top: 7px; font-size: 14px }
.bars b { font-weight: 600; white-space: nowrap }
.bars code { font-size: 12px }
.bars small { display: inline-block } #queries .bars small, #drops .bars small { display: block }
.bar { display: flex; grid-column: 1 / -1; height: 6px; overflow: hidden; border-radius: 3px;
	background: var(--track) }
dl { display: grid; grid-template-columns: 1fr 1fr; gap: 10px 16px }
dd { font-size: 19px; font-weight: 600 }
.curve { display: block; width: 100%; max-height: 240px }
.curve line { stroke: var(--line) }
.curve polyline { fill: none; stroke: var(--reads); stroke-width: 2 }
.curve circle { fill: var(--reads) }
.curve text { fill: var(--soft); font-size: 11px; text-anchor: middle } .curve .v { fill: var(--text) }
$css$ $$;
COMMENT ON FUNCTION buffer_diag.report_style IS 'For report(): the style sheet';
GRANT EXECUTE ON FUNCTION buffer_diag.report_style TO pg_monitor;

-- The report: the timeline

-- Stacked steps.  Step i spans edges[i][1] to edges[i][2], of 1000, and levels[i][j] is the top of
-- layer j there, the layers below it included.  "ticks" label the x axis.
CREATE FUNCTION buffer_diag.report_chart(title text, labels text[], colours text[],
	edges integer[], levels double precision[], ticks text)
RETURNS text STABLE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
	highest double precision := (SELECT max(level) FROM unnest(levels) AS level);
	magnitude double precision;
	top double precision;
	paths text := '';
BEGIN
	IF coalesce(highest, 0) = 0 THEN
		RETURN format('<figure><figcaption>%s</figcaption><p class="none">%s</p></figure>', title,
			CASE WHEN highest IS NULL THEN 'Not observed.' ELSE 'None in this window.' END);
	END IF;
	magnitude := 10 ^ floor(log(greatest(highest, 0.02)));
	top := (SELECT min(step) * magnitude FROM unnest('{1,2,3,4,6,8,10,20}'::integer[]) AS step
		WHERE step * magnitude >= greatest(highest, 0.02));

	FOR layer IN REVERSE cardinality(labels)..1 LOOP
		paths := paths || format('<path class="%s" d="M0 200%sV200Z"/>', colours[layer],
			(SELECT string_agg(
				'H' || edges[i][1] || 'V' || round(200 * (1 - coalesce(levels[i][layer], 0) / top))
					|| 'H' || edges[i][2], '' ORDER BY i)
			FROM generate_subscripts(edges, 1) AS i));
	END LOOP;
	RETURN format('<figure><figcaption>%1$s</figcaption><div class="plot">'
		'<div class="axis y"><span>%s</span><span>%s</span><span>0</span></div>'
		'<svg viewBox="0 0 1000 200" preserveAspectRatio="none" role="img" aria-label="%1$s">%4$s</svg>'
		'<div class="axis x">%s</div></div>%s</figure>',
		title, buffer_diag.report_number(top), buffer_diag.report_number(top / 2), paths, ticks,
		buffer_diag.report_legend(labels, colours));
END $$;
COMMENT ON FUNCTION buffer_diag.report_chart IS 'For report(): one chart of the timeline';
GRANT EXECUTE ON FUNCTION buffer_diag.report_chart TO pg_monitor;

CREATE FUNCTION buffer_diag.report_timeline(since timestamptz, until timestamptz) RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
WITH interval_row AS (
	SELECT *, date_part('epoch', at) AS ends, date_part('epoch', at) - duration / 1000 AS starts
	FROM buffer_diag.read_history(since, until, true)
	-- The rates of a moment are noise.
	WHERE duration >= 200
), span AS (
	-- Further back there is only one sum.
	SELECT greatest(min(starts), max(ends) - 8 * 86400) AS first, max(ends) AS last FROM interval_row
), step AS (
	SELECT ARRAY[1000 * greatest(min(starts) - first, 0) / (last - first),
			1000 * (max(ends) - first) / (last - first)]::integer[] AS edges,
		sum(duration * active_sessions) / sum(duration) AS active,
		sum(duration * mapping_sessions) / sum(duration) AS mapping,
		sum(duration * content_sessions) / sum(duration) AS content,
		sum(duration * reading_sessions) / sum(duration) AS reading,
		sum(duration * reads_per_second) / sum(duration) AS reads,
		sum(duration * ring_reads_per_second) / sum(duration) AS rings,
		sum(duration * dropping_sessions) / sum(duration) * 1000 AS dropping,
		sum(duration * replay_drop_share) / sum(duration) * 1000 AS replaying
	FROM interval_row, span WHERE ends > first
	GROUP BY first, last, floor(200 * ((starts + ends) / 2 - first) / (last - first))
), series AS (
	SELECT array_agg(edges ORDER BY edges) AS edges,
		array_agg(ARRAY[mapping, mapping + content, mapping + content + reading,
			greatest(active, mapping + content + reading)] ORDER BY edges) AS sessions,
		array_agg(ARRAY[rings, greatest(reads, rings)] ORDER BY edges) AS reads,
		array_agg(ARRAY[dropping, dropping + coalesce(replaying, 0)] ORDER BY edges) AS drops,
		bool_or(dropping > 0 OR replaying > 0) AS any_drops
	FROM step
), axis AS (
	SELECT string_agg('<span>' || to_char(to_timestamp(first + (last - first) * part),
		CASE WHEN last - first > 43200 THEN 'MM-DD HH24:MI' ELSE 'HH24:MI:SS' END) || '</span>',
		'' ORDER BY part) AS ticks
	FROM span, unnest('{0,0.5,1}'::double precision[]) AS part
)
SELECT buffer_diag.report_card('timeline', 'Timeline', '',
	CASE WHEN edges IS NOT NULL THEN '<div class="charts">'
		|| buffer_diag.report_chart('Active sessions',
			'{mapping lock,content lock,read,other}', '{mapping,content,reads,other}',
			edges, sessions, ticks)
		|| buffer_diag.report_chart('Pages read per second',
			'{through rings,into the pool}', '{rings,reads}', edges, reads, ticks)
		|| CASE WHEN any_drops THEN buffer_diag.report_chart('Drop time, ms per second',
			'{sessions,replay}', '{drops,content}', edges, drops, ticks) ELSE '' END
		|| '</div>' END,
	'The window is too short to draw.')
FROM series, axis
$$;
COMMENT ON FUNCTION buffer_diag.report_timeline IS 'For report(): the timeline';
GRANT EXECUTE ON FUNCTION buffer_diag.report_timeline TO pg_monitor;

-- The report: where sessions waited

CREATE FUNCTION buffer_diag.report_partitions() RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
SELECT buffer_diag.report_card('partitions', 'Mapping partitions', 'since reset',
	format('<ul class="heat">%s</ul><p class="note scale">0 <i></i> %s</p><p class="note">%s</p>',
		string_agg(format('<li style="--v:%s" title="Partition %s: %s waits, %s ms">%2$s</li>',
			round(coalesce(wait_time / nullif(longest, 0), 0)::numeric, 2), partition, waits,
			round(wait_time::numeric, 1)), '' ORDER BY partition),
		buffer_diag.report_time(max(wait_time)),
		CASE WHEN sum(wait_time) > 0 THEN
			format('%s waits took %s (%s). Partition %s has the most, %s%%.',
				buffer_diag.report_number(sum(waits)), buffer_diag.report_time(sum(wait_time)),
				(array_agg(accuracy ORDER BY wait_time DESC NULLS LAST))[1],
				(array_agg(partition ORDER BY wait_time DESC NULLS LAST))[1],
				round(100 * max(wait_time) / sum(wait_time)))
		ELSE 'No waits for BufferMapping.' END),
	NULL)
FROM (SELECT *, max(wait_time) OVER () AS longest FROM buffer_diag.partition_waits) AS partitions
$$;
COMMENT ON FUNCTION buffer_diag.report_partitions IS 'For report(): the heat map of the partitions';
GRANT EXECUTE ON FUNCTION buffer_diag.report_partitions TO pg_monitor;

-- The views know every waiter but no time, and the history knows each interval's leaders.
CREATE FUNCTION buffer_diag.report_waiters(since timestamptz, until timestamptz) RETURNS text
SET search_path = pg_catalog, pg_temp LANGUAGE sql AS $$
WITH waiter AS (
	SELECT *, NULL AS page_role FROM buffer_diag.history_leaders(since, until)
	WHERE coalesce(since, until) IS NOT NULL
	UNION ALL
	SELECT * FROM (
		(SELECT 'relation', wait_event, tablespace, database, relfilenode, NULL::bigint,
			NULL::bigint, wait_time, NULL
		FROM buffer_diag.relation_waits ORDER BY wait_time DESC LIMIT 6)
		UNION ALL
		(SELECT 'page', wait_event, tablespace, database, relfilenode, block, NULL, wait_time,
			coalesce(page_role, nullif(fork, 'main'))
		FROM buffer_diag.hot_pages ORDER BY wait_time DESC LIMIT 6)
		UNION ALL
		(SELECT 'query', wait_event, NULL, NULL, NULL, NULL, queryid, sum(wait_time), NULL
		FROM buffer_diag.query_waits WHERE wait_event IN ('BufferMapping', 'BufferContent')
		GROUP BY wait_event, queryid ORDER BY 8 DESC LIMIT 6)) AS totals
	WHERE coalesce(since, until) IS NULL
), shown AS (
	SELECT * FROM (
		SELECT *, row_number() OVER longest_first AS rank,
			wait_time / first_value(wait_time) OVER longest_first AS share
		FROM waiter WHERE wait_time > 0
		WINDOW longest_first AS (PARTITION BY kind ORDER BY wait_time DESC)) AS ranked
	WHERE rank <= 6 AND share >= 0.001
), statement AS (
	SELECT queryid, min(query) AS query
	FROM buffer_diag.statement_totals(ARRAY(SELECT queryid FROM shown WHERE queryid IS NOT NULL), true)
	GROUP BY queryid
), chart AS (
	SELECT kind, '<ul class="bars">' || string_agg(buffer_diag.report_bar(
			CASE WHEN kind = 'query' THEN coalesce(nullif(queryid, 0)::text, 'no query id')
				ELSE buffer_diag.report_relation(tablespace, database, relfilenode) END,
			CASE WHEN kind = 'page' THEN concat_ws(', ', 'block ' || block, replace(page_role, 'btree_', ''))
				ELSE '<code>' || buffer_diag.report_text(query, 200) || '</code>' END,
			buffer_diag.report_time(wait_time), ARRAY[share],
			ARRAY[CASE wait_event WHEN 'BufferMapping' THEN 'mapping' ELSE 'content' END]),
		'' ORDER BY rank) || '</ul>' AS bars
	FROM shown LEFT JOIN statement USING (queryid) GROUP BY kind
)
SELECT string_agg(buffer_diag.report_card(id, 'Hot ' || id,
	CASE WHEN coalesce(since, until) IS NULL THEN 'since reset' ELSE 'in the window, at least' END,
	bars || buffer_diag.report_legend('{BufferMapping,BufferContent}', '{mapping,content}'),
	'No wait was traced to a ' || kind || '.'), '' ORDER BY place)
FROM (VALUES (1, 'relation', 'relations'), (2, 'page', 'pages'), (3, 'query', 'queries'))
	AS card (place, kind, id) LEFT JOIN chart USING (kind)
$$;
COMMENT ON FUNCTION buffer_diag.report_waiters IS 'For report(): hot relations, pages and queries';
GRANT EXECUTE ON FUNCTION buffer_diag.report_waiters TO pg_monitor;

-- Privileges and start-up

-- PUBLIC gets nothing.  pg_monitor reads every view, and calls the functions granted to it above.
DO $$
DECLARE
	member record;
BEGIN
	FOR member IN
		SELECT object.type, object.identity
		FROM pg_extension AS e
			JOIN pg_depend AS d ON d.refclassid = e.tableoid AND d.refobjid = e.oid,
			pg_identify_object(d.classid, d.objid, 0) AS object
		WHERE e.extname = 'buffer_diag' AND d.deptype = 'e' AND object.type IN ('function', 'view')
	LOOP
		IF member.type = 'function' THEN
			EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', member.identity);
		ELSE
			EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', member.identity);
			EXECUTE format('GRANT SELECT ON %s TO pg_monitor', member.identity);
		END IF;
	END LOOP;
END $$;

-- The extension is of use without a sampler, and status.hint says how to get one.
DO $$
BEGIN
	PERFORM buffer_diag.start();
EXCEPTION WHEN configuration_limit_exceeded OR object_not_in_prerequisite_state THEN
	RAISE WARNING '%', SQLERRM USING ERRCODE = SQLSTATE, HINT = 'buffer_diag.status says what to do.';
END $$;
