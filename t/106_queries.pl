# Parallel workers' waits go to their leader's query, and what is redirected is what the docs say.
use strict;
use warnings;

use BufferDiag::Blocking;
use BufferDiag::Node;
use Test::More;

my $node = BufferDiag::Node->create(
	'queries',
	conf => "autovacuum = off\nshared_preload_libraries = 'pg_stat_statements'",
	extensions => [qw(buffer_diag buffer_diag_test pg_stat_statements)]);
my $IN_WORKER = $node->major >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my $QUERY = "SELECT touch_page('target', 0) AS in_worker";
my $OPT_IN = "SET session_preload_libraries = buffer_diag; LOAD 'buffer_diag'";
my $REDIRECTED = "SELECT is_redirected('sem_wait'), is_redirected('pwrite')";

$node->sql('CREATE TABLE target AS SELECT 1 AS id');

sub check_worker
{
	my ($name, $accuracy) = @_;
	my $blocking = BufferDiag::Blocking->new($node);
	my $leader = $node->session;

	$leader->query_safe("SET $IN_WORKER = on; $QUERY");
	like(
		$leader->query_safe("EXPLAIN (ANALYZE) $QUERY"),
		qr/Workers Launched: 1/,
		"$name: a worker");
	$blocking->reset_figures;
	$blocking->while_held("hold_page('target', 0, 1, 0)", [ $leader, $QUERY ]);
	$_->quit for $blocking, $leader;
	is( $node->sql(
			"SELECT query LIKE 'SELECT%in_worker', waits, accuracy
			 FROM buffer_diag.query_waits JOIN pg_stat_statements USING (dbid, userid, queryid)
			 WHERE wait_event = 'BufferContent' AND toplevel"),
		"t|1|$accuracy",
		"$name: its wait is the query's");
	return;
}

check_worker('sampled', 'sampled');
is($node->sql("LOAD 'buffer_diag'; SET buffer_diag.track = 'all'; $REDIRECTED"),
	'f|f', 'sampled mode redirects nothing, whatever track says');

SKIP:
{
	skip 'built without redirection', 1 if !$node->can_redirect;

	# Only the leader has this setting when its worker loads the library.
	{
		local $ENV{PGOPTIONS} = '-c session_preload_libraries=buffer_diag';

		check_worker('session', 'exact');
		is($node->sql($REDIRECTED), 't|f', 'track = locks redirects no file call');
		is($node->sql("SET buffer_diag.track = 'all'; $REDIRECTED"), 't|t', 'track = all does');
	}

	is($node->sql("SET buffer_diag.track = samples; $OPT_IN; $REDIRECTED"),
		'f|f', 'track = samples redirects no wait');
	like(
		$node->sql("SELECT take_sem_wait(); $OPT_IN; SELECT hint FROM buffer_diag.status"),
		qr/sampled, because another library has already redirected/,
		'a slot that is taken is left alone, and status says so');
}

done_testing();
