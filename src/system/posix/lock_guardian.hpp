#pragma once

namespace gpuscope::lock_folder {

/// Starts a small process that holds this file's lock for as long as the calling process lives, and then removes the
/// file. Other containers cannot see the caller and go by the lock alone, which the caller would lose by closing its
/// descriptors, as ssh and sudo do. The caller's wait() never sees this child, and gets no SIGCHLD from it.
void start_lock_guardian(int file, const char* path);

}  // namespace gpuscope::lock_folder
