# For bench/overhead: from a saved result, the CPU time that is added outside the sampler.
use strict;
use warnings;

use BufferDiag::Bench::Result;
use BufferDiag::Bench::Statistics qw(paired_ratio);

sub cpu_without_sampler
{
	my ($entry) = @_;

	return [ map { ($_->{cpu_seconds} - ($_->{sampler_cpu_seconds} // 0)) / $_->{transactions} }
		  @{ $entry->{runs} } ];
}

my $result = BufferDiag::Bench::Result::load(shift);

print "\nCPU time per transaction, without the sampler's\n";
for my $cell (@{ $result->{cells} })
{
	my ($baseline, @entries) = @{ $cell->{results} };

	for my $entry (@entries)
	{
		my $ratio = paired_ratio(
			cpu_without_sampler($entry),
			cpu_without_sampler($baseline),
			$result->{method}{confidence});

		printf "  clients: %-3d %-8s %+.2f%% (%+.2f to %+.2f)\n", $cell->{clients},
		  $entry->{configuration}, map { 100 * ($_ - 1) } @$ratio{qw(ratio low high)};
	}
}
