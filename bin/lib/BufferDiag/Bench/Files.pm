# Whole files, read and written as bytes.
package BufferDiag::Bench::Files;

use strict;
use warnings;

use Exporter qw(import);

use BufferDiag::Bench::Error qw(fail);

our @EXPORT_OK = qw(read_file replace_file);

# Returns undef, with $! set, if the file cannot be read.
sub read_file
{
	my ($path) = @_;
	my $content;

	if (open my $file, '<:raw', $path)
	{
		local $/ = undef;
		$content = <$file>;
		close $file if defined $content;
	}
	return $content;
}

# A reader sees the old content or the new, never a part.
sub replace_file
{
	my ($path, $content) = @_;
	my $draft = "$path.$$.tmp";

	open my $file, '>:raw', $draft or fail("could not write \"$path\": $!");
	return if (print {$file} $content) && close($file) && rename $draft, $path;

	my $reason = "$!";
	unlink $draft;
	return fail("could not write \"$path\": $reason");
}

1;
