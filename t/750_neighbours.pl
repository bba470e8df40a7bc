# Other extensions that use the same hooks, loaded before and after this one.
use strict;
use warnings;

use BufferDiag::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my ($LIBRARIES) = run_command([qw(pg_config --pkglibdir)]);
my $has_wait_sampling = -e "$LIBRARIES/pg_wait_sampling.so";
my @EXTENSIONS = ('pg_stat_statements', $has_wait_sampling ? 'pg_wait_sampling' : ());

# The settings for each order.  Only auto_explain can be loaded without a restart, and so after us
# in every mode.
sub loading
{
	my ($mode, $first) = @_;
	my $list = sub { join ', ', $first ? ('buffer_diag', @_) : (@_, 'buffer_diag') };
	my $shared = join ', ', @EXTENSIONS;

	return "shared_preload_libraries = '" . $list->(@EXTENSIONS, 'auto_explain') . q{'}
	  if $mode eq 'preload';
	return
	  "shared_preload_libraries = '$shared'\nsession_preload_libraries = '"
	  . ($mode eq 'session' ? $list->('auto_explain') : $first ? q{} : 'auto_explain') . q{'};
}

sub check_neighbours
{
	my ($node, $name) = @_;
	my $log = $node->log_of(
		sub {
			$node->sql(
				q{SELECT FROM buffer_diag.status;
				  LOAD 'auto_explain';
				  SET auto_explain.log_min_duration = 0;
				  SELECT pg_stat_statements_reset();
				  CREATE TABLE explained AS SELECT 1 AS n;
				  SELECT n FROM explained;
				  TRUNCATE explained;
				  TRUNCATE explained;
				  DROP TABLE explained});
		});

	like($log, qr/Seq Scan on explained/, "$name: auto_explain logs plans");
	is( $node->sql(
			q{SELECT string_agg(calls::text, ' ' ORDER BY query) FROM pg_stat_statements
			  WHERE query ~ '^(SELECT n FROM|TRUNCATE|DROP TABLE) explained'}),
		'1 1 2',
		"$name: pg_stat_statements counts queries and utility statements");
	$node->figures_flow_ok($name);

  SKIP:
	{
		skip 'pg_wait_sampling is not installed for this server', 1 if !$has_wait_sampling;
		$node->repeat_until(
			'pg_wait_sampling to see the wait',
			sub {
				$node->cause_wait;
				$node->sql(
					"SELECT sum(count) FROM pg_wait_sampling_profile WHERE event = 'BufferMapping'"
				);
			});
		pass("$name: pg_wait_sampling sees a mapping wait too");
	}
	return;
}

my $node = BufferDiag::Faults->create('neighbours', conf => loading('sampled', 1));
$node->sql("CREATE EXTENSION $_") for @EXTENSIONS;

for my $mode (BufferDiag::Node->modes)
{
	for my $first (0, 1)
	{
		my $name = "$mode, loaded " . ($first ? 'first' : 'last');

		$node->configure("session_preload_libraries = ''", loading($mode, $first));
		$node->restart;
		is($node->sql('SELECT mode FROM buffer_diag.status'), $mode, "$name: the mode");
		check_neighbours($node, $name);
	}
}
$node->stops_unharmed_ok('all orders');

done_testing();
