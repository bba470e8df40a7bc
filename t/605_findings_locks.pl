# Content locks: one relation, one page, or simply too many sessions for the cores.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found no_warnings queryid_of);
use Test::More;

my ($node, $scenario, $findings);

sub load
{
	my (%env) = @_;

	return sub { $node->run_scenario($scenario, DURATION => 2, %env) };
}

$node = scenario_node($scenario = 'insert-hot-spot');
$findings = incident($node, 'hot_relation', load());
found(
	$findings, 'hot_relation', 'an ascending key',
	first => 1,
	relation => 'public.ticket_pkey',
	queryid => queryid_of($node, 'INSERT INTO ticket (seat) SELECT generate_series(1, 200)'),
	advice => qr/ascending key/);
not_found($findings, 'an ascending key', qw(hot_page pool_too_small));

$findings = incident($node, 'hot_page', load(VARIANT => 'parent'));
found(
	$findings, 'hot_page', 'one parent row',
	first => 1,
	relation => 'public.venue',
	evidence => qr/block 0 of/);
not_found($findings, 'one parent row', qw(hot_relation pool_too_small));
$node->stop;

$node = scenario_node($scenario = 'crowded-cores');
$findings = incident($node, 'cpu_saturated', load());
found($findings, 'cpu_saturated', $scenario, first => 1, advice => qr/larger pool would not help/);
not_found($findings, $scenario, qw(hot_page hot_relation pool_too_small));

$findings = control($node, load(CLIENTS => 1, DURATION => 1));
not_found($findings, 'one session', 'cpu_saturated');
no_warnings($findings, 'one session');

done_testing();
