#!/usr/bin/env bash
# tabular.sh PROGRAM: trains on the Palmer penguins, and then serves single rows from a second process.
set -euo pipefail
cd "$(dirname "$0")/../.build"

# The package is only unpacked, since installing it would bring all of R.
table=penguins/usr/lib/R/site-library/palmerpenguins/extdata/penguins_raw.csv
if [[ ! -f $table ]]; then
  apt-get download -qq r-cran-palmerpenguins 2>/dev/null || { apt-get update -qq && apt-get download -qq r-cran-palmerpenguins; }
  dpkg-deb --extract r-cran-palmerpenguins_*.deb penguins
fi

"$1" train "$table" penguins.ckpt
"$1" serve penguins.ckpt <<'END'
Species,Island,Date Egg,Culmen Length (mm),Culmen Depth (mm),Flipper Length (mm),Body Mass (g),Sex
Adelie Penguin (Pygoscelis adeliae),Torgersen,11/9/2009,36.5,17.1,186,3200,
Gentoo penguin (Pygoscelis papua),Biscoe,11/18/2009,49.5,15.8,222,5500,
Emperor penguin (Aptenodytes forsteri),Atlantis,12/1/2009,46.0,14.4,213,4700,
END
