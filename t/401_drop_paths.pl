# Every path that removes buffers on a primary, in each loading mode: counts, classes and names.
use strict;
use warnings;

use BufferDiag::Drops qw(summaries summaries_of $RESET $UNBALANCED);
use BufferDiag::Node;
use Test::More;

# Four files: the table, its index, its TOAST table and the index of that.
my $TABLE = q{CREATE TABLE t (id int PRIMARY KEY, note text);
	INSERT INTO t SELECT generate_series(1, 1000);};
my $TEMP = 'CREATE TEMP TABLE tt (id int PRIMARY KEY); INSERT INTO tt VALUES (1);';

# A name, the statements, the events expected, and those without probes if they differ.
my @PATHS = (
	[ 'DROP TABLE', "$TABLE DROP TABLE t;", ['drop full_scan 4 t'] ],
	[ 'DROP INDEX', "$TABLE CREATE INDEX i ON t (id); DROP INDEX i;", ['drop full_scan 1 i'] ],
	[   'DROP INDEX CONCURRENTLY',
		"$TABLE CREATE INDEX i ON t (id); DROP INDEX CONCURRENTLY i;",
		['drop full_scan 1 i'] ],
	[ 'DROP SEQUENCE', 'CREATE SEQUENCE s; DROP SEQUENCE s;', ['drop full_scan 1 s'] ],
	[   'a cascade',
		q{CREATE TABLE a (id serial); CREATE VIEW v AS TABLE a;
		  CREATE MATERIALIZED VIEW m AS TABLE v WITH NO DATA; DROP TABLE a CASCADE;},
		['drop full_scan 3 a,a_id_seq,m'] ],
	[   'a partitioned table',
		q{CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p DEFAULT;
		  TRUNCATE p; DROP TABLE p;},
		[ 'truncate full_scan 1 p1', 'drop full_scan 1 p1' ] ],
	[   'DROP SCHEMA', 'CREATE SCHEMA s CREATE TABLE a (id int); DROP SCHEMA s CASCADE;',
		['drop full_scan 1 s.a'] ],
	[   'a dropped constraint',
		"$TABLE ALTER TABLE t DROP CONSTRAINT t_pkey;",
		['drop full_scan 1 t_pkey'] ],
	[   'statements that remove no file',
		qq{$TABLE CREATE VIEW v AS TABLE t; DROP VIEW v; DROP TABLE IF EXISTS nothing;
		   ALTER TABLE t ADD extra int; VACUUM t; DROP DATABASE IF EXISTS nothing;
		   BEGIN; DROP TABLE t; ROLLBACK;},
		[] ],
	[ 'TRUNCATE', "$TABLE TRUNCATE t, t;", ['truncate full_scan 4 t'] ],
	[   'TRUNCATE with a cascade and a sequence',
		qq{$TABLE CREATE TABLE c (id serial REFERENCES t); TRUNCATE t RESTART IDENTITY CASCADE;},
		['truncate full_scan 6 c,c_id_seq,t,t_pkey'] ],
	[   'TRUNCATE of a table made in the same transaction',
		"BEGIN; $TABLE TRUNCATE t; COMMIT;",
		['truncate full_scan 4 t'] ],
	[   'TRUNCATE twice',
		"$TABLE BEGIN; TRUNCATE t; TRUNCATE t; COMMIT;",
		[ ('truncate full_scan 4 t') x 2 ] ],
	[ 'VACUUM FULL', "$TABLE VACUUM FULL t;", ['rewrite full_scan 4 t,t_pkey'] ],
	[ 'CLUSTER', "$TABLE CLUSTER t USING t_pkey;", ['rewrite full_scan 4 t,t_pkey'] ],
	[ 'REINDEX', "$TABLE REINDEX INDEX t_pkey;", ['rewrite full_scan 1 t_pkey'] ],
	[   'REINDEX CONCURRENTLY',
		"$TABLE REINDEX INDEX CONCURRENTLY t_pkey;",
		['rewrite full_scan 1 t_pkey_ccold'] ],
	[   'ALTER TABLE',
		'CREATE TABLE a (id int); ALTER TABLE a ALTER id TYPE bigint; ALTER TABLE a SET UNLOGGED;',
		[ ('rewrite full_scan 1 a') x 2 ] ],
	[   'REFRESH',
		q{CREATE MATERIALIZED VIEW m AS SELECT 1 WITH NO DATA; REFRESH MATERIALIZED VIEW m;},
		['rewrite full_scan 1 m'] ],
	[   'a VACUUM FULL that commits for each table',
		'CREATE TABLE a (id int); CREATE TABLE b (id int); VACUUM FULL a, b;',
		[ 'rewrite full_scan 1 a', 'rewrite full_scan 1 b' ] ],
	[   'several operations in one commit',
		"$TABLE CREATE TABLE a (); BEGIN; TRUNCATE t; DROP TABLE a; COMMIT;",
		['mixed full_scan 5 a,t'] ],
	[   'an ALTER TABLE that rewrites nothing, beside a drop',
		"$TABLE CREATE TABLE a (); BEGIN; ALTER TABLE t ADD extra int; DROP TABLE a; COMMIT;",
		['drop full_scan 1 a'] ],
	[   'commits within a procedure',
		q{DO $$ BEGIN FOR i IN 1..2 LOOP CREATE TABLE a (); DROP TABLE a; COMMIT; END LOOP; END $$;},
		[ ('drop full_scan 1 a') x 2 ] ],
	[ 'ROLLBACK', "BEGIN; $TABLE ROLLBACK;", ['abort full_scan 4 t,t_pkey'] ],
	[ 'an error', 'CREATE TABLE a AS SELECT 1 / (random() * 0)::int;', ['abort full_scan 1 a'] ],
	[ 'a TRUNCATE rolled back', "$TABLE BEGIN; TRUNCATE t; ROLLBACK;", ['abort full_scan 4 t'] ],
	[   'savepoints',
		q{CREATE TABLE kept (); CREATE TABLE a ();
		  BEGIN; CREATE TABLE b ();
		  SAVEPOINT one; DROP TABLE kept; SAVEPOINT two; CREATE TABLE c (); RELEASE two;
		  CREATE TABLE d (); ROLLBACK TO one;
		  SAVEPOINT three; SAVEPOINT four; DROP TABLE a; COMMIT;},
		[ 'abort full_scan 2 c,d', 'drop full_scan 1 a' ] ],
	[   'an exception block',
		q{DO $$ BEGIN CREATE TABLE a (); RAISE 'no'; EXCEPTION WHEN OTHERS THEN NULL; END $$;},
		['abort full_scan 1 a'] ],
	[   'COMMIT PREPARED from another session',
		"$TABLE BEGIN; DROP TABLE t; CREATE TABLE a (); PREPARE TRANSACTION 'x';\n\\connect\n"
		  . "$RESET COMMIT PREPARED 'x';",
		['drop full_scan 4 t'] ],
	[   'ROLLBACK PREPARED',
		"$TABLE BEGIN; DROP TABLE t; CREATE TABLE a (); PREPARE TRANSACTION 'x';
		 ROLLBACK PREPARED 'x';",
		['abort full_scan 1 a'] ],
	[   'a prepared transaction that removes nothing',
		"BEGIN; $TABLE PREPARE TRANSACTION 'x'; COMMIT PREPARED 'x';
		 BEGIN; DELETE FROM t; PREPARE TRANSACTION 'x'; ROLLBACK PREPARED 'x';",
		[] ],
	[ 'VACUUM', "$TABLE DELETE FROM t; VACUUM t;", ['vacuum_truncate full_scan 1 t'], [] ],
	[   'a temporary table',
		"$TEMP TRUNCATE tt; VACUUM FULL tt; DROP TABLE tt;",
		[ 'truncate local 2 tt', 'rewrite local 2 tt', 'drop local 2 tt' ],
		[ 'truncate local 2 tt', 'rewrite local 1 tt', 'drop local 2 tt' ] ],
	[   'REINDEX and VACUUM of a temporary table',
		"$TEMP REINDEX TABLE tt; DELETE FROM tt; VACUUM tt; DISCARD TEMP;",
		[ 'rewrite local 1 tt', 'vacuum_truncate local 1 tt', 'drop local 2 tt' ],
		['drop local 2 tt'] ],
	[   'a new temporary table',
		"BEGIN; $TEMP TRUNCATE tt; ROLLBACK;",
		[ 'truncate local 2 tt', 'abort local 2 tt,tt_pkey' ] ],
	[ 'ON COMMIT DROP', 'CREATE TEMP TABLE tt () ON COMMIT DROP;', ['drop local 1 tt'] ],
	[   'ON COMMIT DELETE ROWS',
		q{CREATE TEMP TABLE tt (id int) ON COMMIT DELETE ROWS;
		  INSERT INTO tt VALUES (1); SELECT 1; INSERT INTO tt VALUES (2); DROP TABLE tt;},
		[ ('truncate local 1 tt') x 2, 'drop local 1 tt' ],
		['drop local 1 tt'] ],
	[   'ON COMMIT DELETE ROWS, after rollbacks',
		q{CREATE TEMP TABLE tt (id int) ON COMMIT DELETE ROWS;
		  BEGIN; DROP TABLE tt; ROLLBACK;
		  BEGIN; SAVEPOINT s; DROP TABLE tt; CREATE TEMP TABLE other () ON COMMIT DELETE ROWS;
		  ROLLBACK TO s; INSERT INTO tt VALUES (1); COMMIT; DROP TABLE tt;},
		[ 'abort local 1 other', 'truncate local 1 tt', 'drop local 1 tt' ],
		[ 'abort local 1 other', 'drop local 1 tt' ] ],
	[   'a temporary and a permanent table together',
		"$TABLE $TEMP DROP TABLE t, tt;",
		['drop full_scan 6 t,tt'] ]);

