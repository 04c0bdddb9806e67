// What only ntdll, or a process's own memory, can tell.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "os/process.h"
#include "os/result.h"
#include "win32/api.h"

namespace procguard::win32 {

// Every process at Detail::Marker, from one call that needs no access to any of them. A parent
// that is gone, or younger than its child, is given as 0.
os::Result<std::vector<os::ProcessRow>> listSystemProcesses();
os::Result<os::ProcessRow> findSystemProcess(os::Pid pid);

// The pid of the creator, which may long have been reused.
os::Pid recordedParent(HANDLE process);

std::optional<std::vector<std::string>> argumentsOf(HANDLE process);

// Values that mean something only in that process.
struct StandardHandles {
  // Null if it has no console.
  HANDLE console;
  std::array<HANDLE, 3> stdio;
};
// The handle needs PROCESS_VM_READ.
std::optional<StandardHandles> standardHandlesOf(HANDLE process);

// These need PROCESS_VM_READ too, and are false if the process cannot be read.
bool isGraphical(HANDLE process);
bool hasInEnvironment(HANDLE process, const std::wstring& nameAndValue);

// Unlike GetConsoleMode, this needs no right to read.
bool isConsole(HANDLE handle);

// Whether this process has Ctrl-C switched off, as its children then do.
bool ignoresCtrlC();

}  // namespace procguard::win32
