#include "features/sharing/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "features/sharing/posix/process_mark.hpp"
#include "os/deadline_thread.hpp"
#include "os/environment.hpp"
#include "os/host.hpp"
#include "os/posix/descriptor.hpp"

namespace gpuscope {

class Reservation::Hold {
 public:
  Hold(std::filesystem::path where, os::Descriptor opened) : path(std::move(where)), file(std::move(opened)) {}
  ~Hold() {
    if (getpid() != owner_) return;
    unlink(path.c_str());
    flock(file.number(), LOCK_UN);  // Closing would not do it while a forked child has the descriptor too.
  }

  const std::filesystem::path path;
  const os::Descriptor file;

 private:
  pid_t owner_ = getpid();
};

namespace ledger {
namespace {

constexpr std::chrono::seconds longest_turn(30);
constexpr off_t largest_note = 64 * 1024;

std::string chosen_folder() { return os::environment("GPUSCOPE_LOCK_DIR").value_or(""); }

// Every user must arrive at the same folder, so this goes by the mode and not by what this user may do.
std::filesystem::path lock_folder() {
  if (auto chosen = chosen_folder(); !chosen.empty()) return chosen;
  struct stat facts = {};
  return stat("/run/lock", &facts) == 0 && (facts.st_mode & S_IWOTH) != 0 ? "/run/lock/gpuscope" : "/dev/shm/gpuscope";
}

tl::unexpected<Error> unusable(const std::string& cause = std::strerror(errno)) {
  return failure(
      ErrorKind::system,
      formatted("cannot use the lock folder '{}': {}; GPUSCOPE_LOCK_DIR names another, which all users must share",
                printable(lock_folder().string()), cause));
}

std::string text_at(const Json& object, std::string_view key) {
  const auto* text = object[key].as<std::string>();
  return text != nullptr ? *text : "";
}

// The process itself is the better witness: it may have closed the descriptor, or left it to a child. The lock speaks
// for processes that cannot be seen from here.
ProcessMark::Fate fate_of(const ProcessMark& mark, const os::Descriptor& file) {
  const auto fate = mark.fate();
  if (fate != ProcessMark::Fate::unknown) return fate;
  return flock(file.number(), LOCK_SH | LOCK_NB) == 0 ? ProcessMark::Fate::ended : ProcessMark::Fate::running;
}

}  // namespace

Result<Turn> take_turn() {
  const auto path = lock_folder();
  const bool made = mkdir(path.c_str(), 0777) == 0;
  if (!made && errno != EEXIST) return unusable();
  // Anyone could have left a link under the default name.
  os::Descriptor folder(
      open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | (chosen_folder().empty() ? O_NOFOLLOW : 0)));
  if (!folder || (made && fchmod(folder.number(), 01777) != 0)) return unusable();

  const auto deadline = os::deadline_after(longest_turn);
  for (std::chrono::milliseconds pause(1); flock(folder.number(), LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) return unusable();
    if (std::chrono::steady_clock::now() > deadline) {
      return unusable(formatted("another process has kept it locked for {}", human_duration(longest_turn)));
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, std::chrono::milliseconds(50));
  }
  return Turn(new os::Descriptor(std::move(folder)), [](const os::Descriptor* locked) {
    flock(locked->number(), LOCK_UN);
    delete locked;
  });
}

Result<std::vector<std::string>> names_starting(std::string_view prefix) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(lock_folder(), error), end; entry != end; entry.increment(error)) {
    if (auto name = entry->path().filename().string(); name.starts_with(prefix)) names.push_back(std::move(name));
  }
  if (error && error != std::errc::no_such_file_or_directory) return unusable(error.message());
  std::ranges::sort(names);
  return names;
}

Result<std::optional<Note>> read(const std::string& name) {
  const auto path = lock_folder() / name;
  const os::Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  // Gone, private, a link or a socket: none of them a note. After any other failure, there is no telling.
  if (!file && errno != ENOENT && errno != EACCES && errno != ELOOP && errno != ENXIO) return unusable();
  struct stat facts = {};
  if (!file || fstat(file.number(), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > largest_note) {
    return std::nullopt;
  }
  std::string content(facts.st_size, '\0');
  if (::read(file.number(), content.data(), content.size()) < 0) return unusable();
  std::string_view rest = content;
  const Json note = Json::parse_front(rest).value_or(Json());
  const auto* pid = note["pid"].as<std::int64_t>();
  const auto* uuids = note["uuids"].as<Json::Array>();
  if (pid == nullptr || uuids == nullptr) return std::nullopt;

  const auto fate = fate_of({*pid, text_at(note, "started"), text_at(note, "world")}, file);
  if (fate == ProcessMark::Fate::ended) return unlink(path.c_str()), std::nullopt;
  Holder holder{{}, os::user_name(facts.st_uid), *pid, text_at(note, "program"), text_at(note, "since")};
  for (const Json& uuid : *uuids) {
    if (const auto* text = uuid.as<std::string>()) holder.uuids.push_back(*text);
  }
  return Note{name, std::move(holder), fate == ProcessMark::Fate::stopped};
}

Result<std::shared_ptr<Reservation::Hold>> post(const std::string& prefix, const std::vector<std::string>& uuids,
                                                const std::string& title) {
  std::string path = std::filesystem::absolute(lock_folder() / (prefix + "XXXXXX"));
  os::Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) return unusable();
  auto hold = std::make_shared<Reservation::Hold>(path, std::move(file));

  constexpr std::size_t longest_title = 256;
  const auto mark = ProcessMark::own();
  const Json note =
      Json::Object{{"uuids", uuids},
                   {"program", (title.empty() ? program_invocation_short_name : title).substr(0, longest_title)},
                   {"since", timestamp(std::chrono::system_clock::now())},
                   {"pid", mark.pid},
                   {"started", mark.started},
                   {"world", mark.world}};
  // Locked before it is written, so that nobody can take it for a leftover.
  const int number = hold->file.number();
  if (flock(number, LOCK_EX) != 0 || fchmod(number, 0644) != 0 || !hold->file.write_all(note.dump())) return unusable();
  return hold;
}

void hand_over(const Reservation::Hold& hold, const Choice& choice) {
  // But below 64: to grow the table of descriptors, the kernel makes a process with threads wait some 15 ms.
  constexpr int above_those_that_scripts_use = 50;
  if (fcntl(hold.file.number(), F_DUPFD, above_those_that_scripts_use) < 0) fcntl(hold.file.number(), F_SETFD, 0);
  setenv(enclosing_variable, hold.path.filename().c_str(), 1);
  setenv("CUDA_VISIBLE_DEVICES", choice.visible_devices.c_str(), 1);
  if (parse_integer(split(choice.visible_devices, ',').front())) setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
}

}  // namespace ledger
}  // namespace gpuscope
