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
