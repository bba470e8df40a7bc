# Shared memory runs out before the library first asks for it.
use strict;
use warnings;

use BufferDiag::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $READ = BufferDiag::Faults->read_sql;
my $DDL = 'CREATE TABLE passing AS SELECT 1 AS n; TRUNCATE passing; DROP TABLE passing';

# Each brings a shortage about, and returns the words that status must have for it, and the way
# out if there is one short of a restart.
my %SHORTAGES = (
	'no DSM slot' => sub {
		my ($node) = @_;
		my $hoarder = $node->session;

		$hoarder->query_safe('SELECT use_up_dsm_slots()');
		return (qr/too many dynamic shared memory segments/, sub { $hoarder->quit });
	},

	# Like a full /dev/shm, but for this server alone: its segments are files in this folder.
	'no room for a segment' => sub {
		my ($node) = @_;
		my $folder = $node->data_dir . '/pg_dynshmem';

		chmod 0500, $folder;
		return (qr/could not open shared memory segment/, sub { chmod 0700, $folder });
	},
	'no spare memory' => sub {
		my ($node) = @_;

		$node->sql('SELECT use_up_spare_memory()');
		return (qr/not enough shared memory|out of shared memory/);
	});

sub check_shortage
{
	my ($node, $mode, $shortage) = @_;
	my $name = "$mode, $shortage";

	$node->configure("session_preload_libraries = ''");
	$node->restart;

	# The lab, unlike the rest, takes its few bytes of spare memory on first use.
	$node->sql('TABLE buffer_diag.map_stats') if $mode eq 'preload';
	my ($words, $remedy) = $SHORTAGES{$shortage}->($node);
	$node->reload_with("session_preload_libraries = 'buffer_diag'") if $mode eq 'session';

	my $survivor = $node->session;
	is(($survivor->query($DDL))[1], 0, "$name: logins and DDL work, without a warning");
	if ($mode eq 'preload')
	{
		$node->figures_flow_ok($name);
	}
	else
	{
		like($survivor->query_safe('SELECT hint FROM buffer_diag.status'),
			$words, "$name: status says why");
		like($node->error_of($READ), qr/^55000: .*$words/s, "$name: so do views");
		is($node->error_of('DROP EXTENSION buffer_diag; CREATE EXTENSION buffer_diag'),
			'no error', "$name: CREATE EXTENSION works");
	}

	if ($remedy)
	{
		$remedy->();
		$node->repeat_until('a sampler',
			sub { $survivor->query_safe('SELECT sampler_pid FROM buffer_diag.status') });
		is(($survivor->query("$DDL; $READ"))[1], 0, "$name: once it is over, the session recovers");
	}
	$survivor->quit;
	return;
}

for my $mode (BufferDiag::Node->modes)
{
	my $node = BufferDiag::Faults->create(
		$mode,
		mode => $mode,
		conf => "dynamic_shared_memory_type = mmap\nmax_connections = 20");

	check_shortage($node, $mode, $_) for sort keys %SHORTAGES;
	$node->stops_unharmed_ok($mode);
}

done_testing();
