// The programs that belong to the user's login. Others' work goes through them, so they are spared.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace procguard::policy {

// What must hold of a process, besides its name.
enum Condition : uint8_t {
  kAlways = 0,
  kDaemon = 1,
  // It listens on a Unix socket. Whoever carries its connection is spared with it.
  kMaster = 2,
  // It shows none of kAutomation or kAutomationVariables.
  kByHand = 4,
  // Of the arguments that are no options, only the first counts.
  kSubcommand = 8,
};

// A launcher hands something to the user, so all that it starts is the user's.
enum class Role : uint8_t { Other, Launcher };

// In each list, `|` divides alternatives.
struct SharedProgram {
  // In lower case. `.exe` may follow, and after a `*` anything may.
  std::string_view names;
  unsigned conditions = kAlways;
  // If there are any, all the words of one alternative must be among its arguments.
  std::string_view arguments;
  Role role = Role::Other;
};

// clang-format off
inline constexpr std::array<SharedProgram, 14> kSharedPrograms{{
    {"git", kDaemon, "gc|maintenance"},
    // These two never leave the session.
    {"git", kSubcommand, "credential-cache--daemon|fsmonitor--daemon --detach"},
    {"ssh-agent|gpg-agent|dirmngr|keyboxd", kDaemon},
    {"ssh", kDaemon | kMaster},
    {"tmux|tmux: server|screen|zellij", kDaemon},
    {"emacs*", kDaemon, "--daemon|--bg-daemon"},
    {"adb", kDaemon, "fork-server"},
    {"sccache|watchman", kDaemon},
    {"xclip|xsel|wl-copy", kAlways, {}, Role::Launcher},
    {"xdg-open|xdg-email|gio|gvfs-open|gnome-open|kde-open|kde-open5|exo-open|sensible-browser|"
     "x-www-browser|wslview|open|explorer.exe|rundll32.exe", kByHand, {}, Role::Launcher},
    {"chrome|google-chrome*|google chrome|chromium|chromium-browser|msedge|microsoft edge|brave|"
     "brave browser|opera|vivaldi-bin", kByHand},
    {"firefox|firefox-bin|firefox-esr|librewolf", kByHand},
    {"gvim|gedit|gnome-text-editor|kate|sublime_text|zed-editor|notepad.exe|notepad++.exe", kByHand},
    // Anybody's program might have one of these names. The editor's own launcher detaches it.
    {"code|code-insiders|codium|cursor|windsurf", kDaemon | kByHand},
}};

// The last two mark a browser's helper, which stays or ends with that browser.
inline constexpr std::string_view kAutomation =
    "--headless|--screenshot|--enable-automation|--marionette|--extensionTestsPath|"
    "--remote-debugging-port|--remote-debugging-pipe|--juggler-pipe|--start-debugger-server|"
    "--user-data-dir|--profile|--type|--contentproc";
// An editor's extensions run their language servers with the editor's own executable.
inline constexpr std::string_view kAutomationVariables = "ELECTRON_RUN_AS_NODE=1|MOZ_HEADLESS=1";
// clang-format on

}  // namespace procguard::policy
