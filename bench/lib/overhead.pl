# For bench/overhead: from a saved result, the cost in the backends and in the sampler.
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

sub percentages
{
	my ($ratio, $added) = @_;

	return sprintf '%+.2f%% (%+.2f to %+.2f)',
	  map { 100 * ($_ - 1 + $added) } @$ratio{qw(ratio low high)};
}

my $result = BufferDiag::Bench::Result::load(shift);
my $LINE = "%7s  %-8s %-28s %-15s %s\n";

printf "\n$LINE", 'clients', q{}, 'CPU/tx without the sampler', 'sampler, of CPU', 'both';
for my $cell (@{ $result->{cells} })
{
	my ($baseline, @entries) = @{ $cell->{results} };

	for my $entry (@entries)
	{
		my $ratio = paired_ratio(
			cpu_without_sampler($entry),
			cpu_without_sampler($baseline),
			$result->{method}{confidence});
		my $sampler = $entry->{medians}{sampler_cpu_share};

		printf $LINE, $cell->{clients}, $entry->{configuration}, percentages($ratio, 0),
		  sprintf('%.2f%%', 100 * $sampler), percentages($ratio, $sampler);
	}
}
