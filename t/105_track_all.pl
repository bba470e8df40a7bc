# With track = all, file and client waits are counted as the server's own counters count them.
use strict;
use warnings;

use BufferDiag::Node;
use Test::More;

plan skip_all => 'built without redirection' if !BufferDiag::Node->can_redirect;

sub event
{
	my ($node, $event) = @_;

	return ($node->rows("SELECT * FROM buffer_diag.wait_events WHERE wait_event = '$event'"))[0];
}

# Every block read in the cluster, once all sessions but this one have reported and gone.
sub server_reads
{
	my ($node) = @_;

	$node->wait_until(
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'");
	return $node->sql('SELECT sum(blks_read) FROM pg_stat_database');
}

for my $mode (qw(session preload))
{
	my $node = BufferDiag::Node->create(
		$mode,
		mode => $mode,
		conf => "shared_buffers = 2MB\nautovacuum = off");

	$node->sql(
		q{CREATE TABLE item AS SELECT g AS id, repeat('i', 400) AS pad
			FROM generate_series(1, 40000) AS g;
		  ALTER TABLE item ADD PRIMARY KEY (id);
		  VACUUM ANALYZE item});
	$node->reload_with('buffer_diag.track = all');

	my $before = server_reads($node);
	$node->sql('SELECT buffer_diag.reset()');
	$node->run_pgbench("\\set id random(1, 40000)\nSELECT pad FROM item WHERE id = :id;",
		qw(-M prepared -c 4 -t 5000 --random-seed=1));
	my $reads = server_reads($node) - $before;
	my $counted = event($node, 'DataFileRead');

	cmp_ok($reads, '>', 15_000, "$mode: the load read from files");
	cmp_ok(abs($counted->{calls} - $reads), '<=', 0.02 * $reads, "$mode: reads match the server's");

	# Within one session, because in session mode a login's reads come before the library.
	my $session = $node->session;
	is( $session->query_safe(
			q{SELECT FROM buffer_diag.reset() \gset
			  SELECT max((SELECT pad FROM item WHERE id = g * 7919 % 40000))
				FROM generate_series(1, 40000) AS g \gset
			  SELECT accuracy FROM buffer_diag.wait_events WHERE wait_event = 'DataFileRead'}),
		'exact',
		"$mode: and none is from a sample");

	# The sampler leaves an event to the probes once one of them has met it.
	$session->query_safe('SELECT pg_sleep(0.02)');

	# A session waits for its client once per statement, if the client is slow enough.
	my $pid = $session->query_safe('SELECT pg_backend_pid()');
	my $idle = "SELECT wait_event = 'ClientRead' FROM pg_stat_activity WHERE pid = $pid";

	$node->wait_until($idle);
	$session->query_safe('SELECT buffer_diag.reset()');
	for (1 .. 5)
	{
		$node->wait_until($idle);
		$session->query_safe('SELECT pg_sleep(0.02)');
	}
	my $sleep = event($node, 'PgSleep');
	cmp_ok($sleep->{calls}, '>=', 5, "$mode: latch waits are counted");
	cmp_ok($sleep->{wait_time}, '>=', 5 * 15, "$mode: with their time");
	is($sleep->{accuracy}, 'exact', "$mode: and not sampled as well");
	cmp_ok(event($node, 'ClientRead')->{calls}, '>=', 5, "$mode: so are waits for the client");
	cmp_ok((event($node, 'DataFileRead') // {})->{calls} // 0,
		'<', $reads / 2, "$mode: reset() cleared the counts that processes keep");

	$session->query_safe('SET buffer_diag.track = locks; SELECT buffer_diag.reset()');
	$node->repeat_until('a sampled sleep',
		sub { $session->query_safe('SELECT pg_sleep(0.05)'); event($node, 'PgSleep') });
	is(event($node, 'PgSleep')->{accuracy}, 'sampled', "$mode: track = locks hands them back");
	$session->quit;
	$node->stop;
}

done_testing();
