# monitoring/: the real exporter is scraped on loopback, and the dashboard's queries are checked
# against what it serves.  If Prometheus is installed, it also runs each of them.
use strict;
use warnings;

use BufferDiag::Findings qw(scenario_node incident churn_until_advised);
use HTTP::Tiny;
use IPC::Cmd qw(can_run);
use IPC::Run;
use JSON::PP;
use List::Util qw(all any sum uniq);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $http = HTTP::Tiny->new(proxy => undef, http_proxy => undef);
my @daemons;

END
{
	local $? = $?;
	$_->kill_kill for @daemons;
}

# Starts a program that listens on loopback, and returns its address.
sub start_daemon
{
	my ($program, @options) = @_;
	my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();

	push @daemons,
	  IPC::Run::start([ $program, @options, "--web.listen-address=$address" ],
		'<', \undef, '>&', "$folder/$program.log");
	return $address;
}

sub labels_of
{
	my ($text) = @_;

	return { $text =~ /(\w+)="([^"]*)"/g };
}

sub scrape
{
	my ($address) = @_;

	return map {
		/^sql_buffer_diag_(\w+)\{(.*)\} (\S+)$/
		  ? { name => $1, value => $3, labels => labels_of("$2") }
		  : ()
	} split /\n/, $http->get("http://$address/metrics")->{content};
}

my $node = scenario_node('open-cursors', modes => [qw(session preload)]);
$node->sql('CREATE ROLE buffer_diag_monitor LOGIN IN ROLE pg_monitor');
incident($node, 'pins_exhausted', sub { $node->run_scenario('open-cursors', HOLD => 0) });
$node->sql('CREATE TABLE gone (); DROP TABLE gone;' x 3);
churn_until_advised($node);

my $config = slurp_file('monitoring/sql_exporter.yml');
my @declared = sort $config =~ /- name: buffer_diag_(\w+)/g;
my $exporter = do
{
	local %ENV = (PATH => $ENV{PATH}, PGHOST => $node->host, PGPORT => $node->port);
	start_daemon('prometheus-sql-exporter', '--config.file=monitoring/sql_exporter.yml');
};
my $prometheus;
if (can_run('prometheus'))
{
	append_to_file(
		"$folder/prometheus.yml",
		"{global: {scrape_interval: 1s},
		  scrape_configs: [{job_name: sql, static_configs: [{targets: ['$exporter']}]}]}" =~ s/\s+/ /gr);
	$prometheus = start_daemon(
		'prometheus',
		"--config.file=$folder/prometheus.yml",
		"--storage.tsdb.path=$folder/tsdb");
}

my @series;
$node->repeat_until(
	'the last query of the job',
	sub {
		@series = scrape($exporter);
		any { $_->{name} eq 'drops_total' } @series;
	});

sub matching
{
	my ($name, %patterns) = @_;

	return grep {
		my $labels = $_->{labels};
		$_->{name} eq $name && all { ($labels->{$_} // q{}) =~ /^(?:$patterns{$_})$/ }
		  keys %patterns
	} @series;
}

sub total
{
	my (@selector) = @_;

	return sum map { $_->{value} } matching(@selector);
}

is_deeply([ sort { $a cmp $b } (uniq(map { $_->{name} } @series)) ],
	\@declared, 'every metric is served');
unlike(slurp_file("$folder/prometheus-sql-exporter.log"), qr/"(warn|error)"/, 'without complaint');
is(total('usage', col => 'buffers'), 512, 'the usage counts add up to the pool');
is(total('drops_total', col => 'calls', operation => 'drop'), 3, 'three drops');
is(total('finding_severity', finding => 'pins_exhausted'), 3, 'the incident is critical');
is(total('finding_severity', finding => 'drop_scans'), 0, 'an absent finding is 0');
is(scalar matching('partition_total', col => 'waits'), 128, 'a series for each partition');
is_deeply(
	[ sort map { $_->{labels}{finding} } matching('finding_severity') ],
	[ sort { $a cmp $b } slurp_file('src/answers/findings.c') =~ /\] = "(\w+)"/g ],
	'and for each finding');
is_deeply(
	[ sort { $a cmp $b } (uniq(map { keys %{ $_->{labels} } } @series)) ],
	[   qw(col database driver event finding host method mode operation partition replayed),
		qw(size_factor sql_job usage_count user wait_event) ],
	'no label can name a relation or a query');

my $dashboard = decode_json(slurp_file('monitoring/grafana_dashboard.json'));
my @targets = map { @{ $_->{targets} } } @{ $dashboard->{panels} };
my @variables = grep { $_->{type} eq 'query' } @{ $dashboard->{templating}{list} };
ok(@targets >= 10, 'the dashboard has its queries');
ok($_->{query} =~ /^label_values\(sql_buffer_diag_(\w+), instance\)$/ && matching("$1"),
	"variable $_->{name} has a metric")
  for @variables;

for my $target (@targets)
{
	my %selectors;
	my @used = (
		(map { split /, / } $target->{expr} =~ /by \((.*?)\)/g),
		$target->{legendFormat} =~ /\{\{(\w+)\}\}/g);
	my @wrong;

	$selectors{"$1 $2"} = [ $1, $2 ] while $target->{expr} =~ /sql_buffer_diag_(\w+)\{(.*?)\}/g;
	for my $selector (values %selectors)
	{
		my ($name, $matchers) = @$selector;
		my %patterns = $matchers =~ /(\w+)=~?"([^"]*)"/g;

		delete $patterns{instance};
		push @wrong, $name if !matching($name, %patterns);
		push @wrong, grep { !matching($name, $_ => '.+') } @used;
		for my $label (keys %patterns)
		{
			push @wrong, grep { !matching($name, $label => $_) } split /\|/, $patterns{$label};
		}
	}
	ok(%selectors && !@wrong, "its metrics, labels and values exist: $target->{expr}")
	  or diag "missing: @wrong";
}

sub evaluate
{
	my ($query) = @_;
	my $form = $http->www_form_urlencode(
		{ query => $query =~ s/\$instance/$exporter/gr =~ s/\$__rate_interval/1m/gr });
	my $response = $http->get("http://$prometheus/api/v1/query?$form");

	return $response->{success} ? scalar @{ decode_json($response->{content})->{data}{result} } : 0;
}

SKIP:
{
	skip 'Prometheus is not installed', scalar @targets if !$prometheus;

	# A rate needs two scrapes, and a scrape that timed out hides every series until the next.
	for my $query (map { $_->{expr} } @targets)
	{
		$node->repeat_until("an answer to: $query", sub { evaluate($query) });
		pass("Prometheus has an answer to: $query");
	}
}

done_testing();
