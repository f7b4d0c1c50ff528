# The dh add-on that a build dependency on dh-sequence-zbrs turns on.

use strict;
use warnings;

insert_after('dh_missing', 'dh_zbrs');

# dh has exported the build flags by now. The second variable is for a recipe
# that asks dpkg-buildflags again.
for my $name (qw(LDFLAGS DEB_LDFLAGS_APPEND)) {
    $ENV{$name} .= ' -Wl,--emit-relocs'
      if ($ENV{$name} // '') !~ /--emit-relocs/;
}

1;
