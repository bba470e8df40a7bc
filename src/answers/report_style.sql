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
