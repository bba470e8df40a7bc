# A real BufferMapping storm: the views add up, and name the table and the prepared statement.
use strict;
use warnings;

use BufferDiag::Node;
use Test::More;

my $MAPPING = "wait_event = 'BufferMapping'";

my $node = BufferDiag::Node->create(
	'storm',
	scenario => 'outgrown-pool',
	conf => "shared_preload_libraries = 'pg_stat_statements'",
	extensions => [qw(buffer_diag pg_stat_statements)]);

# One statement, so that the views are read at nearly one moment.  The load is over by then.
sub storm_figures
{
	my ($waits) = @_;

	$node->sql('SELECT buffer_diag.reset()');
	$node->repeat_until(
		"$waits waits",
		sub {
			$node->run_scenario('outgrown-pool', DURATION => 2);
			$node->sql("SELECT calls >= $waits FROM buffer_diag.wait_events WHERE $MAPPING") eq 't';
		});
	$node->wait_until(
		"SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'pgbench')");
	$node->wait_for_samples(1);
	return $node->row(
		"SELECT e.*, p.*, s.unattributed_waits, s.waits_without_page, s.lost_events,
			(SELECT sum(waits) FROM buffer_diag.relation_waits WHERE $MAPPING) AS named,
			(SELECT sum(waits) FROM buffer_diag.relation_waits
			 WHERE $MAPPING AND relation IN ('public.wallet', 'public.wallet_pkey')) AS on_wallet,
			(SELECT sum(w.waits)
			 FROM buffer_diag.query_waits AS w
				JOIN pg_stat_statements USING (dbid, userid, queryid)
			 WHERE $MAPPING AND toplevel AND query LIKE '%FROM wallet WHERE%') AS by_query
		 FROM buffer_diag.wait_events AS e, buffer_diag.status AS s,
			(SELECT sum(waits) AS placed, sum(shared_waits) AS shared,
				sum(exclusive_waits) AS exclusive, count(*) FILTER (WHERE waits > 0) AS partitions
			 FROM buffer_diag.partition_waits) AS p
		 WHERE $MAPPING");
}

sub check_common
{
	my ($name, $storm) = @_;

	is($storm->{placed} + $storm->{unattributed_waits},
		$storm->{calls}, "$name: partitions plus unattributed are the calls");
	is($storm->{shared} + $storm->{exclusive}, $storm->{placed}, "$name: each wait has one mode");
	cmp_ok($storm->{partitions}, '>', 1, "$name: a uniform load waits on several partitions");
	cmp_ok($storm->{by_query}, '>=', 0.8 * $storm->{calls}, "$name: the prepared statement waited");
	is($storm->{lost_events}, 0, "$name: nothing was lost");
	return;
}

my $sampled = storm_figures(200);
check_common('sampled', $sampled);
is($sampled->{accuracy}, 'sampled', 'sampled: and it says so');
is($sampled->{wait_time}, $sampled->{sampled_time}, 'sampled: all of the time is from samples');
is($sampled->{named}, undef, 'sampled: no page is guessed');

SKIP:
{
	skip 'built without redirection', 1 if !$node->can_redirect;

	$node->reload_with("session_preload_libraries = 'buffer_diag'");
	my $exact = storm_figures(1000);
	check_common('session', $exact);
	cmp_ok($exact->{placed}, '>=', 0.99 * $exact->{calls}, 'session: 99% of the sleeps are placed');
	cmp_ok($exact->{named}, '>=', 0.95 * $exact->{calls}, 'session: 95% have a page');
	cmp_ok($exact->{on_wallet}, '>=', 0.9 * $exact->{named}, 'session: of the table that was read');
	cmp_ok($exact->{exclusive}, '>', 0, 'session: evictions wait for the exclusive lock');
	is( $node->sql(
			"SELECT count(*) FROM buffer_diag.hot_pages
			 WHERE relation LIKE 'public.wallet%' AND fork = 'main'
				AND (partition <> buffer_diag.partition_of(relation::regclass, block)
					OR block >= pg_relation_size(relation::regclass) / 8192)"),
		0,
		'session: every named page exists, in its partition');
}

done_testing();
