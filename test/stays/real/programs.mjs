// Real programs, as shell lines. `start` leaves a process called `name`, which `works` then uses.
// Without `works`, it only has to be alive.

const REPOSITORY = `git init -q; git config user.name test; git config user.email test@localhost
  for pack in 1 2; do git commit -q --allow-empty -m $pack; git repack -q; done
  git config gc.autoPackLimit 1; git config maintenance.strategy gc; git config maintenance.gc.enabled true
  mkdir .git/slow; cat > .git/slow/git <<'END'
#!/bin/sh
[ "$1" = repack ] && until [ -e gate ]; do sleep 0.05; done
exec git "$@"
END
  sed -i "s|exec git|exec $(command -v git)|" .git/slow/git; chmod +x .git/slow/git`;
const maintenance = {
  name: 'git',
  prepare: REPOSITORY,
  start: 'GIT_EXEC_PATH=$PWD/.git/slow git commit -q --allow-empty -m 3',
  works: `: > gate; [ "$(ls .git/objects/pack/*.pack | wc -l)" = 1 ] &&
    [ -z "$(find .git -name 'tmp_*' -o -name '.tmp*' -o -name gc.pid)" ]`,
};

const CACHE = 'git credential-cache --socket "$PWD/cache/socket"';
const ADDRESS = 'protocol=https\\nhost=example\\n';

const SSHD = `mkdir -p /run/sshd; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
  /usr/sbin/sshd -f /dev/null -h "$PWD/host" -o ListenAddress=127.0.0.1:2222 -o PidFile="$PWD/sshd.pid" \\
    -o AuthorizedKeysFile="$PWD/user.pub" -o StrictModes=no -o PermitRootLogin=yes
  printf '%s\\n' 'HostName 127.0.0.1' 'Port 2222' "IdentityFile $PWD/user" 'LogLevel ERROR' \\
    'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' > config`;
const ssh = (options) => ({
  name: 'ssh',
  prepare: SSHD,
  start: `ssh -F config -S "$PWD/master" ${options}`,
  // With no key and no way to connect, only the master can do this.
  works: '[ "$(ssh -F /dev/null -S "$PWD/master" -o ProxyCommand=false server echo hi)" = hi ]',
  tidy: 'kill "$(cat sshd.pid)"',
});
const PERSISTS = '-o ControlMaster=auto -o ControlPersist=yes';

const gnupg = (name, flag) => ({
  name,
  start: `gpgconf --launch ${name}`,
  works: `gpg-connect-agent --no-autostart ${flag} 'getinfo pid' /bye | grep -q ^D`,
});

const clipboard = (name, copy, paste) => ({
  name,
  start: `echo hi | ${copy} >/dev/null 2>&1`,
  works: `[ "$(${paste})" = hi ]`,
});

const window = (name, line) => ({
  name,
  start: `${line} >/dev/null 2>&1 & xdotool search --sync --onlyvisible --class . >/dev/null`,
});

// The viewer is in no table, so only its launcher can be why it stays.
const VIEWER = `mkdir -p .local/share/applications .config; echo text > page.txt
  cp /bin/sleep viewer; printf '#!/bin/sh\\n"%s/viewer" 600 >/dev/null 2>&1 &\\n' "$PWD" > view; chmod +x view
  printf '%s\\n' '[Desktop Entry]' Type=Application Name=View "Exec=$PWD/view %u" \\
    > .local/share/applications/view.desktop
  printf '%s\\n' '[Default Applications]' text/plain=view.desktop x-scheme-handler/mailto=view.desktop \\
    > .config/mimeapps.list`;
const launcher = (start) => ({
  name: 'viewer',
  prepare: VIEWER,
  start,
  env: { BROWSER: './view' },
});

const CHROMIUM = 'chromium --no-sandbox --no-first-run --disable-gpu';

