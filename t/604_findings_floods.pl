# A query that reads far more than it returns, among innocent ones: with and without
# pg_stat_statements, and on a standby.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found queryid_of);
use Test::More;

my $SCENARIO = 'dead-index-entries';
my $primary = scenario_node($SCENARIO, statements => 1);
my $next_job = queryid_of($primary, 'SELECT id, owner FROM job ORDER BY id LIMIT 1');

sub load
{
	my ($node, %env) = @_;

	return sub { $node->run_scenario($SCENARIO, DURATION => 2, %env) };
}

sub check_flood
{
	my ($node, $name, $variant, %wanted) = @_;
	my $findings = incident($node, 'query_floods_pool', load($node, VARIANT => $variant));

	found(
		$findings, 'query_floods_pool', $name,
		first => 1,
		relation => 'public.job_pkey',
		%wanted);
	not_found($findings, $name, qw(pool_too_small sequential_scans));
	return;
}

check_flood(
	$primary, 'dead entries', 'next',
	queryid => $next_job,
	evidence => qr/ 1 live row:.* the query uses 5,0\d\d buffers a call for 1\.0 rows/,
	advice => qr/old transaction/);
check_flood($primary, 'a filter that no index serves', 'filter', advice => qr/EXPLAIN/);

my $findings = incident($primary, 'pool_too_small', load($primary, VARIANT => 'range'), 'at_all');
not_found($findings, 'long scans that return their rows', qw(query_floods_pool sequential_scans));

# No old snapshot is needed on a standby.  There the extension is created but cannot be read.
$primary->sql("ROLLBACK PREPARED 'forgotten'");
my $preloaded = $primary->sql('SHOW shared_preload_libraries') =~ s/pg_stat_statements,?//r;
my $standby =
  $primary->create_standby('standby', conf => "shared_preload_libraries = '$preloaded'");
check_flood(
	$standby, 'a standby without pg_stat_statements', 'next',
	queryid => $next_job,
	evidence => qr/^(?!.*pg_stat_statements)/,
	advice => qr/VACUUM the table on the primary/);

$standby->configure('shared_buffers = 128MB');
$standby->restart;
found(
	incident($standby, 'query_floods_pool', load($standby, CLIENTS => 2)),
	'query_floods_pool',
	'in a pool that holds them all',
	severity => 'warning');

$primary->sql('VACUUM job');
$primary->wait_for_catchup($standby);
not_found(control($standby, load($standby, DURATION => 1)), 'vacuumed', 'query_floods_pool');

done_testing();
