#!/usr/bin/env bash
# Written by Wheelspin from steps that agents kept repeating. Run it from the project's folder.
# It publishes, or acts on another system: `git push`.
# With --dry-run it prints the commands, and runs none.
set -eo pipefail

usage="Usage: release-36a3.sh [--dry-run] VERSION"
dry_run=false
given=()
for item in "$@"; do
  case "$item" in
    --dry-run) dry_run=true ;;
    -h | --help) echo "$usage"; exit 0 ;;
    *) given+=("$item") ;;
  esac
done
if [[ ${#given[@]} -ne 1 || ${given[0]} != [!-]* ]]; then
  echo "$usage" >&2
  exit 2
fi
version=${given[0]}

if "$dry_run"; then
  printf '%s\n' "bundle exec rspec spec/cart_spec.rb"
  printf '%s\n' "make dist VERSION=${version}"
  printf '%s\n' "git tag v${version}"
  printf '%s\n' "git push origin v${version}"
  exit 0
fi

trap 'echo "Stopped at: $BASH_COMMAND" >&2' ERR
bundle exec rspec spec/cart_spec.rb
make dist VERSION="${version}"
git tag "v${version}"
git push origin "v${version}"
# wheelspin 36a32a744785:18de1e:0
