#include "os/directory_access.h"

#include "win32/api.h"
// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <iterator>

#include "win32/errors.h"
#include "win32/handle.h"
#include "win32/text.h"

namespace procguard::win32 {
namespace {

using LocalMemory = std::unique_ptr<void, decltype(&LocalFree)>;

// Writing attributes is enough to turn an empty directory into a junction.
constexpr ACCESS_MASK kChanges = FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY | FILE_DELETE_CHILD |
                                 FILE_WRITE_ATTRIBUTES | FILE_WRITE_EA | DELETE | WRITE_DAC |
                                 WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;

constexpr const char* kEveryone = "S-1-1-0";
constexpr std::string_view kTrusted[] = {
    "S-1-3-0",                                                         // CREATOR OWNER
    "S-1-3-4",                                                         // OWNER RIGHTS
    "S-1-5-18",                                                        // SYSTEM
    "S-1-5-32-544",                                                    // Administrators
    "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464",  // TrustedInstaller
};

// Sandboxing tools leave these on AppData. A capability lets no other user in: it counts only on
// top of what the sandboxed program's own user is granted.
constexpr std::string_view kCapability = "S-1-15-3-";

// An id that cannot be read is taken for the worst.
std::string idOf(PSID sid) {
  wchar_t* text = nullptr;
  if (sid == nullptr || !ConvertSidToStringSidW(sid, &text)) return kEveryone;
  const LocalMemory owned(text, LocalFree);
  return narrow(text);
}

os::Result<std::string> ownId() {
  HANDLE opened = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened)) {
    return lastError("OpenProcessToken");
  }
  const Handle token(opened);
  alignas(TOKEN_USER) BYTE buffer[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
  DWORD size = 0;
  if (!GetTokenInformation(token.get(), TokenUser, buffer, sizeof buffer, &size)) {
    return lastError("GetTokenInformation");
  }
  const std::string id = idOf(reinterpret_cast<TOKEN_USER*>(buffer)->User.Sid);
  if (id == kEveryone) return lastError("ConvertSidToStringSidW");
  return id;
}

// This may ask a domain controller, so it is done only for strangers.
os::Account accountOf(const std::string& id) {
  PSID sid = nullptr;
  if (!ConvertStringSidToSidW(widen(id).c_str(), &sid)) return {id, id};
  const LocalMemory owned(sid, LocalFree);
  constexpr DWORD kLongestName = 257;
  wchar_t name[kLongestName];
  wchar_t domain[kLongestName];
  DWORD nameSize = kLongestName;
  DWORD domainSize = kLongestName;
  SID_NAME_USE kind{};
  if (!LookupAccountSidW(nullptr, sid, name, &nameSize, domain, &domainSize, &kind)) {
    return {id, id};
  }
  return {id, domain[0] == L'\0' ? narrow(name) : narrow(domain) + "\\" + narrow(name)};
}

// Entries that are only inherited count too: they decide who can write the files.
std::optional<std::string> writerOf(ACCESS_ALLOWED_ACE& entry) {
  if ((entry.Mask & kChanges) == 0) return std::nullopt;
  switch (entry.Header.AceType) {
    case ACCESS_ALLOWED_ACE_TYPE:
    case ACCESS_ALLOWED_CALLBACK_ACE_TYPE:
      return idOf(&entry.SidStart);
    case ACCESS_DENIED_ACE_TYPE:
    case ACCESS_DENIED_CALLBACK_ACE_TYPE:
      return std::nullopt;
    default:
      // The other kinds are not meant for files, and keep their id elsewhere.
      return kEveryone;
  }
}

os::Result<std::vector<std::string>> writersOf(ACL* list) {
  // No list, unlike an empty one, allows everything.
  if (list == nullptr) return std::vector<std::string>{kEveryone};
  std::vector<std::string> ids;
  for (DWORD index = 0; index < list->AceCount; ++index) {
    void* entry = nullptr;
    if (!GetAce(list, index, &entry)) return lastError("GetAce");
    const auto id = writerOf(*static_cast<ACCESS_ALLOWED_ACE*>(entry));
    if (id && std::find(ids.begin(), ids.end(), *id) == ids.end()) ids.push_back(*id);
  }
  return ids;
}

os::Result<os::DirectoryAccess> findStrangers(PSID owner, ACL* list) {
  const auto user = ownId();
  if (!user) return user.error();
  const auto writers = writersOf(list);
  if (!writers) return writers.error();
  const auto isStranger = [&](const std::string& id) {
    return id != *user && !id.starts_with(kCapability) &&
           std::count(std::begin(kTrusted), std::end(kTrusted), id) == 0;
  };
  os::DirectoryAccess access{*user, std::nullopt, {}};
  if (const std::string id = idOf(owner); isStranger(id)) access.foreignOwner = accountOf(id);
  for (const std::string& id : *writers) {
    if (isStranger(id)) access.foreignWriters.push_back(accountOf(id));
  }
  return access;
}

}  // namespace
}  // namespace procguard::win32

namespace procguard::os {

Result<DirectoryAccess> readDirectoryAccess(const std::string& path) {
  const win32::Handle directory(CreateFileW(win32::widen(path).c_str(), READ_CONTROL,
                                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                            nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS,
                                            nullptr));
  if (!directory) return win32::lastError("CreateFileW");
  PSID owner = nullptr;
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD failure = GetSecurityInfo(directory.get(), SE_FILE_OBJECT,
                                        OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                        &owner, nullptr, &list, nullptr, &descriptor);
  if (failure != ERROR_SUCCESS) {
    SetLastError(failure);
    return win32::lastError("GetSecurityInfo");
  }
  const win32::LocalMemory owned(descriptor, LocalFree);
  return win32::findStrangers(owner, list);
}

}  // namespace procguard::os
