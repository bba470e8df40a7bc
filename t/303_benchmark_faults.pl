# However a benchmark ends, it leaves no worker and no segment, and the lab works again.
use strict;
use warnings;

use BufferDiag::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $WORKERS = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'buffer_diag benchmark'";
my %ENDLESS = (
	mapping => 'bench_mapping(2, 1000, operations => 100000000, batch => 1)',
	sweep => 'bench_sweep(2, allocations => 100000000, hits => 1000)',
	drop => "bench_drop(1000, '{4000000000}', 0, 1000)");
my $SHORT = 'SELECT count(*) FROM bench_mapping(2, 1000, operations => 100) WHERE NOT waited';

# Under "mmap" each segment is a file that we can see.
sub create_node
{
	my ($name, $mode) = @_;

	return BufferDiag::Node->create(
		$name,
		mode => $mode,
		conf => q{
			max_worker_processes = 4
			max_logical_replication_workers = 0
			dynamic_shared_memory_type = mmap
			restart_after_crash = on
			search_path = buffer_diag});
}

sub segments
{
	my ($node) = @_;

	return [ sort glob $node->data_dir . '/pg_dynshmem/*' ];
}

# Returns a function that waits for the session's error, the session's pid, and the workers' pids.
sub start_endless
{
	my ($node, $benchmark) = @_;
	my $finish = $node->start_program(
		[ 'sh', '-c', 'psql -X -d postgres -c "$0" || true', "SELECT $ENDLESS{$benchmark}" ],
		env => { PGAPPNAME => 'endless' });

	$node->wait_until(
		'SELECT count(*) = ' . ($benchmark eq 'drop' ? 1 : 2) . " FROM ($WORKERS) AS w");
	return ($finish,
		$node->sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'endless'"),
		split /\n/, $node->sql($WORKERS));
}

sub check_ending
{
	my ($node, $benchmark, $function, $victim, $error) = @_;
	my $before = segments($node);
	my ($finish, $session, @workers) = start_endless($node, $benchmark);
	my $what = "$benchmark, $function of the $victim";

	$node->sql("SELECT $function(" . ($victim eq 'session' ? $session : $workers[0]) . ')');
	like($finish->(), $error, "$what: the error says so");
	$node->wait_until("SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $session)");
	is(kill(0, @workers), 0, "$what: no worker is left");
	is_deeply(segments($node), $before, "$what: no segment is left");
	return;
}

sub check_crash
{
	my ($node, $mode) = @_;

	$node->sql('SELECT map_create(), map_load()');
	my ($finish, undef, @workers) = start_endless($node, 'mapping');
	my $log_offset = -s $node->logfile;
	kill 'KILL', $workers[0];
	$finish->();
	$node->wait_for_log(qr/reinitializing.*ready to accept connections/s, $log_offset);

	is($node->sql('SELECT count(*) FROM map_stats'), 0, "$mode: a crash takes the table with it");
	is( $node->sql(
			'SELECT map_create(), map_load() > 0; SELECT mismatches FROM map_verify();
			SELECT count(map_destroy())'),
		"|t\n0\n1",
		"$mode: after kill -9 of a worker and recovery, the table works");
	is($node->sql($SHORT), 11, "$mode: and so do benchmarks");
	return;
}

my $node = create_node('faults', 'sampled');
my $before = segments($node);

like(
	$node->error_of('SELECT bench_sweep(5)'),
	qr/^53400: too few background worker slots.*at most 4 are free.*HINT/s,
	'more workers than slots are refused');
like(
	$node->error_of('SELECT bench_mapping(4)'),
	qr/^53400: .*It needs 4, and at most 3 are free/s,
	'and so are more than the sampler leaves');
is($node->sql('SELECT count(*) FROM bench_sweep(3, allocations => 10)'),
	5, 'the workers that did start have gone');
is_deeply(segments($node), $before, 'and so have the segments');

check_ending($node, $_, 'pg_cancel_backend', 'session', qr/canceling statement/)
  for sort keys %ENDLESS;
check_ending($node, 'mapping', 'pg_terminate_backend', 'session', qr/terminating connection/);
check_ending($node, 'sweep', 'pg_terminate_backend', 'worker', qr/exited before it had finished/);
check_ending($node, 'mapping', 'pg_cancel_backend', 'worker',
	qr/canceling statement.*benchmark worker/s);
check_crash($node, 'sampled');

my ($finish) = start_endless($node, 'mapping');
is($node->error_of('CREATE DATABASE doomed; DROP DATABASE doomed'),
	'no error', 'a benchmark does not hold up DROP DATABASE');
$node->configure('min_dynamic_shared_memory = 16MB');
ok($node->stop('fast'), 'nor a shutdown');
$finish->();

$node->start;
is($node->sql($SHORT), 11, 'the baseline works in the main shared memory too');
$node->stop;

check_crash(create_node('preloaded', 'preload'), 'preload');

done_testing();
