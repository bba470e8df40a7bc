# Runs an incident and checks what diagnose() makes of it.
package BufferDiag::Findings;

use strict;
use warnings;

use BufferDiag::Node;
use Exporter qw(import);
use List::Util qw(first);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK =
  qw(scenario_node diagnosis incident control found not_found no_warnings queryid_of churn_until_advised);

my $MAX_ROUNDS = 12;

# The loads are sized for two cores.  On more, they would not crowd them.
sub keep_to_two_cores
{
	my ($allowed) = slurp_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\S+)/m;
	my @cores = map { /(\d+)-(\d+)/ ? $1 .. $2 : $_ } split /,/, $allowed;

	system_or_bail('taskset', '-pc', "$cores[0],$cores[1]", $$) if @cores > 2;
	return;
}

# Starts a scenario's server.  It is not worth the time to run each in every loading mode on every
# server, so "modes" (default: all) take turns by server version.  BUFFER_DIAG_MODE picks one.
# "statements" adds pg_stat_statements, in a schema that is on nobody's search path.
sub scenario_node
{
	my ($scenario, %options) = @_;
	my @modes = @{ $options{modes} // [ BufferDiag::Node->modes ] };
	my ($major) = `postgres --version` =~ /(\d+)/;    ## no critic (ProhibitBacktickOperators)
	my $mode = (first { $_ eq ($ENV{BUFFER_DIAG_MODE} // q{}) } @modes)
	  // $modes[ ($major + length $scenario) % @modes ];
	my $preloaded = join ',', $options{statements} ? 'pg_stat_statements' : (),
	  $mode eq 'preload' ? 'buffer_diag' : ();

	keep_to_two_cores();
	my $node = BufferDiag::Node->create(
		$scenario =~ tr/-/_/r,
		mode => $mode,
		scenario => $scenario,
		conf => join "\n",
		'compute_query_id = on', "shared_preload_libraries = '$preloaded'",
		$options{conf} // ());

	note "$scenario in $mode mode";
	$node->sql('CREATE ROLE watcher LOGIN IN ROLE pg_monitor');
	$node->sql(
		'CREATE SCHEMA "odd place"; GRANT USAGE ON SCHEMA "odd place" TO pg_monitor;
		 CREATE EXTENSION pg_stat_statements SCHEMA "odd place"') if $options{statements};
	return $node;
}

# The findings, as a member of pg_monitor sees them.
sub diagnosis
{
	my ($node, $window) = @_;
	local $ENV{PGUSER} = 'watcher';

	return [ $node->rows('SELECT * FROM buffer_diag.diagnose(' . ($window // q{}) . ')') ];
}

sub describe
{
	my ($findings) = @_;

	return join q{}, map {
		join(' | ',
			map { $_ // '-' } @$_{qw(severity finding relation queryid cost evidence advice)})
		  . "\n"
	} @$findings;
}

# Sessions hand in their statistics as they exit, so wait for that on both sides of a load.
sub settle
{
	my ($node) = @_;

	$node->wait_until(
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'");
	$node->wait_for_samples(2);
	return;
}

sub run_until
{
	my ($node, $load, $enough) = @_;
	my $findings;

	settle($node);
	$node->sql('SELECT buffer_diag.reset()');
	for (1 .. $MAX_ROUNDS)
	{
		$load->();
		settle($node);
		$findings = diagnosis($node);
		last if $enough->($findings);
	}
	note describe($findings);
	return $findings;
}

# Resets, and repeats a load until the finding leads as a warning or worse, which takes a slow
# machine more rounds.  With "at_all" it only has to be there.  Returns the findings.
sub incident
{
	my ($node, $code, $load, $at_all) = @_;

	return run_until(
		$node, $load,
		sub {
			my ($findings) = @_;
			my @eligible = $at_all ? @$findings : grep { $_->{severity} ne 'info' } $findings->[0]
			  // ();

			return grep { $_->{finding} eq $code } @eligible;
		});
}

# Resets, and repeats a load until a query says that enough has happened.  Returns the findings.
sub control
{
	my ($node, $load, $enough) = @_;

	return run_until($node, $load, sub { !$enough || $node->sql($enough) eq 't' });
}

# Checks that a finding is there, with those columns.  "first" wants it on top.  Returns it.
sub found
{
	my ($findings, $code, $name, %wanted) = @_;
	my $on_top = delete $wanted{first};
	my $finding = first { $_->{finding} eq $code } $on_top ? $findings->[0] // () : @$findings;
	my @wrong = grep {
		my ($got, $want) = ($finding && $finding->{$_}, $wanted{$_});
		ref $want ? ($got // q{}) !~ $want : ($got // 'NULL') ne ($want // 'NULL')
	} sort keys %wanted;

	local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
	ok($finding && !@wrong, "$name: $code") or diag "wrong: @wrong\n", describe($findings);
	return $finding // {};
}

# Checks that no finding has one of these codes, whatever its severity.
sub not_found
{
	my ($findings, $name, @codes) = @_;
	my %unwanted = map { $_ => 1 } @codes;

	local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
	return is(describe([ grep { $unwanted{ $_->{finding} } } @$findings ]), q{},
		"$name: no @codes");
}

sub no_warnings
{
	my ($findings, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
	return is(describe([ grep { $_->{severity} ne 'info' } @$findings ]), q{}, "$name: no warning");
}

# The id that the server gives a statement.
sub queryid_of
{
	my ($node, $statement) = @_;

	return ($node->sql("EXPLAIN (VERBOSE) $statement") =~ /Query Identifier: (-?\d+)/)[0];
}

# Reads the table of the open-cursors scenario, twice its pool, until cache_advice has a curve.
sub churn_until_advised
{
	my ($node) = @_;
	my $script = "\\set page random(0, 999)\nSELECT touch_page('shelf', :page)";

	$node->repeat_until(
		'cache advice',
		sub {
			$node->run_pgbench($script, '-t', 3000);
			$node->sql('SELECT count(reads_left) > 1 FROM buffer_diag.cache_advice') eq 't';
		});
	return;
}

1;
