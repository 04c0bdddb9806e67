#include "posix/launch/exec_plan.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <csignal>
#include <cstring>

#include "posix/kernel/channels.h"
#include "posix/launch/launch_methods.h"
#include "posix/launch/search_path.h"

namespace procguard::posix {
namespace {

constexpr int kStandardStreams = 3;

void appendPointers(std::vector<const char*>& pointers, const std::vector<std::string>& strings) {
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
}

// Node ignores SIGPIPE and SIGXFSZ, and that would be inherited.
void resetSignals(bool keepIgnored, const sigset_t& formerlyIgnored) {
  const auto wasIgnored = [&](int signal) {
    struct sigaction current {};
    sigaction(signal, nullptr, &current);
    return current.sa_handler == SIG_IGN || sigismember(&formerlyIgnored, signal) == 1;
  };
  struct sigaction action {};
  for (int signal = 1; signal < NSIG; ++signal) {
    action.sa_handler = keepIgnored && wasIgnored(signal) ? SIG_IGN : SIG_DFL;
    sigaction(signal, &action, nullptr);
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

void makeBlocking(int descriptor) {
  const int flags = fcntl(descriptor, F_GETFL);
  if (flags >= 0 && (flags & O_NONBLOCK) != 0) fcntl(descriptor, F_SETFL, flags & ~O_NONBLOCK);
}

// While its exec stalls, a child of the host would keep other trees' pipes open. Numbers are given
// out from the lowest, so the search ends at a long gap.
void closeAheadOfExec(int lowest, int kept) {
  constexpr int kLongGap = 32;
  for (int next = lowest, lastOpen = kept; next <= lastOpen + kLongGap; ++next) {
    const int flags = fcntl(next, F_GETFD);
    if (flags < 0 || next == kept) continue;
    if (next > lastOpen) lastOpen = next;
    if ((flags & FD_CLOEXEC) != 0) close(next);
  }
}

}  // namespace

ExecPlan::ExecPlan(const os::Command& command, const LaunchOptions& how, int failurePipe,
                   const DescriptorPair& gate)
    : command_(command),
      how_(how),
      announcement_(std::string(how.announcement).append(sizeof(os::Pid), '\0')),
      failurePipe_(failurePipe),
      gate_(gate),
      callersGroup_(how.callerLeavesSession ? getpgrp() : 0),
      sources_(how.descriptors),
      candidates_(candidatePaths(command)),
      argv_{"/bin/sh"} {
  appendPointers(argv_, command.argv);
  argv_.push_back(nullptr);
  appendPointers(env_, command.env);
}

void ExecPlan::runInChild() {
  noteChild(getpid());
  if (how_.isHostsCommand()) how_.control->noteInheritedQuietly();
  announce();
  takePlace();
  if (how_.backstop != nullptr)
    how_.backstop->aimAt(child(), how_.placement != Placement::CallersGroup);
  arrangeDescriptors();
  if (how_.takesTerminal) takeTerminal();
  if (!command_.cwd.empty() && chdir(command_.cwd.c_str()) != 0) fail({errno, true});
  changeUser();
  if (!how_.bare) resetSignals(command_.transparent, how_.formerlyIgnored);
  fail({tryCandidates()});
}

// Older gVisor deadlocks as a whole if a process calls setsid while it shares an orphaned group
// with its child. So the child steps out meanwhile, unless the group has no id here to come back
// by.
void ExecPlan::leaveSession() const {
  if (callersGroup_ != 0) setpgid(child(), child());
  setsid();
  sendSome(gate_.second.get(), "g");
}

void ExecPlan::announce() {
  if (how_.announceTo == kNoDescriptor) return;
  const os::Pid self = child();
  std::memcpy(&announcement_[how_.announcement.size()], &self, sizeof self);
  sendSome(how_.announceTo, announcement_);
}

void ExecPlan::takePlace() const {
  if (how_.placement == Placement::OwnSession && setsid() < 0) fail({errno});
  if (how_.placement == Placement::Foreground && setpgid(0, 0) != 0) fail({errno});
  if (how_.placement == Placement::OwnGroup) {
    if (setpgid(0, 0) != 0) fail({errno});
    const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
    if (terminal) tcsetpgrp(terminal.get(), getpid());
  }
  if (!gate_.first) return;
  // With our copy of the other end open, we would wait for ever for a parent that was killed.
  close(gate_.second.get());
  char go = 0;
  if (read(gate_.first.get(), &go, 1) != 1) fail({ECANCELED});
  // This fails only if the group has ended, and the host with it.
  if (how_.placement == Placement::CallersGroup && callersGroup_ != 0) setpgid(0, callersGroup_);
}

void ExecPlan::arrangeDescriptors() {
  moveAboveTargets(failurePipe_);
  for (int& source : sources_) moveAboveTargets(source);
  for (int target = 0; target < static_cast<int>(sources_.size()); ++target) {
    const int source = sources_[target];
    const bool isStandard = target < kStandardStreams && !how_.bare;
    if (source != kNoDescriptor) {
      if (dup2(source, target) < 0) fail({errno});
      if (isStandard && !command_.transparent) makeBlocking(target);
      continue;
    }
    close(target);
    // Everything below `target` is open, so this is the number that open() picks.
    if (isStandard && open("/dev/null", target == 0 ? O_RDONLY : O_RDWR) < 0) fail({errno});
  }
  if (how_.isHostsCommand()) closeAheadOfExec(static_cast<int>(sources_.size()), failurePipe_);
}

void ExecPlan::takeTerminal() const {
  const bool leadsSession = how_.placement == Placement::OwnSession;
  for (int stream = 0; stream < kStandardStreams; ++stream) {
    if ((leadsSession ? ioctl(stream, TIOCSCTTY, 0) : tcsetpgrp(stream, getpid())) == 0) return;
  }
}

void ExecPlan::moveAboveTargets(int& descriptor) const {
  const int firstFree = static_cast<int>(sources_.size());
  if (descriptor == kNoDescriptor || descriptor >= firstFree) return;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, firstFree);
  if (moved < 0) fail({errno});
  descriptor = moved;
}

// Only ever after a real fork, where the child has one thread and its own memory.
void ExecPlan::changeUser() const {
  if (!command_.uid && !command_.gid) return;
  // This fails without privilege, and then there is nothing to drop.
  setgroups(0, nullptr);
  if (command_.gid && setgid(*command_.gid) != 0) fail({errno});
  if (command_.uid && setuid(*command_.uid) != 0) fail({errno});
}

int ExecPlan::tryCandidates() {
  int error = ENOENT;
  bool denied = false;
  for (const std::string& path : candidates_) {
    error = execute(path);
    denied = denied || error == EACCES;
    if (error != EACCES && error != ENOENT && error != ENOTDIR && error != ESTALE) return error;
  }
  return denied ? EACCES : error;
}

int ExecPlan::execute(const std::string& path) {
  int error = executeFile(path.c_str(), &argv_[1]);
  // A file that was just written stays busy while some other thread's fork holds it open.
  for (int pauseMs = 5; error == ETXTBSY && pauseMs <= 10; pauseMs += 5) {
    poll(nullptr, 0, pauseMs);
    error = executeFile(path.c_str(), &argv_[1]);
  }
  if (error != ENOEXEC || how_.bare) return error;
  argv_[1] = path.c_str();
  executeFile(argv_[0], argv_.data());
  return ENOEXEC;
}

int ExecPlan::executeFile(const char* path, const char* const* argv) const {
  return replaceImage(path, const_cast<char* const*>(argv), const_cast<char* const*>(env_.data()),
                      command_.disclaim);
}

void ExecPlan::fail(ExecFailure failure) const {
  [[maybe_unused]] const ssize_t written = write(failurePipe_, &failure, sizeof failure);
  _exit(127);
}

}  // namespace procguard::posix
