# Reads the drops view in a form that tests can compare whole.
package BufferDiag::Drops;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(summaries summaries_of event_of $RESET $UNBALANCED);

# Also loads the library into the session.
our $RESET = "SELECT FROM buffer_diag.reset() \\gset\n";

# Counts the events whose parts are known, but negative or not the total.
our $UNBALANCED = q{
	SELECT count(*) FROM buffer_diag.drops
	WHERE abs(scan_time + file_time + checkpoint_time - total_time) > 1e-5
		OR least(scan_time, file_time, checkpoint_time, wal_time) < 0
		OR num_nulls(scan_time, file_time, checkpoint_time) NOT IN (0, 3)};

# One line for each exact event: "operation method files names".  The names are sorted, and lose
# the schemas public and pg_temp_N.  What is NULL is a dash.
sub summaries
{
	my ($node, $condition) = @_;

	return [
		split /\n/,
		$node->sql(
			q{SELECT concat_ws(' ', coalesce(operation, '-'), coalesce(method, '-'),
				coalesce(files::text, '-'),
				(SELECT coalesce(string_agg(short, ',' ORDER BY short), '-')
				 FROM unnest(relations) AS name,
					regexp_replace(name, '^(public|pg_temp_\d+)\.', '') AS short))
			  FROM buffer_diag.drops WHERE accuracy = 'exact' AND } . ($condition // 'true')) ];
}

# The same, for just what these statements do in a session of their own.  Errors do not stop it.
sub summaries_of
{
	my ($node, $sql) = @_;
	my (undef, undef, $stderr) = $node->psql('postgres', $RESET . $sql, on_error_stop => 0);

	die "unexpected: $stderr" if $stderr =~ /(?:ERROR|FATAL|WARNING):  (?!division by zero)/;
	return summaries($node);
}

# The one event that these statements cause.
sub event_of
{
	my ($node, $sql) = @_;

	$node->sql($RESET . $sql);
	return $node->row('SELECT * FROM buffer_diag.drops');
}

1;
