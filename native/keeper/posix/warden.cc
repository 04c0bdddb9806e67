#include "keeper/posix/warden.h"

#include <poll.h>
#include <unistd.h>

#include "keeper/posix/session.h"
#include "posix/kernel/process_queries.h"
#include "posix/sys/liveness.h"

namespace procguard::keeper {
namespace {

namespace protocol = posix::protocol;
constexpr os::Milliseconds kOwnerPollInterval{100};

// The descriptor answers even when the process table cannot be read.
bool isGone(const os::ProcessRef& process, const posix::Descriptor& exit) {
  pollfd entry{.fd = exit.get(), .events = POLLIN};
  return (poll(&entry, 1, 0) > 0 && (entry.revents & POLLIN) != 0) || hasExited(process);
}

}  // namespace

Warden::Warden(KeeperHolding& tree, posix::TreeTerms terms, posix::ControlSocket& host,
               const protocol::Start& request, Inheritance inherited)
    : tree_(tree),
      host_(host),
      parent_(request.parent),
      leadsSession_(request.placement == posix::Placement::Foreground),
      owner_(request.owner),
      inherited_(std::move(inherited)),
      life_(tree, withOutputs(std::move(terms))) {
  if (!owner_) return;
  if (auto descriptor = posix::openExitDescriptor(*owner_)) ownerExit_ = std::move(*descriptor);
}

void Warden::run(const Sleeper& sleeper) {
  for (;;) {
    watchHost();
    watchTree();
    if (isDone()) break;
    std::vector<int> readable =
        !connected_ && hostGone_ ? inherited_.outputs.drain() : std::vector<int>();
    readable.insert(readable.end(), {ownerExit_.get(), tree_.lookTrigger()});
    sleeper.sleep(connected_ ? &host_ : nullptr, readable, nextWake());
  }
  // A leader that still runs has no relay, so its terminal goes with the host: it is owed a
  // hang-up.
  if (leadsSession_ && life_.hasExited()) takeBackForeground();
}

posix::TreeTerms Warden::withOutputs(posix::TreeTerms terms) {
  terms.forEachOutput = inherited_.outputs.captured();
  return terms;
}

void Warden::obey(const protocol::Message& message) {
  if (const auto* signal = std::get_if<protocol::Signal>(&message)) {
    if (signal->leaderOnly) {
      if (!signal->isSent) tree_.signalLeader(signal->signal);
      life_.noteLeaderSignal(signal->signal);
    } else {
      life_.signalMembers(signal->signal);
    }
  } else if (const auto* stop = std::get_if<protocol::Stop>(&message)) {
    life_.stop(*stop);
  } else if (const auto* release = std::get_if<protocol::Release>(&message)) {
    isRelayed_ = release->isRelayed;
    life_.release();
  } else if (const auto* timeout = std::get_if<protocol::Timeout>(&message)) {
    life_.setTimeout(timeout->length);
  } else if (std::holds_alternative<protocol::Detach>(message)) {
    detached_ = owner_.has_value();
  } else if (std::holds_alternative<protocol::Output>(message)) {
    life_.noteRead();
  } else if (const auto* closed = std::get_if<protocol::Closed>(&message)) {
    inherited_.outputs.close(closed->slot);
  } else if (const auto* attend = std::get_if<protocol::Attend>(&message)) {
    life_.attend(attend->owesInput);
  } else if (const auto* question = std::get_if<protocol::Question>(&message)) {
    host_.send(answer(*question));
  }
}

protocol::Answer Warden::answer(const protocol::Question& question) {
  protocol::Answer reply{question.number};
  if (question.topic == protocol::Question::Topic::Usage) {
    reply.usage = usage();
  } else if (auto rows = life_.isOver() ? Rows() : tree_.members().list()) {
    reply.members = std::move(*rows);
  } else {
    reply.error = rows.error().code;
  }
  return reply;
}

// A child of ours that has exited shows in no listing, and counts only once it is reaped.
os::Usage Warden::usage() {
  const double reapedBefore = tree_.exitedUsage().cpuMs;
  const os::Usage first = life_.usage();
  tree_.look();
  return tree_.exitedUsage().cpuMs == reapedBefore ? first : life_.usage();
}

// Messages are read after the checks and before acting on them: a last release still counts.
void Warden::watchHost() {
  // A fork of the host could keep the socket open after the host itself has died.
  const bool orphaned = getppid() != parent_;
  const bool ownerGone = !hostGone_ && owner_ && isGone(*owner_, ownerExit_);
  if (connected_) {
    host_.flush();
    while (const auto message = host_.receive()) obey(*message);
    connected_ = !orphaned && !host_.isClosed();
  }
  if (hostGone_ || !(ownerGone || (!connected_ && !detached_))) return;
  hostGone_ = true;
  ownerExit_.reset();
  if (!life_.isOver()) inherited_.outputs.outliveHost(tree_.members());
  life_.stopPolitely();
}

void Warden::watchTree() {
  protocol::Update message{life_.advance()};
  if (mustCloseOutputs()) inherited_.outputs.closeAll();
  if (life_.isOver()) inherited_.backstop.disarm();
  if (!connected_ || message.update.isEmpty()) return;
  if (message.update.exit && !life_.isOver() && !life_.wasStopped()) {
    message.leftovers = toMembers(tree_.members().list());
  }
  host_.send(std::move(message));
}

// Writers that run on with nobody to read must meet a closed pipe, as they would without us. The
// master of our own terminal stays open until we have taken back the foreground, unless a relay has
// it.
bool Warden::mustCloseOutputs() const {
  if (isRelayed_ && life_.isOver()) return true;
  return !leadsSession_ && (life_.isOver() || (!connected_ && !hostGone_));
}

bool Warden::isDone() const {
  if (!life_.isOver()) return false;
  // The exit of a session's leader would take the terminal from a released command.
  if (!connected_) return !(leadsSession_ && isRelayed_ && life_.isReleased()) || life_.hasExited();
  // Our orphans would land on a host that is PID 1, which does not reap them.
  return !host_.hasUnsent() && life_.hasExited() && (parent_ != 1 || tree_.members().isEmpty());
}

std::optional<os::Milliseconds> Warden::nextWake() {
  const bool pollsOwner = owner_ && !ownerExit_ && !hostGone_;
  return pollsOwner ? posix::sooner(life_.nextWake(), kOwnerPollInterval) : life_.nextWake();
}

}  // namespace procguard::keeper
