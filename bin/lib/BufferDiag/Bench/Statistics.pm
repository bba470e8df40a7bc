# The statistics of paired rounds.
#
# A round runs every configuration once, in random order, and gives one ratio to the baseline.
# Pairing cancels drift.  If two configurations are the same, the random order makes a log ratio
# as likely to be x as -x, whatever the noise looks like.  That symmetry is all that Wilcoxon's
# signed-rank test assumes, so its interval holds for skewed noise and for few rounds.
package BufferDiag::Bench::Statistics;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(any max min);
use POSIX qw(ceil erfc);

our @EXPORT_OK = qw(median paired_ratio outliers fewest_rounds);

# Counting the exact distribution takes cubic time.  Above this it is close enough to normal.
my $MOST_EXACT_ROUNDS = 100;

# An outlier is this many robust standard deviations from the median, and this far in proportion.
my $OUTLIER_DEVIATIONS = 3.5;
my $OUTLIER_DISTANCE = log 1.05;
my $DEVIATIONS_PER_MAD = 1.4826;

# The median of the values that are defined, or undef.
sub median
{
	my (@values) = @_;
	my @sorted = sort { $a <=> $b } grep { defined } @values;

	return @sorted ? ($sorted[ $#sorted / 2 ] + $sorted[ @sorted / 2 ]) / 2 : undef;
}

# With fewer rounds, even a clean sweep could be chance.  Confidence is between 0 and 1.
sub fewest_rounds
{
	my ($confidence) = @_;

	return ceil(log(2 / (1 - $confidence)) / log 2);
}

# Returns a function that gives P(signed-rank sum <= its argument) when nothing differs.
sub _rank_sum_distribution
{
	my ($rounds) = @_;
	my $mean = $rounds * ($rounds + 1) / 4;

	if ($rounds > $MOST_EXACT_ROUNDS)
	{
		my $deviation = sqrt($mean * (2 * $rounds + 1) / 6);
		return sub { erfc(($mean - shift() - 0.5) / $deviation / sqrt 2) / 2 };
	}

	my @ways = (1, (0) x $mean);
	for my $rank (1 .. $rounds)
	{
		$ways[$_] += $ways[ $_ - $rank ] for reverse $rank .. $#ways;
	}
	$ways[$_] += $ways[ $_ - 1 ] for 1 .. $#ways;
	return sub { $ways[ min(shift, $#ways) ] / 2**$rounds };
}

# How many of the sorted pairwise means lie outside the interval at each end.
sub _means_outside
{
	my ($rounds, $confidence) = @_;
	my $probability = _rank_sum_distribution($rounds);
	my $outside = 0;

	$outside++ while $probability->($outside + 1) <= (1 - $confidence) / 2;
	return $outside;
}

# The Hodges-Lehmann estimate of values / baseline, and its interval: {ratio, low, high}.
# Returns undef if a value is unknown or zero, or if the rounds are too few.
sub paired_ratio
{
	my ($values, $baseline, $confidence) = @_;
	my $ratio;

	if (@$values >= fewest_rounds($confidence) && !any { !$_ } @$values, @$baseline)
	{
		my @logs = map { log($values->[$_] / $baseline->[$_]) } 0 .. $#$values;
		my $outside = _means_outside(scalar @logs, $confidence);
		my @means;

		for my $first (0 .. $#logs)
		{
			push @means, map { ($logs[$first] + $_) / 2 } @logs[ $first .. $#logs ];
		}
		@means = sort { $a <=> $b } @means;
		$ratio = {
			ratio => exp median(@means),
			low => exp $means[$outside],
			high => exp $means[ -1 - $outside ] };
	}
	return $ratio;
}

# The positions of the outliers among positive values.
sub outliers
{
	my (@values) = @_;
	my $middle = log median(@values);
	my @distances = map { abs(log($_) - $middle) } @values;
	my $limit =
	  max($OUTLIER_DISTANCE, $OUTLIER_DEVIATIONS * $DEVIATIONS_PER_MAD * median(@distances));

	return grep { $distances[$_] > $limit } 0 .. $#values;
}

1;