sub check_paths
{
	my ($node, $mode, $probed) = @_;

	for my $path (@PATHS)
	{
		my ($name, $sql, $expected, $unprobed) = @$path;

		is_deeply(
			summaries_of($node, $sql),
			$probed ? $expected : $unprobed // $expected,
			"$mode: $name");
		is( $node->sql(
				qq{$UNBALANCED OR accuracy = 'exact'
					AND (scan_time IS NOT NULL) <> @{[ $probed ? 'true' : 'false' ]};
				   DROP SCHEMA public CASCADE; CREATE SCHEMA public}),
			0,
			"$mode: $name: the parts " . ($probed ? 'add up' : 'are NULL'));
	}
	return;
}

sub check_scans
{
	my ($node, $mode) = @_;

	$node->sql("$RESET BEGIN; $TABLE TRUNCATE t; COMMIT; DROP TABLE t; $TEMP DROP TABLE tt;");
	is( $node->sql('SELECT full_scans, buffers_scanned, reason FROM buffer_diag.drops'),
		"4|8192|not_in_recovery\n1|2048|not_in_recovery\n0|0|",
		"$mode: a truncation in place scans for each file, a commit once, a temporary table never");
	return;
}

sub check_database
{
	my ($node, $mode, $probed) = @_;
	my $oid =
	  $node->sql(q{CREATE DATABASE doomed; SELECT oid FROM pg_database WHERE datname = 'doomed'});
	my $files = grep { m{/\d+$} } glob $node->data_dir . "/base/$oid/*";

	is_deeply(
		summaries_of($node, 'DROP DATABASE doomed'),
		[ 'drop_database full_scan ' . ($probed ? $files : '-') . ' doomed' ],
		"$mode: DROP DATABASE");
	is($node->sql('SELECT database, reason FROM buffer_diag.drops'),
		"$oid|whole_database", "$mode: it names the database that went");
	return;
}

