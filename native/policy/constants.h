// Every number that decides how a tree ends. life.h has the rules that they belong to.
#pragma once

#include <array>
#include <chrono>
#include <string_view>

namespace procguard::policy {

using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;
using Ms = std::chrono::milliseconds;

// Working, and saving: both for each second.
inline constexpr Ms kWorkingCpu{50};
inline constexpr uint64_t kSavingBytes = uint64_t{1} << 20;

// One that has used this much has got past the first steps after its fork.
inline constexpr Ms kSettledCpu{10};

// Rules 1 and 2.
inline constexpr Ms kQuiet{250};
inline constexpr Ms kFilterQuiet{2000};
inline constexpr Ms kLongestLinger{60000};
// A silence is never judged on fewer looks.
inline constexpr int kLooksPerSilence = 4;
// However short the limit, a leftover that has just started gets the chance to be seen idle.
inline constexpr int kFewestLingerLooks = 2 * kLooksPerSilence;

// Rules 5 to 7. The last call comes when half of the grace period, and at most this, is left.
inline constexpr Ms kLongestLastCall{2000};
// The last moment comes when this share of that is left.
inline constexpr int kLastMomentShare = 5;
inline constexpr Ms kShellHold{1000};
inline constexpr Ms kDefaultGrace{2000};
inline constexpr Ms kLongestGracePause{60000};
inline constexpr std::array<std::string_view, 13> kShells{"sh",   "ash",  "bash", "busybox", "csh",
                                                          "dash", "fish", "ksh",  "ksh93",   "mksh",
                                                          "tcsh", "yash", "zsh"};

// How long the killed have to disappear. The kernel needs longer for a larger tree.
inline constexpr Ms kPatience{2000};
// Termination there waits for pending I/O, which a driver may never complete.
inline constexpr Ms kPatienceOnWindows{5000};
inline constexpr Ms kPatiencePerMember{4};
inline constexpr Ms kLongestPatience{30000};
inline constexpr Ms kSweepInterval{250};
inline constexpr Ms kSiegeInterval{1000};

// How far past the time for SIGKILL a keeper may be before its host helps it, and replaces it.
inline constexpr Ms kHelpKeeperAfter{1000};
inline constexpr Ms kReplaceKeeperAfter{35000};

// A host that has taken no output for this long is suspended or blocked, and not merely slow.
inline constexpr Ms kHostAbsence{250};
// It tells of output no more often than this, so each word of it counts for as long.
inline constexpr Ms kOutputNoticeInterval{20};
// This many looks within a timeout see whether the command is blocked.
inline constexpr int kLooksPerTimeout = 8;

// No event says that a leftover has become a daemon, so it is looked at for a while.
inline constexpr Ms kDaemonLookInterval{20};
inline constexpr Ms kLongestDaemonWatch{1000};

// The longest pause between two looks at processes that are about to end.
inline constexpr Ms kLongestPoll{25};
// One that has been asked and is still on its way to the signal is watched this long, not polled.
inline constexpr Ms kLongestDelivery{1};
// Looking at a huge tree must leave most of the time to others.
inline constexpr int kRestPerListing = 5;
inline constexpr int kRestPerRecheck = 2;

}  // namespace procguard::policy
