# Drop time: the pool's scan, file work, a checkpoint, temporary tables, and replay.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found no_warnings);
use Test::More;

my ($node, $scenario, $findings);

sub load
{
	my (%env) = @_;

	return sub { $node->run_scenario($scenario, DURATION => 1, %env) };
}

$node = scenario_node($scenario = 'drops-scan-pool');
$findings = incident($node, 'drop_scans', load(TABLES => 300));
found($findings, 'drop_scans', $scenario, first => 1, advice => qr/Batch/);
not_found($findings, $scenario, qw(drop_checkpoint temp_truncation replay_drop_scans));
$node->configure('shared_buffers = 128MB');
$node->restart;
not_found(control($node, load(TABLES => 300)), 'a small pool', 'drop_scans');
$node->stop;

# Only a session that has the library times TRUNCATE, DROP DATABASE and temporary tables.
$node = scenario_node(
	$scenario = 'truncate-between-tests',
	modes => [qw(session preload)],
	conf => "fsync = off\nshared_buffers = 4GB");
found(
	incident($node, 'drop_scans', load(STYLE => 'each')),
	'drop_scans', 'one by one without fsync',
	first => 1);
no_warnings(control($node, load(STYLE => 'delete')), 'DELETE instead');

# From 17 on no fsync holds TRUNCATE up, and a scan of 4GB for 150 files would be a real part of it.
$node->configure('fsync = on', 'shared_buffers = 1GB');
$node->restart;
$findings = incident($node, 'drop_file_work', load());
found($findings, 'drop_file_work', 'one TRUNCATE with fsync', first => 1);
not_found($findings, 'one TRUNCATE with fsync', 'drop_scans');

SKIP:
{
	skip 'TRUNCATE does not wait for fsync here', 1
	  if $node->sql('SELECT sum(sync_time) > sum(statement_time) / 2 FROM buffer_diag.drop_stats')
	  ne 't';
	$node->configure("shared_preload_libraries = ''", "session_preload_libraries = ''");
	$node->restart;
	$node->sql('SELECT buffer_diag.start()');
	found(
		incident($node, 'drop_file_work', load()),
		'drop_file_work',
		'without the library',
		evidence => qr/not timed in sampled mode/);
}
$node->stop;

$node = scenario_node($scenario = 'database-per-test', modes => [qw(session preload)]);
$findings = incident($node, 'drop_checkpoint', load(TESTS => 2), 'at_all');
found($findings, 'drop_checkpoint', $scenario);
not_found($findings, $scenario, 'drop_scans');
$node->stop;

$node = scenario_node($scenario = 'temp-tables-on-commit', modes => [qw(session preload)]);
$findings = incident($node, 'temp_truncation', load(COMMITS => 60));
found($findings, 'temp_truncation', $scenario, first => 1);
not_found($findings, $scenario, qw(drop_scans drop_file_work));
no_warnings(control($node, load(ON_COMMIT => 'PRESERVE')), 'rows preserved');
$node->stop;

$node = scenario_node($scenario = 'empty-drops-in-replay', modes => ['preload']);
my $standby = $node->create_standby('standby', conf => 'shared_buffers = 4GB');
my %replay = (STANDBY_PORT => $standby->port, TABLES => 150);
$findings = incident($standby, 'replay_drop_scans', load(%replay));
found($findings, 'replay_drop_scans', $scenario, first => 1);
not_found($findings, $scenario, 'drop_scans');
not_found(control($standby, load(%replay, ROWS => 1)), 'sizes known', 'replay_drop_scans');

done_testing();
