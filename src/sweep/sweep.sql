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
