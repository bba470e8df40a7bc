# Progress on standard error: one line that is rewritten on a terminal, and now and then a new one
# elsewhere.
package BufferDiag::Bench::Progress;

use strict;
use warnings;

use POSIX qw(ceil isatty);
use Time::HiRes qw(time);

my $SECONDS_BETWEEN_LINES = 10;

# Arguments: quiet, runs, and a guess at the seconds per run, which may be undef.
sub new
{
	my ($class, %arguments) = @_;

	return bless { %arguments, done => 0, spent => 0, printed_at => 0, terminal => isatty(2) },
	  $class;
}

sub _time_left
{
	my ($self) = @_;
	my $per_run = $self->{done} ? $self->{spent} / $self->{done} : $self->{guess};

	return 'time left unknown' if !$per_run;

	my $seconds = ceil($per_run * ($self->{runs} - $self->{done}));
	return sprintf '%d:%02d:%02d left', $seconds / 3600, $seconds / 60 % 60, $seconds % 60;
}

sub step
{
	my ($self, $what) = @_;
	my $line = sprintf '[%3d%%, %s] %s', 100 * $self->{done} / $self->{runs}, $self->_time_left,
	  $what;

	return if $self->{quiet};
	print STDERR $self->{terminal} ? "\r\e[K" . substr($line, 0, 79) : "$line\n";
	$self->{printed_at} = time;
	return;
}

# Calls the code, which makes one run, and returns its results.
sub run
{
	my ($self, $cell, $what, $code) = @_;
	my $start = time;

	$self->step("$cell: $what")
	  if $self->{terminal}
	  || $cell ne ($self->{cell} // q{})
	  || $start - $self->{printed_at} >= $SECONDS_BETWEEN_LINES;
	$self->{cell} = $cell;

	my @results = $code->();
	$self->{done}++;
	$self->{spent} += time - $start;
	return @results;
}

sub clear
{
	my ($self) = @_;

	print STDERR "\r\e[K" if $self->{terminal} && !$self->{quiet};
	return;
}

1;
