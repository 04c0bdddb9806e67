// The session of a pseudo-terminal, led by the keeper as by an interactive shell.
//
// The terminal cannot hurt its leader: SIGHUP and the signals of job control are blocked, like all
// others, and a blocked SIGTTOU permits what it would forbid. The foreground is left with the
// command's group when the command exits, so that its leftovers can still be typed to.
#pragma once

namespace procguard::keeper {

// Takes the first terminal among the three descriptors from this one, and keeps it open as stdin.
// So the master does not read as ended, and is not closed, while the keeper lives.
void leadSession(int firstStream);

// The exit of a session's leader hangs up the foreground, and so does that after the master's last
// close. Called before both, this leaves the keeper as the only one to be hung up.
void takeBackForeground();

}  // namespace procguard::keeper
