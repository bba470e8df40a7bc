# However buffer_diag_bench ends, it keeps its finished cells and leaves nothing behind.
use strict;
use warnings;

use BufferDiag::BenchCommand qw(bench leftovers read_json start_bench write_file);
use BufferDiag::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $dir = PostgreSQL::Test::Utils::tempdir();
my @FIRST_CELL = (
	qw(--scale 1 --clients 1 --confidence 80 --rounds 4 --duration 1tx --warmup 1tx --diag off),
	qw(--set fsync=off --set shared_buffers=1MB --config a --config b));
my $endless = write_file('endless.sql', "\\shell touch $dir/reached\nSELECT pg_sleep(1000);\n");

# Sends the signal when pgbench is in the endless script.
sub interrupt
{
	my ($signal, @arguments) = @_;
	my ($run, $outcome) = start_bench(@FIRST_CELL, '--script', $endless, @arguments);

	BufferDiag::Node->repeat_until('the endless script', sub { unlink "$dir/reached" });
	cmp_ok(scalar @{ leftovers() }, '>', 3, "$signal: a server is running");
	$run->signal($signal);
	$run->finish;
	return { %$outcome, status => $run->full_result(0) >> 8 };
}

my $outcome = interrupt('INT', qw(--workload select --json), "$dir/r.json", '--csv', "$dir/r.csv");
is($outcome->{status}, 130, 'INT: the exit status');
is_deeply(leftovers(), [], 'INT: no server, client or file is left');
like(
	$outcome->{output},
	qr/^select, scale 1, 1 client\n.*^Incomplete: 1 of 2 cells/ms,
	'INT: the finished cell is printed');
like($outcome->{errors}, qr/^\[ 50%, 0:\d\d:\d\d left\]/m, 'INT: progress had the time left');
is_deeply([ map { $_->{workload} } @{ read_json("$dir/r.json")->{cells} } ],
	['select'], 'INT: and saved');
is(slurp_file("$dir/r.csv") =~ tr/\n//, 3, 'INT: in both forms');

my $saved = slurp_file("$dir/r.json");
interrupt('KILL', '--json', "$dir/r.json");
BufferDiag::Node->repeat_until('the janitor', sub { !@{ leftovers() } });
pass('KILL: no server, client or file is left');
is(slurp_file("$dir/r.json"), $saved, 'KILL: an older result is not replaced by an empty one');

$outcome = bench(@FIRST_CELL, '--script', write_file('bad.sql', 'SELECT * FROM missing;'));
is($outcome->{status}, 1, 'a failing script: the exit status');
like(
	$outcome->{errors},
	qr/pgbench failed:.*relation "missing" does not exist/s,
	"a failing script: the server's error");
is_deeply(leftovers(), [], 'a failing script: nothing is left');

done_testing();
