# A server build and its data directories: an empty one, one loaded at the current scale, and the
# working copies that runs use, one for each slot in which a server may run.  Configurations of one
# build share them, so that none is favoured by where its files happen to lie.
package BufferDiag::Bench::Build;

use strict;
use warnings;

use File::Path qw(remove_tree);

use BufferDiag::Bench::Error qw(refuse);
use BufferDiag::Bench::Files qw(replace_file);
use BufferDiag::Bench::Server;

my $FIRST_PORT = 5432;

# Loading writes no WAL and waits for no disk.
my %LOADING = (fsync => 'off', wal_level => 'minimal', max_wal_senders => 0);

# Arguments: workspace, bindir, client_bindir, and a number that no other build has.
sub new
{
	my ($class, %arguments) = @_;
	my $self = bless {%arguments}, $class;

	$self->_initdb('empty', qw(-U postgres -A trust -E UTF8 --no-locale --no-sync));

	my $server = $self->_start('empty');
	my $available = $server->row(
		q{SELECT bool_or(name = 'pg_prewarm') AS prewarm, bool_or(name = 'buffer_diag') AS diag
		  FROM pg_available_extensions});
	refuse("the server in \"$self->{bindir}\" lacks the extension pg_prewarm",
		"Install that server's contrib modules.")
	  if !$available->{prewarm};
	$server->psql('-c', 'CREATE EXTENSION pg_prewarm');
	$server->stop;
	$self->{has_diag} = $available->{diag};
	return $self;
}

sub _dir
{
	my ($self, $which) = @_;

	return $self->{workspace}->path("build$self->{number}-$which");
}

sub _initdb
{
	my ($self, $which, @options) = @_;

	$self->{workspace}->run("$self->{bindir}/initdb", '-D', $self->_dir($which), @options);
	return;
}

sub _start
{
	my ($self, $which, $config, $slot) = @_;

	return BufferDiag::Bench::Server->start(
		%$self{qw(workspace client_bindir)},
		data_dir => $self->_dir($which),
		port => $FIRST_PORT + ($slot // 0),
		config => $config // {
			name => $self->{bindir},
			bindir => $self->{bindir},
			diag => 'off',
			settings => \%LOADING });
}

sub _copy
{
	my ($self, $from, $to) = @_;

	remove_tree($self->_dir($to));
	$self->{workspace}->run('cp', '-Rp', $self->_dir($from), $self->_dir($to));
	return;
}

sub has_diag
{
	my ($self) = @_;

	return $self->{has_diag};
}

sub create_diag
{
	my ($self) = @_;
	my $server = $self->_start('empty');

	$server->psql('-c', 'CREATE EXTENSION IF NOT EXISTS buffer_diag');
	$server->stop;
	return;
}

# Starts a configuration without data, and returns what its server says about itself.
sub describe
{
	my ($self, $config) = @_;
	my $server = $self->_start('empty', $config);
	my $diag = $config->{diag} ne 'off';

	# Reading status loads the library, which defines its settings.
	my $description = $server->row(
		$diag ? 'SELECT FROM buffer_diag.status' : (),
		q{SELECT version(),
				 (SELECT setting FROM pg_config WHERE name = 'CONFIGURE') AS configure,
				 (SELECT setting FROM pg_config WHERE name = 'CFLAGS') AS cflags,
				 (SELECT extversion FROM pg_extension WHERE extname = 'buffer_diag') AS diag_version,
				 (SELECT json_object_agg(lower(name), current_setting(name)) FROM pg_settings
				  WHERE source NOT IN ('default', 'override', 'client')
					AND name <> 'unix_socket_directories') AS effective_settings});
	$server->stop;
	$description->{diag_version} = undef if !$diag;
	return $description;
}

sub load
{
	my ($self, $scale, $setup) = @_;

	$self->discard_copy($_) for keys %{ $self->{copies} };
	$self->_copy('empty', 'loaded');

	my $server = $self->_start('loaded');
	$server->start_client('pgbench', '--initialize', '--quiet', "--scale=$scale")->();
	if (defined $setup)
	{
		my $file = $self->{workspace}->path('setup.sql');

		replace_file($file, $setup);
		$server->psql('-v', "scale=$scale", '-f', $file);
	}

	# Leaves no hint bit for a run to set, and no work for autovacuum.
	$server->psql('-c', 'VACUUM (FREEZE, ANALYZE)');
	$server->stop;
	return;
}

# Starts a configuration on data that no earlier run has changed.
sub start
{
	my ($self, $config, $slot) = @_;
	my $copy = $self->{copies}{$slot} //= {};

	$self->_copy('loaded', "slot$slot") if !$copy->{made}++;

	# Otherwise the kernel writes the copy out during the run, ahead of the server's own flushes.
	$self->_initdb("slot$slot", '--sync-only')
	  if ($config->{effective_settings}{fsync} // 'on') eq 'on' && !$copy->{synced}++;
	return $self->_start("slot$slot", $config, $slot);
}

sub discard_copy
{
	my ($self, $slot) = @_;

	remove_tree($self->_dir("slot$slot"));
	delete $self->{copies}{$slot};
	return;
}

1;
