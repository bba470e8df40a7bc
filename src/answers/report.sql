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
