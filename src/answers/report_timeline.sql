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
