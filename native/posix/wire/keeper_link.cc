#include "posix/wire/keeper_link.h"

#include <atomic>
#include <csignal>

#include "os/features.h"
#include "os/process_handle.h"
#include "os/process_table.h"
#include "os/start_limits.h"
#include "policy/fate.h"
#include "posix/kernel/channels.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

// While this holds, a start that has launched its keeper will not have to launch again without.
std::atomic<bool> lastKeeperWorked{false};

// The keeper's argv and environment say nothing of the command.
os::Command keeperCommand(const std::string& path) {
  os::Command command{.file = path, .argv = {policy::kKeeperName}};
  const std::string& disabled = os::disabledMechanisms();
  if (!disabled.empty()) command.env.push_back("PROCGUARD_DISABLE=" + disabled);
  return command;
}

// Whether a command would have failed too, as opposed to this keeper being unusable.
bool isShortage(int code) {
  return code == -EAGAIN || code == -ENOMEM || code == -EMFILE || code == -ENFILE ||
         code == -EBADF || code == os::kCancelled;
}

// No kernel takes a command of half a frame, and the keeper would refuse a larger frame unread.
bool isOversized(const os::Command& command) {
  size_t bytes = command.file.size() + command.cwd.size();
  for (const auto* strings : {&command.argv, &command.env}) {
    for (const std::string& text : *strings) bytes += text.size() + sizeof(char*);
  }
  return bytes > protocol::kLargestFrame / 2;
}

os::Error keeperFailure(int code) {
  lastKeeperWorked = false;
  return {code, os::kKeeperStep};
}

os::Error toError(const protocol::Failed& failed) {
  using Step = protocol::Failed::Step;
  if (failed.step == Step::Keeper) return keeperFailure(failed.code);
  return {failed.code, failed.step == Step::Cwd ? os::kCwdStep : "execve"};
}

}  // namespace

void KeeperLink::tell(protocol::Message message) {
  socket.send(std::move(message));
  wake();
}

void KeeperLink::wake() const {
  if (!socket.isClosed()) kill(pid, SIGCONT);
}

void KeeperLink::finish() const {
  if (!socket.isAtEnd()) kill(pid, SIGKILL);
  reap(pid);
}

os::Result<KeeperLink> KeeperLink::launch(protocol::Start request, const KeeperParts& parts) {
  if (isOversized(request.command)) return os::Error{-E2BIG, "execve"};
  auto ends = makeSocketPair();
  if (!ends) return ends.error();
  auto backstop = Backstop::make();
  if (!backstop) return backstop.error();

  LaunchOptions how{.descriptors = std::vector(protocol::kControlDescriptor, kNoDescriptor),
                    .bare = true,
                    .control = parts.control};
  // To share our terminal the command must be born in our session. The keeper leaves it afterwards.
  if (sharesSession(request.placement)) how.placement = Placement::CallersGroup;
  const auto& [firstEnd, secondEnd] = backstop->ends();
  for (const auto& descriptors :
       {{ends->second.get(), firstEnd.get(), secondEnd.get()}, parts.outputs, parts.descriptors}) {
    how.descriptors.insert(how.descriptors.end(), descriptors.begin(), descriptors.end());
  }
  for (const int descriptor : parts.descriptors) {
    request.hasDescriptor.push_back(descriptor == kNoDescriptor ? 0 : 1);
  }
  request.hasBackstop = static_cast<bool>(*backstop);
  request.parent = getpid();
  const Milliseconds total = request.policy.deadlines.totalOfStart();
  const auto [shortest, longest] = os::startLimits();
  const Milliseconds limit = total.count() > 0 ? std::clamp(total, shortest, longest) : longest;

  const os::Spare spare = request.policy.spare;
  const bool leadsSession = request.placement == Placement::Foreground;

  // Sent first, so that the keeper finds it waiting.
  ControlSocket socket(std::move(ends->first));
  socket.send(std::move(request));
  const auto pid = posix::launch(keeperCommand(parts.path), how);
  if (!pid) return isShortage(pid.error().code) ? pid.error() : keeperFailure(pid.error().code);
  KeeperLink link(*pid, std::move(socket), std::move(*backstop), limit);
  link.leads.spare = spare;
  link.leads.session = leadsSession ? *pid : getsid(0);
  return link;
}

