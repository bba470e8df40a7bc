# Headless Chromium, driven through a pipe with the DevTools protocol.  It cannot reach a network.
package BufferDiag::Browser;

use strict;
use warnings;

use Carp qw(croak);
use File::Temp qw(tempdir);
use IPC::Run;
use JSON::PP;

my $TIMEOUT = $ENV{PG_TEST_TIMEOUT_DEFAULT} // 120;

sub new
{
	my ($class) = @_;
	my $self = bless { to => q{}, from => q{}, log => q{}, id => 0, events => [] }, $class;
	my $home = tempdir(CLEANUP => 1);

	# The sandbox needs privileges that containers withhold, and only our own page is opened.
	local $ENV{HOME} = $home;
	$self->{run} = IPC::Run::start(
		[   qw(chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run),
			qw(--disable-background-networking --disable-component-update --disable-sync),
			qw(--hide-scrollbars --remote-debugging-pipe),
			'--host-resolver-rules=MAP * ~NOTFOUND',
			"--user-data-dir=$home/profile" ],
		'<',
		\undef,
		'>&',
		\$self->{log},
		'3<',
		\$self->{to},
		'4>',
		\$self->{from},
		IPC::Run::timeout($TIMEOUT));

	my $tab = $self->call('Target.createTarget', url => 'about:blank')->{targetId};
	$self->{session} =
	  $self->call('Target.attachToTarget', targetId => $tab, flatten => JSON::PP::true)
	  ->{sessionId};
	$self->call("$_.enable") for qw(Page Network Log);
	return $self;
}

sub _receive
{
	my ($self) = @_;

	$self->{run}->pump while index($self->{from}, "\0") < 0;
	my $message =
	  decode_json(substr($self->{from}, 0, index($self->{from}, "\0") + 1, q{}) =~ tr/\0//dr);
	push @{ $self->{events} }, $message if $message->{method};
	return $message;
}

sub call
{
	my ($self, $method, %parameters) = @_;
	my $id = ++$self->{id};
	my $answer = {};

	$self->{to} .= encode_json(
		{   id => $id,
			method => $method,
			params => \%parameters,
			$self->{session} ? (sessionId => $self->{session}) : () }) . "\0";
	$answer = $self->_receive while ($answer->{id} // 0) != $id;
	croak "$method: $answer->{error}{message}" if $answer->{error};
	return $answer->{result};
}

# The parameters of the events of one kind since the page was opened.
sub events
{
	my ($self, $method) = @_;

	return map { $_->{params} } grep { $_->{method} eq $method } @{ $self->{events} };
}

sub open_file
{
	my ($self, $path) = @_;

	$self->{events} = [];
	$self->call('Page.navigate', url => "file://$path");
	$self->_receive until $self->events('Page.loadEventFired');
	return;
}

# "scheme" is light or dark.  A narrow screen is a phone's.
sub use_screen
{
	my ($self, $width, $scheme) = @_;

	$self->call(
		'Emulation.setDeviceMetricsOverride',
		width => 0 + $width,
		height => 800,
		deviceScaleFactor => 1,
		mobile => $width < 600 ? JSON::PP::true : JSON::PP::false);
	$self->call('Emulation.setEmulatedMedia',
		features => [ { name => 'prefers-color-scheme', value => $scheme } ]);
	return;
}

sub evaluate
{
	my ($self, $script) = @_;
	my $answer =
	  $self->call('Runtime.evaluate', expression => $script, returnByValue => JSON::PP::true);

	croak "$script: $answer->{result}{description}" if $answer->{exceptionDetails};
	return $answer->{result}{value};
}

sub DESTROY
{
	my ($self) = @_;

	local $? = $?;
	$self->{run}->kill_kill if $self->{run};
	return;
}

1;
