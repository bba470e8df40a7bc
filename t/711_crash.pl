# After kill -9 of the sampler or of a waiter, the server recovers and figures flow again.
use strict;
use warnings;

use BufferDiag::Faults;
use Test::More;
use Time::HiRes qw(time);

my $SAMPLERS = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'buffer_diag sampler'";

sub crash
{
	my ($node, $pid, $name) = @_;
	my $killed_at = time;
	my $offset = -s $node->logfile;

	kill 'KILL', $pid or die "cannot kill $pid: $!";
	$node->wait_for_log(qr/reinitializing.*ready to accept connections/s, $offset);

	# No view has been read yet, so the server itself restarted it.
	$node->wait_until("SELECT count(*) = 1 FROM ($SAMPLERS) AS s");
	is($node->sql("SELECT stats_reset > to_timestamp($killed_at) FROM buffer_diag.status"),
		't', "$name: the figures start afresh");
	$node->figures_flow_ok($name);
	return;
}

for my $mode (BufferDiag::Node->modes)
{
	my $node = BufferDiag::Faults->create($mode, mode => $mode, conf => 'restart_after_crash = on');

	my $load = $node->start_load([qw(traffic ddl)], 2, qw(-R 50));
	crash($node, $node->sampler_pid, "$mode, sampler killed");
	$load->(failure => 1);

	my ($blocking, $hold, $blocked) = $node->prepare_wait;
	my $waiter = $blocked->[0]->query_safe('SELECT pg_backend_pid()');
	$blocking->block($hold, $blocked);
	crash($node, $waiter, "$mode, waiter killed");
	$_->{run}->kill_kill for $blocked->[0], @$blocking{qw(holder watcher)};

	$node->stops_unharmed_ok($mode);
}

done_testing();