os::Result<protocol::Started> KeeperLink::awaitCommand(os::StartControl* control) {
  const auto withLeads = [this](protocol::Started started) {
    leads.leader = started.leader.process;
    leads.mark = started.mark;
    return started;
  };
  if (control != nullptr && lastKeeperWorked) control->noteInherited();
  os::Pid forked = 0;
  for (Milliseconds waited{0}; waited < longestStart_;) {
    if (!socket.await(kSlice)) {
      waited += kSlice;
      wake();
      if (control != nullptr && control->isInterrupted()) break;
    }
    socket.flush();
    while (auto message = socket.receive()) {
      if (auto* started = std::get_if<protocol::Started>(&*message)) {
        return withLeads(std::move(*started));
      }
      if (auto* failed = std::get_if<protocol::Failed>(&*message)) return toError(*failed);
      if (auto* child = std::get_if<protocol::Forked>(&*message)) {
        forked = child->pid;
        lastKeeperWorked = true;
        if (control != nullptr) control->noteInherited();
      }
    }
    if (!socket.isClosed()) continue;
    if (forked == 0) return keeperFailure(-EPIPE);
    // The keeper was killed a moment ago. Its child runs, and the caller will see both.
    return withLeads({.leader = describeLeader(forked, {})});
  }
  if (forked != 0) killStalled(forked);
  return os::Error{os::kTimedOut, "execve"};
}

void KeeperLink::killLateCommand() {
  while (const auto message = socket.receive()) {
    if (const auto* child = std::get_if<protocol::Forked>(&*message)) killStalled(child->pid);
  }
}

// The keeper is suspended for as long as its child is in exec, so it cannot do this.
void KeeperLink::killStalled(os::Pid child) const {
  const auto row = os::readProcess(child, os::Detail::Marker);
  if (row && row->ppid == pid) static_cast<void>(os::signalProcess(row->ref(), SIGKILL));
}

std::optional<protocol::Answer> KeeperLink::ask(protocol::Question::Topic topic) {
  const Answer answer = pose(topic);
  for (Milliseconds waited{0}; !*answer && waited < kLongestAnswer && !socket.isClosed();) {
    if (!socket.await(kSlice)) {
      waited += kSlice;
      wake();
    }
    socket.flush();
    receiveAll();
  }
  return std::move(*answer);
}

KeeperLink::Answer KeeperLink::pose(protocol::Question::Topic topic) {
  tell(protocol::Question{++lastQuestion_, topic});
  return unanswered_[lastQuestion_] = std::make_shared<Answer::element_type>();
}

std::optional<os::TreeUpdate> KeeperLink::nextUpdate() {
  if (updates_.empty()) receiveAll();
  if (updates_.empty()) return std::nullopt;
  os::TreeUpdate update = std::move(updates_.front());
  updates_.pop_front();
  return update;
}

void KeeperLink::receiveAll() {
  while (auto message = socket.receive()) {
    if (auto* answer = std::get_if<protocol::Answer>(&*message)) {
      if (const auto asked = unanswered_.extract(answer->number))
        *asked.mapped() = std::move(*answer);
    } else if (auto* update = std::get_if<protocol::Update>(&*message)) {
      if (update->update.exit) leads.leftovers = std::move(update->leftovers);
      if (update->update.settled) leads.leftovers = update->update.settled->kept;
      lastUsage_ = update->update.usage.value_or(lastUsage_);
      updates_.push_back(std::move(update->update));
    }
  }
}

}  // namespace procguard::posix
