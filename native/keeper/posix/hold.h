// The keeper as the steward of a lasting job.
#pragma once

namespace procguard::keeper {

[[noreturn]] void runSteward();

}  // namespace procguard::keeper
