# A pool that is too small, and the churn that looks like one.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident control found not_found no_warnings);
use Test::More;

my @SCANS = qw(query_floods_pool sequential_scans ring_reads);
my $node = scenario_node('outgrown-pool', statements => 1);

sub load
{
	my (%env) = @_;

	return sub { $node->run_scenario('outgrown-pool', DURATION => 2, %env) };
}

my $findings = incident($node, 'pool_too_small', load());
my $finding = found(
	$findings, 'pool_too_small', 'outgrown',
	first => 1,
	relation => qr/wallet/,
	queryid => undef);
not_found($findings, 'outgrown', @SCANS, qw(hot_page hot_relation));

my ($size) = ($finding->{advice} // q{}) =~ /shared_buffers to (\w+)/;
$size //= '0';
is( $node->sql(
		"SELECT pg_size_bytes('$size')::float8 / pg_total_relation_size('wallet') BETWEEN 0.75 AND 2"
	),
	't',
	"the size that would help, $size, is about that of the data");

no_warnings(control($node, load(BATCH => 1), 'SELECT victims > 10000 FROM buffer_diag.clock_sweep'),
	'harmless churn');

$node->configure('shared_buffers = 256MB');
$node->restart;
$findings = control($node, load(), 'SELECT allocations > 15000 FROM buffer_diag.freelist');
not_found($findings, 'warming a pool that is large enough', 'pool_too_small', @SCANS);
no_warnings(control($node, load(DURATION => 1)), 'a pool that is large enough');

$node->start_program([qw(pgbench -i -q -s 2)])->();
no_warnings(control($node, sub { $node->start_program([qw(pgbench -n -c 2 -T 1)])->() }),
	'a healthy pgbench');

done_testing();
