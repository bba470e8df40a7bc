# DROP DATABASE, shutdowns and promotion never wait for the sampler, whatever it is doing.
use strict;
use warnings;

use BufferDiag::Faults;
use Test::More;

# Half of the sampler's longest sleep, so that sleeping through a signal fails the test.
local $ENV{PGCTLTIMEOUT} = 30;
local $ENV{PGOPTIONS} = '-c statement_timeout=30s';

my %INTERVALS = (busy => '1ms', stopped => '10ms', asleep => '60s');

sub put_sampler
{
	my ($node, $state) = @_;

	$node->reload_with("buffer_diag.sample_interval = $INTERVALS{$state}");
	$node->sql('SELECT buffer_diag.stop()');
	$node->sql('SELECT buffer_diag.start()') if $state ne 'stopped';
	return;
}

sub check_drop_database
{
	my ($primary, $standby, $name) = @_;

	$primary->sql('CREATE DATABASE doomed STRATEGY file_copy');
	is($primary->error_of('DROP DATABASE doomed'), 'no error', "$name: DROP DATABASE returns");

	# Replay waits for every process of the standby too.
	local $PostgreSQL::Test::Utils::timeout_default = 30;
	my $lsn = $primary->sql('SELECT pg_current_wal_lsn()');
	$standby->wait_until("SELECT pg_last_wal_replay_lsn() >= '$lsn'");
	return;
}

for my $mode (BufferDiag::Node->modes)
{
	my $primary = BufferDiag::Faults->create($mode, mode => $mode, conf => 'wal_keep_size = 128MB');
	my $standby = $primary->create_standby("${mode}_standby");

	for my $state (sort keys %INTERVALS)
	{
		my $name = "$mode, sampler $state";

		put_sampler($_, $state) for $primary, $standby;
		my $load = $state eq 'busy' && $primary->start_load(['traffic'], 2, qw(-R 200));
		check_drop_database($primary, $standby, $name);

		ok($primary->stop('fast', fail_ok => 1), "$name: fast shutdown");
		$load->(failure => 1) if $load;
		$standby->promote;
		is($standby->sql('SELECT pg_is_in_recovery()'), 'f', "$name: promotion");

		# The two change places.
		($primary, $standby) = ($standby, $primary);
		$standby->enable_streaming($primary);
		$standby->start;
		put_sampler($standby, $state);
		ok($standby->stop('immediate', fail_ok => 1), "$name: immediate shutdown");
		$standby->start;
	}

	for my $node ($standby, $primary)
	{
		$node->reload_with('buffer_diag.sample_interval = 10ms');
		$node->sql('SELECT buffer_diag.start()');
		$node->figures_flow_ok($node->name);
		$node->stops_unharmed_ok($node->name);
	}
}

done_testing();
