# Backend writes, long sweeps and pin exhaustion.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found);
use PostgreSQL::Test::Utils;
use Test::More;

my $CHURNED = 'SELECT victims > 1000 FROM buffer_diag.clock_sweep';
my ($node, $scenario);

sub load
{
	my (%env) = @_;

	return sub { $node->run_scenario($scenario, DURATION => 1, %env) };
}

$node = scenario_node($scenario = 'bgwriter-limit');
found(
	incident($node, 'backend_writes', load(), 'at_all'),
	'backend_writes', $scenario,
	evidence => qr/stopped at bgwriter_lru_maxpages/,
	advice => qr/from 10 to about \d{3}/);
$node->reload_with('bgwriter_lru_maxpages = 0');
found(incident($node, 'backend_writes', load(), 'at_all'),
	'backend_writes', 'no bgwriter', evidence => qr/turned off/);
$node->reload_with('bgwriter_lru_maxpages = 10000');
not_found(control($node, load(), $CHURNED), 'the limit lifted', qw(backend_writes long_sweeps));
$node->stop;

$node = scenario_node($scenario = 'crowded-pool');
found(incident($node, 'long_sweeps', load(), 'at_all'), 'long_sweeps', $scenario);
not_found(control($node, load(HOT => 500), $CHURNED), 'a small hot set', 'long_sweeps');
$node->stop;

$node = scenario_node($scenario = 'open-cursors');
found(
	incident($node, 'pins_exhausted', load()),
	'pins_exhausted', 'after it has passed',
	first => 1,
	severity => 'critical',
	relation => 'public.shelf');
like(slurp_file($node->logfile), qr/ERROR:  no unpinned buffers/, 'the server did run out');
is($node->sql('SELECT sum(pinned) < 20 FROM buffer_diag.usage_counts'), 't', 'and has recovered');
$node->wait_for_log(qr/critical finding pins_exhausted/);
not_found(control($node, load(CURSORS => 100)), 'a few cursors', 'pins_exhausted');

done_testing();
