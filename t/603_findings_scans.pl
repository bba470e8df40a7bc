# Sequential scans, with and without a ring, and a table that scans keep cold.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found no_warnings queryid_of);
use Test::More;

my ($node, $scenario, $findings);
my $load = sub { $node->run_scenario($scenario, DURATION => 2) };
my $short_load = sub { $node->run_scenario($scenario, DURATION => 1) };

$node = scenario_node($scenario = 'overlapping-scans');
$findings = incident($node, 'sequential_scans', $load);
found(
	$findings, 'sequential_scans', $scenario,
	first => 1,
	relation => 'public.heartbeat',
	queryid => queryid_of($node, 'SELECT count(*), sum(delay) FROM heartbeat WHERE sensor = 1'));
not_found($findings, $scenario, qw(pool_too_small query_floods_pool ring_reads long_sweeps));

$node->sql('CREATE INDEX ON heartbeat (sensor)');
not_found(
	control($node, $short_load),
	'with an index',
	qw(sequential_scans ring_reads query_floods_pool));

$findings = control($node, sub { $node->sql('VACUUM (DISABLE_PAGE_SKIPPING) heartbeat') });
no_warnings($findings, 'one pass through a ring');
$node->stop;

$node = scenario_node($scenario = 'partition-scans');
$findings = incident($node, 'sequential_scans', $load);
found($findings, 'sequential_scans', $scenario, first => 1, relation => qr/^public\.reading_\d+$/);
not_found($findings, $scenario, qw(pool_too_small query_floods_pool));

# Scans are told from other reads only once their interval has closed.
$findings = control(
	$node,
	sub {
		$node->sql(
			'SET max_parallel_workers_per_gather = 0;
			 SELECT count(*), pg_stat_force_next_flush() FROM reading');
		my $now = $node->sql('SELECT clock_timestamp()');
		$node->wait_until("SELECT count(*) >= 2 FROM buffer_diag.history WHERE at > '$now'");
	});
no_warnings($findings, 'one pass over the partitions');
$node->stop;

$node = scenario_node($scenario = 'scans-stay-cold');
$findings = incident($node, 'ring_reads', $load);
found(
	$findings, 'ring_reads', $scenario,
	first => 1,
	relation => 'public.almanac',
	advice => qr/pg_prewarm\('public\.almanac'\)/);
not_found($findings, $scenario, qw(pool_too_small sequential_scans query_floods_pool));

$node->sql("CREATE EXTENSION pg_prewarm; SELECT pg_prewarm('almanac')");
$findings = control($node, $short_load);
not_found($findings, 'prewarmed', 'ring_reads');
no_warnings($findings, 'prewarmed');

done_testing();
