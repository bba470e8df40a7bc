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