sub check_session_end
{
	my ($node, $mode) = @_;

	$node->sql($RESET . $TEMP);
	$node->wait_until('SELECT EXISTS (SELECT FROM buffer_diag.drops)');
	is_deeply(summaries($node), ['drop local 2 tt'], "$mode: temporary tables at a session's end");
	return;
}

# Without its description, a prepared transaction is known only by its file calls.
sub check_prepared_across_restart
{
	my ($node, $mode, $probed) = @_;

	$node->sql("$TABLE BEGIN; DROP TABLE t; PREPARE TRANSACTION 'x';");
	$node->restart;
	is_deeply(
		summaries_of($node, "COMMIT PREPARED 'x'"),
		[ $probed ? '- full_scan 4 -' : () ],
		"$mode: COMMIT PREPARED after a restart");
	return;
}

sub check_autovacuum
{
	my ($node) = @_;

	$node->sql("$RESET $TABLE DELETE FROM t;");
	$node->reload_with('autovacuum = on', 'autovacuum_naptime = 1s');
	$node->wait_until(q{SELECT pg_relation_size('t') = 0});
	$node->wait_until(
		q{SELECT EXISTS (SELECT FROM buffer_diag.drops WHERE relations = '{public.t}')});
	is_deeply(
		summaries($node, q{relations = '{public.t}'}),
		['vacuum_truncate full_scan 1 t'],
		'preload: autovacuum');
	return;
}

for my $mode (BufferDiag::Node->modes)
{
	my $probed = $mode ne 'sampled' && BufferDiag::Node->can_redirect;
	my $node = BufferDiag::Node->create(
		$mode,
		mode => $mode,
		extensions => ['buffer_diag'],
		conf => "shared_buffers = 16MB\nautovacuum = off\nmax_prepared_transactions = 2");

	# Session mode runs the same code as preload mode, but for how the wrappers get there.
	check_paths($node, $mode, $probed) if $mode ne 'preload';
	check_scans($node, $mode);
	check_database($node, $mode, $probed);
	check_session_end($node, $mode);
	check_prepared_across_restart($node, $mode, $probed);
	check_autovacuum($node) if $mode eq 'preload' && $probed;
	$node->stop;
}

done_testing();
