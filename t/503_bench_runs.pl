# buffer_diag_bench on real servers: its figures against known truths.
use strict;
use warnings;

use BufferDiag::BenchCommand qw(bench leftovers read_json write_file);
use File::Spec;
use List::Util qw(all first uniq);
use PostgreSQL::Test::Utils;
use Test::More;

my @QUICK = qw(--scale 1 --confidence 80 --rounds 4 --warmup 0 --set fsync=off --seed 1);
my $dir = PostgreSQL::Test::Utils::tempdir();

sub compare
{
	my (@arguments) = @_;
	my $outcome = bench(@QUICK, '--json', "$dir/r.json", '--csv', "$dir/r.csv", @arguments);

	is($outcome->{status}, 0, 'the comparison succeeds') or BAIL_OUT($outcome->{errors});
	is_deeply(leftovers(), [], 'and leaves nothing behind');
	return (read_json("$dir/r.json"), $outcome);
}

# A pool of 24 MB holds the 15 MB of data, and one of 2 MB does not.
{
	local $ENV{PGOPTIONS} = '-c meant_for_another_server=on';
	my ($result, $outcome) =
	  compare(qw(--rounds 6 --clients 2 --duration 1000tx --config large --set shared_buffers=24MB),
		qw(--config small --set shared_buffers=2MB --diag sampled));
	my ($large, $small) = @{ $result->{cells}[0]{results} };

	is_deeply([ map { $_->{transactions} } @{ $small->{runs} } ], [ (2000) x 6 ], 'six whole runs');
	is(scalar(uniq map { $_->{position} } @{ $small->{runs} }), 2, 'the order changes');
	ok((all { $_->{reads} < 100 } @{ $large->{runs} }), 'every run is prewarmed');
	ok($small->{medians}{reads_per_tx} > 0.9 && $small->{medians}{reads_per_tx} < 2.1,
		'the small pool reads one or two pages a lookup');
	is($small->{ratios}{reads_per_tx}{verdict}, 'more', 'which is called more');
	is($large->{medians}{ticks_per_tx}, 0, "the large pool's hand stands still");
	cmp_ok($small->{medians}{ticks_per_tx}, '>', 0.5, "the small pool's moves");
	cmp_ok($small->{medians}{freelist_hit_ratio}, '<', 0.05, 'and its freelist is empty');
	is_deeply(
		[   map { [ $_->{diag}, $_->{effective_settings}{shared_buffers} ] }
			  @{ $result->{configurations} } ],
		[ [qw(preload 24MB)], [qw(sampled 2MB)] ],
		'settings are recorded');

	my ($version) = (run_command([qw(postgres --version)]))[0] =~ /\) (\S+)/;
	like($result->{configurations}[0]{version}, qr/^PostgreSQL \Q$version\E/, 'so is the version');
	is($result->{machine}{cpus}, (run_command(['nproc']))[0], 'and the hardware');
	like(
		$outcome->{errors},
		qr/^\[ +0%.*\] select, scale 1, 2 clients: round 1 of 6$/m,
		'progress is shown');
	is(bench('--show', "$dir/r.json")->{output}, $outcome->{output},
		'--show prints the same table');

	my ($header, undef, $row) = map { [ split /,/, $_, -1 ] } split /\n/, slurp_file("$dir/r.csv");
	my %csv = map { $header->[$_] => $row->[$_] } 0 .. $#$header;
	is_deeply(
		[ @csv{qw(format_version configuration tps tps_low)} ],
		[ 1, 'small', $small->{medians}{tps}, $small->{ratios}{tps}{low} ],
		'the CSV agrees');
}

# Another build, and a script that fails unless it finds the data as --setup left it.  It burns
# CPU until its backend has used as many milliseconds as a setting says.
{
	my $bindir = first { -x "$_/postgres" } File::Spec->path;
	my $other = PostgreSQL::Test::Utils::tempdir();
	my $script =
	  write_file("it's, \"ours\".sql", "INSERT INTO once VALUES (:scale); SELECT burn();\n");
	my $setup = write_file('setup.sql', <<'END');
CREATE TABLE once (scale int PRIMARY KEY CHECK (scale = :scale));
CREATE FUNCTION burn() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
	WHILE split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::bigint
		< current_setting('test.burn')::int * 1e6 LOOP END LOOP;
END $$;
END

	symlink "$bindir/$_", "$other/$_" for qw(postgres initdb);
	my ($result) = compare(
		'--script',
		$script,
		'--setup',
		$setup,
		qw(--clients 1 --duration 1tx --protocol simple --diag off --set shared_buffers=2MB),
		qw(--config light --set test.burn=0 --config heavy --set test.burn=150 --bindir),
		$other);
	my $heavy = $result->{cells}[0]{results}[1];
	my $cpu_ms = $heavy->{medians}{cpu_us_per_tx} / 1000;

	ok($cpu_ms > 130 && $cpu_ms < 200, "150 ms of CPU are measured as $cpu_ms");
	is($heavy->{ratios}{cpu_us_per_tx}{verdict}, 'more', 'and called more');
	cmp_ok($heavy->{medians}{tps}, '<', 1000 / 130, 'tps follows');
	is($heavy->{medians}{freelist_hit_ratio}, undef, 'what was not observed is null');
	is( $result->{configurations}[1]{bindir} =~ s{.*/}{}r,
		$other =~ s{.*/}{}r,
		'the build is recorded');
	is($result->{scripts}{$script}, slurp_file($script), 'so is the script');
	like(
		slurp_file("$dir/r.csv"),
		qr/^1,"[^"]*it's, ""ours"".sql",1,1,heavy,/m,
		'its name is quoted');
}

# Together, on TPC-B.
{
	my ($result) = compare(qw(--together --workload tpcb --clients 1 --duration 1s),
		qw(--config small --set shared_buffers=1MB --config large --set shared_buffers=24MB));
	my ($small, $large) = @{ $result->{cells}[0]{results} };

	is($result->{method}{order}, 'together', 'the order is recorded');
	is($large->{ratios}{reads_per_tx}{verdict}, 'fewer', 'each server keeps its own figures');
}

done_testing();
