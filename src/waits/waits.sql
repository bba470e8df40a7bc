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
