#!/usr/bin/env bash
# What stays, on the real programs. Arguments go to Node, such as --test-name-pattern=ssh.
source "$(dirname "$0")/../common.sh"

need_build
need_debian adb chromium dirmngr emacs-nox exo-utils firefox-esr gedit gnome-text-editor gpg-agent \
  iproute2 kate kde-cli-tools libglib2.0-bin mesa-vulkan-drivers openssh-server postgresql procps \
  redis-server sccache screen sensible-utils sway tini tmux vim-gtk3 watchman wl-clipboard xclip \
  xdg-utils xdotool xsel xvfb
need_conda recent

RECENT_PROGRAMS=$PROCGUARD_CACHE/recent/bin unshare --pid --net --fork --mount-proc --kill-child \
  sh -ec 'ip link set lo up; mount -t tmpfs none /run; exec tini -- node "$@"' sh \
  --test-reporter=spec "$@" test/stays/real/check.mjs
