// An import library would tie the addon to a host named node.exe. So the addon defines the import
// slots itself, and fills them from whichever program loads it. Only the cross build needs this:
// under MSVC, node-gyp's delay-load hook does the same.
#include "win32/api.h"

namespace {

FARPROC findInHost(const char* name) {
  const FARPROC inProgram = GetProcAddress(GetModuleHandleW(nullptr), name);
  const HMODULE sharedNode = GetModuleHandleW(L"libnode.dll");
  return inProgram != nullptr || sharedNode == nullptr ? inProgram
                                                       : GetProcAddress(sharedNode, name);
}

}  // namespace

#define NODE_API_FUNCTION(name) FARPROC __imp_##name = findInHost(#name);

extern "C" {
#include "node_api_functions.inc"
}
