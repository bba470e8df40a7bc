# Makes sessions wait for a lock that is held on purpose.
package BufferDiag::Blocking;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(while_held);

# The holder runs $hold, a call of hold_partition or hold_page.  Once it has the lock, each of the
# [session, statement] pairs runs.  Returns, when all have finished, how long the lock was held.
#
# A statement must have been run before in its session, or it would read catalog pages that may lie
# in the held partition.
sub while_held
{
	my ($holder, $hold, @blocked) = @_;

	$holder->{stdin} .= "SELECT $hold;\n";
	$holder->{run}->pump until $holder->{stderr} =~ /holding/;
	$holder->{stderr} = q{};

	# Each session is a pipe that is fed only when pumped.
	for my $pair (@blocked)
	{
		my ($session, $statement) = @$pair;

		$session->query_until(qr/sent/, "\\echo sent\n$statement;\n");
	}
	my $held = $holder->query_safe(q{});
	$_->[0]->query_safe(q{}) for @blocked;
	return $held;
}

1;
