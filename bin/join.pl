# usage: perl join.pl SCRIPT MODULE...
#
# Prints the script with its modules inside, so that the installed command is one file that works
# wherever it is copied.
use strict;
use warnings;

use File::Basename qw(dirname);
use lib dirname(__FILE__) . '/lib';

use BufferDiag::Bench::Files qw(read_file);

my ($script, @modules) = @ARGV;
my ($interpreter, $body) = split /^/, read_file($script), 2;

print $interpreter, "# Joined by make from the files under bin/: edit those.\n";
print "BEGIN\n{\n\tmy %source;\n";
for my $path (@modules)
{
	my $name = $path =~ s{.*/lib/}{}r;

	print "\t\$source{'$name'} = <<'END_OF_MODULE';\n#line 1 $name\n", read_file($path),
	  "END_OF_MODULE\n";
}
print "\tunshift \@INC, sub { \$source{ \$_[1] } ? \\\$source{ \$_[1] } : () };\n}\n";
print $body =~ s/^# For a run from the checkout.*?\n\n//msr;