/** With `recent`, the build of conda-forge comes first on PATH. */
export const SHARED = {
  "git's gc": maintenance,
  "git's maintenance": { ...maintenance, recent: true },
  "git's credential cache": {
    name: 'git',
    start: `printf '${ADDRESS}username=a\\npassword=b\\n' | ${CACHE} store`,
    works: `printf '${ADDRESS}' | ${CACHE} get | grep -q password=b`,
  },
  "git's file monitor": {
    name: 'git',
    recent: true,
    start: 'git init -q; git fsmonitor--daemon start',
    works: 'git fsmonitor--daemon status',
  },
  'ssh-agent': {
    name: 'ssh-agent',
    start: 'ssh-agent -a "$PWD/agent"',
    works: 'SSH_AUTH_SOCK=$PWD/agent ssh-add -D',
  },
  'gpg-agent': gnupg('gpg-agent', ''),
  dirmngr: gnupg('dirmngr', '--dirmngr'),
  keyboxd: { ...gnupg('keyboxd', '--keyboxd'), recent: true },
  'an ssh master that persists': ssh(`${PERSISTS} server true`),
  'an ssh master in the background': ssh('-fNM server'),
  'an ssh master behind a jump host': ssh(`${PERSISTS} -J jump server true`),
  tmux: {
    name: 'tmux: server',
    start: "tmux -f /dev/null -S socket new -d 'sleep 600'",
    works: 'tmux -S socket has-session',
  },
  screen: { name: 'screen', start: 'screen -dmS work sleep 600', works: 'screen -S work -X echo' },
  zellij: {
    name: 'zellij',
    recent: true,
    start: 'zellij attach --create-background work',
    works: 'zellij list-sessions | grep -v EXITED | grep -q work',
  },
  emacs: { name: 'emacs', start: 'emacs -Q --daemon', works: 'emacsclient -e t' },
  adb: { name: 'adb', start: 'adb start-server', works: 'ss -Hltn | grep -q :5037' },
  sccache: { name: 'sccache', start: 'sccache --start-server', works: 'sccache --stop-server' },
  watchman: {
    name: 'watchman',
    start:
      'watchman -U "$PWD/socket" -o "$PWD/log" --statefile="$PWD/state" --pidfile="$PWD/pid" get-pid',
    works: 'watchman -U "$PWD/socket" --no-spawn --no-local get-pid | grep -q pid',
  },
  xclip: clipboard('xclip', 'xclip -selection clipboard', 'xclip -o -selection clipboard'),
  xsel: clipboard('xsel', 'xsel -ib', 'xsel -ob'),
  'wl-copy': clipboard('wl-copy', 'wl-copy', 'wl-paste'),
  'xdg-open': launcher('xdg-open page.txt'),
  'xdg-email': launcher('xdg-email a@localhost'),
  gio: launcher('gio open page.txt'),
  'exo-open': launcher('exo-open page.txt'),
  'kde-open5': launcher('kde-open5 page.txt'),
  'kde-open': launcher('kde-open page.txt'),
  open: launcher('open page.txt'),
  'x-www-browser': {
    ...window('x-www-browser', './x-www-browser about:blank'),
    prepare: 'ln -s /usr/bin/firefox-esr x-www-browser',
  },
  'sensible-browser': launcher('sensible-browser page.txt'),
  chromium: window('chromium', `${CHROMIUM} about:blank`),
  'firefox-esr': window('firefox-esr', 'firefox-esr about:blank'),
  firefox: { ...window('firefox-bin', 'firefox about:blank'), recent: true },
  zed: {
    ...window('zed-editor', 'WAYLAND_DISPLAY= zed'),
    recent: true,
    env: { ZED_ALLOW_ROOT: 'true', ZED_ALLOW_EMULATED_GPU: '1' },
  },
  gvim: window('gvim', 'gvim'),
  gedit: window('gedit', 'gedit'),
  'gnome-text-editor': window('gnome-text-edit', 'gnome-text-editor'),
  kate: window('kate', 'kate'),
};

const POSTGRES = 'export PATH="$(echo /usr/lib/postgresql/*/bin):$PATH"';
const postgres = (flags) => ({
  name: 'postgres',
  asNobody: true,
  prepare: `${POSTGRES}; initdb -N -D data`,
  start: `${POSTGRES}; pg_ctl start -D data -o "-k $PWD -h ''" ${flags}`,
  works: `${POSTGRES}; psql -h "$PWD" -c 'select 1' postgres`,
});
const automated = (name, line) => ({
  name,
  start: `setsid ${line} >/dev/null 2>&1 </dev/null & until ss -Hltn | grep -q :9222; do sleep 0.1; done`,
});

/** `run` keeps them, and they end with the host. */
export const OTHER_DAEMONS = {
  'redis-server': {
    name: 'redis-server',
    start: 'redis-server --port 0 --unixsocket socket --daemonize yes',
    works: 'redis-cli -s socket ping',
  },
  'pg_ctl with a log': postgres('-l log'),
  'pg_ctl, whose server keeps the pipes': postgres(''),
  'an ssh tunnel': {
    ...ssh('-S none -fNL 2223:127.0.0.1:2222 server'),
    works: 'ss -Hltn | grep -q :2223',
  },
  'a headless chromium': automated(
    'chromium',
    `${CHROMIUM} --headless --remote-debugging-port=9222`,
  ),
  'a chromium under a driver': automated(
    'chromium',
    `${CHROMIUM} --user-data-dir=own --remote-debugging-port=9222`,
  ),
  'a headless firefox': automated(
    'firefox-esr',
    'firefox-esr --headless --remote-debugging-port 9222',
  ),
};
