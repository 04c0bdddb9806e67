// The members of one tree: who they are, and ending all but those that stay.
#pragma once

#include <map>

#include "win32/job.h"
#include "win32/sparing.h"

namespace procguard::win32 {

class JobMembers {
 public:
  JobMembers(Jobs jobs, const PinnedProcess& leader, const os::Spare& spare);

  const Jobs& jobs() const { return jobs_; }
  os::Result<PinnedProcesses> live();
  // The live members that a stop is aimed at. This is where the others get spared.
  os::Result<PinnedProcesses> unspared();
  Sparing& sparing() { return sparing_; }
  const Sparing& sparing() const { return sparing_; }
  // Those that are spared or kept.
  PinnedProcesses staying() const;
  // Whether a packaged program has been seen, whose children Windows starts outside of our jobs.
  bool mayHaveLeaked() const { return mayHaveLeaked_; }

  // Takes effect before it returns, though the members may not be gone yet.
  void terminateUnspared();
  void letGo();
  // Ends what is left, such as a conhost.exe, unless somebody was spared.
  void close();

 private:
  void notePackaged(const PinnedProcess& member);
  bool terminateOneByOne();

  Jobs jobs_;
  Sparing sparing_;
  std::map<PinnedProcess::Key, PinnedProcess> packaged_;
  bool mayHaveLeaked_ = false;
};

}  // namespace procguard::win32
