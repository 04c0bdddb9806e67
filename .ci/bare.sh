# shellcheck shell=bash
# Sourced by the steps that follow the README, as on a machine that has nothing but what it names.

# Sets $bare to a command that runs another with a PATH that has only Debian's essential programs
# and the README's, whatever else is installed.
make_bare() {
  need_toolchain
  make_scratch
  chmod 755 "$scratch"
  mkdir "$scratch/bin"
  # shellcheck disable=SC2016 # dpkg expands it.
  dpkg-query -W -f '${Essential} ${Package}\n' | sed -n 's/^yes //p' |
    xargs dpkg-query -L mount | grep -E '^(/usr)?/bin/.' | xargs ln -sf -t "$scratch/bin"
  ln -s -t "$scratch/bin" /usr/bin/{ar,as,awk,c++,cc,g++,gcc,git,ld,make,python3} \
    "$(command -v node)" "$(command -v npm)" "$(command -v npx)"
  # shellcheck disable=SC2034 # The step uses it.
  bare=(env "PATH=$scratch/bin" PROCGUARD_TESTS=)
}
