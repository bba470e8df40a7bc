# report() in a real browser: its figures, hostile names, dark and light, and a phone's width.
use strict;
use warnings;

use BufferDiag::Blocking;
use BufferDiag::Browser;
use BufferDiag::Findings qw(scenario_node churn_until_advised);
use PostgreSQL::Test::Utils;
use Test::More;

my $NAME = q{<script>alert(1)</script><img src=//x onerror='x'>&amp;WWWWWWWW};
my $TABLE = qq{"$NAME"};
my $READ = qq{SELECT id AS "</code><b id=injected>" FROM $TABLE};

my $node = scenario_node('open-cursors', modes => ['preload'], statements => 1);
$node->sql("CREATE TABLE $TABLE AS SELECT 1 AS id");
churn_until_advised($node);
$node->sql('CREATE TABLE gone (); DROP TABLE gone;' x 3);

my $blocking = BufferDiag::Blocking->new($node);
my @readers = map { $node->session } 1 .. 4;
my @blocked = map { [ $_, $READ ] } @readers;
my $literal = $TABLE =~ s/'/''/gr;
my $partition = $node->sql("SELECT buffer_diag.partition_of('$literal', 0)");
my $since = $node->sql('SELECT now()');
$_->query_safe($READ) for @readers;
$blocking->while_held("hold_page('$literal', 0, 4, 1200)", @blocked);
$blocking->while_held("hold_partition($partition, 4, 300)", @blocked);
$_->quit for $blocking, @readers;
$node->wait_for_samples(2);

my $folder = PostgreSQL::Test::Utils::tempdir;
my $browser = BufferDiag::Browser->new;
my $pages = 0;

sub open_report
{
	my ($window) = @_;
	my $path = "$folder/" . ++$pages . '.html';

	local $ENV{PGUSER} = 'watcher';
	append_to_file($path, $node->sql("SELECT buffer_diag.report($window)"));
	$browser->open_file($path);
	return;
}

sub text_of { return $browser->evaluate("document.querySelector('$_[0]').textContent"); }
sub count_of { return $browser->evaluate("document.querySelectorAll('$_[0]').length"); }

sub check_names
{
	my ($name) = @_;

	like(text_of($_), qr/\Q$NAME/, "$name: the odd name is text in $_")
	  for '#findings', '#relations', '#pages', '#queries';
	is(count_of('script, img, #injected'), 0, "$name: and makes no element");
	is(scalar $browser->events('Network.requestWillBeSent'), 1, "$name: only the page is fetched");
	is_deeply([ $browser->events('Log.entryAdded') ], [], "$name: the browser has no complaint");
	return;
}

open_report("'$since'");
check_names('a window');
open_report(q{});
check_names('since the reset');

is($browser->evaluate("document.querySelector('section').id"), 'findings', 'findings come first');
is(text_of('.finding code'), 'hot_page', 'the worst of them on top');
is(count_of('.heat li'), 128, 'the heat map has 128 partitions');
is(text_of('.heat li[style="--v:1.00"]'), $partition, 'and the held one is the hottest');
cmp_ok($browser->evaluate("document.querySelector('#timeline path.content').getBBox().height"),
	'>', 50, 'the timeline shows the waits');
is( count_of('#advice circle'),
	$node->sql('SELECT count(reads_left) FROM buffer_diag.cache_advice'),
	'the advice curve has its points');
is(count_of('#usage .bars li'), 6, 'there are six usage counts');
like(text_of('#sweep'), qr/Ticks per victim\d/, 'the sweep has its figures');
like(text_of('#drops'), qr/drop 3 calls/, 'and the drops theirs');

# The brightness of the page, and the least contrast of any text, both as WCAG defines them.
my $LOOKS = <<'JS';
(() => {
	const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => v / 255)
		.map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
		.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0);
	const behind = e => getComputedStyle(e).backgroundColor.startsWith('rgba')
		? behind(e.parentElement) : light(getComputedStyle(e).backgroundColor);
	const contrasts = [...document.body.querySelectorAll('*')]
		.filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
		.map(e => (light(getComputedStyle(e).color) + 0.05) / (behind(e) + 0.05))
		.map(ratio => Math.max(ratio, 1 / ratio));
	return {page: behind(document.body), contrast: Math.min(...contrasts)};
})()
JS

for my $scheme (qw(light dark))
{
	$browser->use_screen(1280, $scheme);
	my $looks = $browser->evaluate($LOOKS);
	is($looks->{page} > 0.5 ? 'light' : 'dark', $scheme, "the page is $scheme when asked");
	cmp_ok($looks->{contrast}, '>=', 4.5, "$scheme: all text is readable");
}
for my $width (320, 390, 800)
{
	$browser->use_screen($width, 'light');
	is($browser->evaluate('document.documentElement.scrollWidth'),
		$width, "nothing sticks out at $width pixels");
}

$node->sql('SELECT buffer_diag.stop(), buffer_diag.reset()');
open_report(q{});
like(text_of('#findings'), qr/No warnings/, 'with no figures there is still a page');

done_testing();
