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
