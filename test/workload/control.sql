-- For pgbench: one random control action.  Several clients race with each other.
\set action random(1, 7)
\set level random(1, 3)
\if :action = 1
	SELECT buffer_diag.reset();
\elif :action = 2
	SELECT buffer_diag.stop();
\elif :action <= 4
	SELECT buffer_diag.start();
\elif :action = 5
	BEGIN;
	SELECT set_config('buffer_diag.track', (ARRAY['samples', 'locks', 'all'])[:level], true);
	SELECT count(*) FROM buffer_diag.status;
	ROLLBACK;
\else
	-- On 15, ALTER SYSTEM knows the setting only once the library is loaded.
	SELECT count(*) FROM buffer_diag.status;
	\if :level = 1
		ALTER SYSTEM SET buffer_diag.track = 'samples';
	\elif :level = 2
		ALTER SYSTEM SET buffer_diag.track = 'locks';
	\else
		ALTER SYSTEM SET buffer_diag.track = 'all';
	\endif
	SELECT pg_reload_conf();
\endif
