# Runs the installed buffer_diag_bench for the tests.
package BufferDiag::BenchCommand;

use strict;
use warnings;

use Exporter qw(import);
use File::Temp qw(tempdir);
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(bench start_bench leftovers write_file read_json);

my $WORK_DIR = tempdir(TMPDIR => 1, CLEANUP => 1);

# Returns the IPC::Run harness, and a hash that its output and errors go to.
sub start_bench
{
	my (@arguments) = @_;
	my %outcome = (output => q{}, errors => q{});

	local $ENV{TMPDIR} = $WORK_DIR;
	return (
		IPC::Run::start(
			[ 'buffer_diag_bench', @arguments ],
			'<', \undef, '>', \$outcome{output}, '2>', \$outcome{errors}),
		\%outcome);
}

# Returns {status, output, errors}.
sub bench
{
	my (@arguments) = @_;
	my ($run, $outcome) = start_bench(@arguments);

	$run->finish;
	return { %$outcome, status => $run->full_result(0) >> 8 };
}

# The files in the work folder, and the processes whose current folder is, or was, under it.
sub leftovers
{
	return [
		glob("$WORK_DIR/*"),
		grep { index(readlink($_) // q{}, $WORK_DIR) == 0 } glob '/proc/[0-9]*/cwd' ];
}

# Returns the path of a new file with that content.
sub write_file
{
	my ($name, $content) = @_;
	my $path = PostgreSQL::Test::Utils::tempdir() . "/$name";

	append_to_file($path, $content);
	return $path;
}

sub read_json
{
	my ($path) = @_;

	return decode_json(slurp_file($path));
}

1;
