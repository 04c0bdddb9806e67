// Windows has no signals. These are the numbers that Node gives the names there.
#pragma once

namespace procguard::win32 {

inline constexpr int kSigHup = 1;
inline constexpr int kSigInt = 2;
inline constexpr int kSigQuit = 3;
inline constexpr int kSigKill = 9;
inline constexpr int kSigTerm = 15;
inline constexpr int kSigBreak = 21;
inline constexpr int kSigAbort = 22;

// The exit code of a process that we terminate. libuv uses the same.
inline constexpr unsigned kTerminatedCode = 1;

// Whether a process could handle the signal on POSIX, so that a console event may stand in for it.
inline bool isRequestToEnd(int signal) {
  return signal == kSigHup || signal == kSigInt || signal == kSigTerm || signal == kSigBreak;
}

inline bool isFatal(int signal) {
  return isRequestToEnd(signal) || signal == kSigQuit || signal == kSigKill || signal == kSigAbort;
}

}  // namespace procguard::win32
