#include "os/host.hpp"

#include <windows.h>

#include <filesystem>

#include "os/environment.hpp"
#include "os/paths.hpp"

namespace gpuscope::os {
namespace {

std::string image_of(HANDLE process) {
  wchar_t name[MAX_PATH] = {};
  DWORD size = MAX_PATH;
  QueryFullProcessImageNameW(process, 0, name, &size);
  return utf8_of(name);
}

}  // namespace

// Windows has no such files. The device namespace stands in, so that a folder C:\proc is never believed.
std::string sysroot() { return "//./nul"; }

bool sees_host_pids() { return true; }

std::string host_name() { return environment("COMPUTERNAME").value_or(""); }

std::string executable_path() { return image_of(GetCurrentProcess()); }

std::string user_name(std::int64_t uid) { return std::to_string(uid); }

std::string executable_of(std::int64_t pid) {
  HANDLE handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(pid));
  if (handle == nullptr) return "";
  std::string image = image_of(handle);
  CloseHandle(handle);
  return image;
}

}  // namespace gpuscope::os
