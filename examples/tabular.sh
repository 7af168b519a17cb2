#!/usr/bin/env bash
# tabular.sh PROGRAM: trains on the Palmer penguins, and then serves single rows from a second process.
set -euo pipefail
cd "$(dirname "$0")/../.build"

# The package is only unpacked, since installing it would bring all of R.
table=penguins/usr/lib/R/site-library/palmerpenguins/extdata/penguins.csv
if [[ ! -f $table ]]; then
  apt-get download -qq r-cran-palmerpenguins 2>/dev/null || { apt-get update -qq && apt-get download -qq r-cran-palmerpenguins; }
  dpkg-deb --extract r-cran-palmerpenguins_*.deb penguins
fi

"$1" train "$table" penguins.ckpt
"$1" serve penguins.ckpt <<'END'
Torgersen female 38.5 17.6 186 3500
Biscoe male 49.5 15.8 222 5500
Dream male 50.5 19.2 199 3900
Atlantis unknown 46.0 14.4 213 4700
END
