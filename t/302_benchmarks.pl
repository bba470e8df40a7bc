# What the lab's benchmarks count and report.  How fast things are is a matter for bench/.
use strict;
use warnings;

use BufferDiag::Node;
use List::Util qw(all sum0);
use Test::More;
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

my $node = BufferDiag::Node->create(
	'benchmarks',
	mode => 'preload',
	extensions => [qw(buffer_diag pg_buffercache)],
	conf => q{
		shared_buffers = 8MB
		max_worker_processes = 16
		autovacuum = off
		buffer_diag.track = all
		search_path = 'public, buffer_diag'});

# Returns the operations counted, waited or not, by "implementation op".
sub counts
{
	my @rows = @_;
	my %counts;

	$counts{"$_->{implementation} $_->{op}"} += $_->{count} for @rows;
	return \%counts;
}

sub mapping
{
	my ($arguments) = @_;

	return $node->rows("SELECT * FROM bench_mapping($arguments)");
}

sub every_cell
{
	my ($count) = @_;

	return {
		map { $_ => $count } 'dynahash lwlock',
		(map { ("dynahash $_", "dynahash_unlocked $_", "buffer_diag $_") } qw(hit miss)),
		(map { ("dynahash $_", "buffer_diag $_") } qw(insert delete)) };
}

subtest 'bench_mapping() alone' => sub {
	my $start = clock_gettime(CLOCK_MONOTONIC);
	my @rows = mapping('operations => 200001');
	my $elapsed_ns = 1e9 * (clock_gettime(CLOCK_MONOTONIC) - $start);
	my $timed_ns = sum0 map { $_->{avg_ns} * $_->{count} } @rows;

	is_deeply(counts(@rows), every_cell(200_001), 'each operation is timed as often as asked');
	ok((all { !$_->{waited} && !$_->{retries} } @rows), 'one worker neither waits nor retries');
	ok((all { $_->{entries} == 1024 } @rows), 'the default size is that of the pool');
	cmp_ok($timed_ns, '<', $elapsed_ns, 'the times fit in the call');
	ok( (   all
			{
					 $_->{q1_ns} > 0.5
				  && $_->{q1_ns} <= $_->{median_ns}
				  && $_->{median_ns} <= $_->{q3_ns}
				  && $_->{q3_ns} <= $_->{p99_ns}
				  && $_->{avg_ns} >= $_->{median_ns} / 2.1
			} @rows),
		'the quantiles are in order, and fit the mean');
};

subtest 'memory' => sub {

	# The server's own table, by its own accounts: the directory is listed, the rest is worked out.
	my $directory =
	  $node->sql("SELECT size FROM pg_shmem_allocations WHERE name = 'Shared Buffer Lookup Table'");
	my $live = $directory + 2048 * 8 + (1024 + 128) * 40 + 128 * 128;

	for my $entries (1024, 16_256, 16_384, 100_000)
	{
		my %bytes = map { $_->{implementation} => $_->{bytes} } mapping("1, $entries, 'hot', 0, 1");

		cmp_ok($bytes{buffer_diag}, '<=', $bytes{dynahash}, "no more than dynahash at $entries");
		next if $entries != 1024;
		cmp_ok(abs($bytes{dynahash} / $live - 1),
			'<', 0.05, "the baseline is the live table's size");
	}
};

subtest 'bench_mapping() arguments' => sub {
	for my $arguments (
		"keys => 'zipfian'",
		"keys => 'hot'",
		"keys => 'live', churn => 2",
		'dependent => true',
		'entries => 4',
		'batch => 1')
	{
		is_deeply(counts(mapping("2, operations => 1001, $arguments")),
			every_cell(2002), $arguments);
	}

	my $used = 'SELECT count(relfilenode) FROM pg_buffercache';
	my $before = $node->sql($used);
	my $entries = (mapping("keys => 'live', operations => 1"))[0]{entries};
	ok($before <= $entries && $entries <= $node->sql($used), 'live keys are the pages in the pool');

	my $counts = counts(mapping('2, write_share => 0.25, operations => 50000, batch => 16'));
	for my $implementation (qw(dynahash buffer_diag))
	{
		my ($hits, $inserts) = @{$counts}{ "$implementation hit", "$implementation insert" };

		is($hits + $inserts, 100_000, "$implementation: reads and writes add up");
		cmp_ok(abs($inserts - 25_000), '<', 3000, "$implementation: a quarter are writes");
	}
	ok(!$counts->{'dynahash_unlocked hit'}, 'unlocked lookups are not run beside writes');
};

subtest 'waits, which no view shows' => sub {
	my $reported = 0;

	$node->sql('SELECT reset()');
	$node->repeat_until(
		'a wait in each implementation',
		sub {
			my @rows = mapping('6, 256, write_share => 0.5, operations => 20000');
			my %waited = map { $_->{implementation} => 1 } grep { $_->{waited} } @rows;
			my $counts = counts(@rows);

			$reported = $counts->{'dynahash hit'} + $counts->{'dynahash insert'};
			return $waited{dynahash} && $waited{buffer_diag};
		});
	is($reported, 120_000, 'an operation that waited is counted once');

	$node->sql('SELECT bench_sweep(4, allocations => 20000)');
	$node->wait_for_samples(2);
	is( $node->sql(
			q{SELECT wait_event FROM wait_events
			WHERE wait_event ~* 'buffer_diag_lab|extension|BufferMapping'}),
		q{},
		'wait_events has neither the workers nor their session');
	is($node->sql('SELECT sum(waits) FROM partition_waits'), 0, 'nor has partition_waits');
};

subtest 'bench_drop()' => sub {
	is( $node->sql(
			q{SELECT method, array_agg(relation_blocks ORDER BY relation_blocks),
				count(DISTINCT insert_ns)
			FROM bench_drop(300, repeats => 1) WHERE cached_blocks = relation_blocks AND entries = 300
			GROUP BY 1 ORDER BY 1}),
		join("\n", map { "$_|{1,4,16,64,256}|1" } qw(full_scan relation_list targeted)),
		'each method drops relations of each size');

	# Work that differs a thousandfold, in the median of several tries.
	my %ns = map { ("$_->{method} $_->{relation_blocks}" => $_->{drop_ns}) }
	  $node->rows("SELECT * FROM bench_drop(65536, '{1, 4000000}', 1e-6, 3)");
	cmp_ok($ns{'targeted 1'}, '<', $ns{'full_scan 1'}, 'lookups pay for a small relation');
	cmp_ok($ns{'targeted 4000000'}, '>', 4e6 * 0.5, 'and cost time for each block of a large one');
};

subtest 'bench_sweep()' => sub {
	my @variants = qw(locked atomic batched_counts batched_hand nailed);

	# With no hits, each victim was passed once before.  Nailed buffers are passed for nothing.
	is( $node->sql(
			q{SELECT variant, ticks_per_allocation
			FROM bench_sweep(1, 100, 4000, hits => 0, hot_buffers => 50)}),
		join("\n", map { "$_|" . ($_ eq 'nailed' ? 4 : 2) } @variants),
		'ticks are as the algorithm dictates');
	is( $node->sql('SELECT variant, workers, allocations FROM bench_sweep(5, 20, 20003)'),
		join("\n", map { "$_|5|100015" } @variants),
		'five workers on twenty buffers lose no count, and share no victim');
};

done_testing();
