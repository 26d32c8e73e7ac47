#include "health/xid_table.hpp"

#include "health/check.hpp"

namespace gpuscope::health {
namespace {

constexpr XidResponse program{
    Severity::note, "nothing for the GPU: a program is usually at fault, and 'compute-sanitizer PROGRAM' finds where"};
constexpr XidResponse engine{Severity::note,
                             "start the program again; if other programs meet it too, send the vendor the output of "
                             "'sudo nvidia-bug-report.sh'"};
constexpr XidResponse harmless{Severity::note, "nothing, unless it keeps coming"};
constexpr XidResponse doubtful{Severity::warning,
                               "read 'sudo dmesg | grep Xid', and look the number up in NVIDIA's Xid catalogue"};
constexpr XidResponse contained{
    Severity::warning, "start the program that it struck again, and reset the GPU when its other jobs have ended"};
constexpr XidResponse outdated{Severity::warning, "give the host and the guest drivers that belong together"};
constexpr XidResponse hardware{
    Severity::error,
    "stop its jobs and run 'sudo nvidia-smi --gpu-reset -i {gpu}', or reboot; if it comes back, RMA the card"};
constexpr XidResponse firmware{Severity::error,
                               "stop its jobs and run 'sudo nvidia-smi --gpu-reset -i {gpu}', or reboot; if it comes "
                               "back, update the driver, which holds that processor's firmware"};
constexpr XidResponse detached{Severity::error, revive_gpu};
constexpr XidResponse unpowered{Severity::error, connect_power};
constexpr XidResponse confidential{Severity::error, "restart the virtual machine"};

// Every number in use in NVIDIA's Xid catalogue, up to Blackwell's. An error is one whose immediate action there is to
// reset or restart more than a program. Those from 162 on have no action there yet.
constexpr XidKind xid_table[] = {
    {8, 8, "the GPU stopped processing", &engine},
    {11, 11, "a corrupt stream of commands", &program},
    {13, 13, "graphics engine exception", &program},
    {25, 25, "an illegal stream of commands", &program},
    {31, 31, "memory page fault", &program},
    {32, 32, "a corrupt stream of commands", &program},
    {37, 38, "driver firmware error", &harmless},
    {39, 41, "copy engine exception", &engine},
    {43, 43, "a program's work was stopped", &program},
    {44, 44, "fault during a context switch", &harmless},
    {45, 45, "clean-up after a program was killed or another error", &program},
    {46, 46, "the GPU stopped processing", &hardware},
    {48, 48, "double-bit ECC error", &hardware},
    {54, 54, "a power cable is not connected", &unpowered},
    {60, 60, "video processor exception", &engine},
    {62, 62, "an internal microcontroller halted", &hardware},
    {63, 63, "a bad row or page of memory was recorded", &doubtful},
    {64, 64, "a bad row or page of memory could not be recorded", &hardware},
    {66, 67, "illegal access by the driver", &harmless},
    {68, 68, "video decoder exception", &engine},
    {69, 69, "graphics engine class error", &program},
    {70, 72, "copy engine exception", &engine},
    {74, 74, "NVLink error", &hardware},
    {75, 77, "copy engine exception", &engine},
    {78, 78, "a vGPU did not start", &outdated},
    {79, 79, "the GPU fell off the bus", &detached},
    {80, 80, "corrupt data was sent to the GPU", &program},
    {82, 82, "JPEG decoder exception", &engine},
    {83, 84, "video decoder exception", &engine},
    {85, 85, "copy engine exception", &engine},
    {86, 86, "optical flow exception", &engine},
    {88, 89, "video decoder exception", &engine},
    {92, 92, "high rate of single-bit ECC errors", &doubtful},
    {93, 93, "the InfoROM has been written more often than planned", &harmless},
    {94, 94, "contained memory error", &contained},
    {95, 95, "uncontained memory error", &hardware},
    {96, 98, "video decoder exception", &engine},
    {99, 105, "JPEG decoder exception", &engine},
    {106, 107, "a test message from the board's controller", &harmless},
    {109, 109, "context switch timed out", &hardware},
    {110, 110, "security fault", &hardware},
    {119, 119, "the GPU System Processor did not answer", &firmware},
    {120, 120, "GPU System Processor error", &firmware},
    {121, 121, "corrected error on the link to the CPU", &harmless},
    {126, 135, "copy engine exception", &engine},
    {136, 136, "an NVLink failed its training", &hardware},
    {137, 137, "NVLink privilege error", &program},
    {139, 139, "optical flow exception", &engine},
    {140, 140, "unrecovered ECC error", &hardware},
    {141, 141, "CUDA fast path error", &harmless},
    {142, 142, "video encoder exception", &doubtful},
    {143, 143, "the GPU failed to initialise", &hardware},
    {144, 150, "NVLink 5 error", &doubtful, /*line_decides=*/true},
    {151, 151, "key rotation failed", &confidential},
    {152, 153, "deep learning accelerator error", &harmless},
    {154, 154, "the recovery action changed", &doubtful, /*line_decides=*/true},
    {155, 155, "NVLink error raised by software", &hardware},
    {156, 156, "part of the GPU was retired", &hardware},
    {157, 157, "part of the GPU could not be retired", &doubtful},
    {158, 158, "fatal timeout", &hardware},
    {159, 159, "error on the coherent link to the CPU", &doubtful},
    {160, 160, "a memory channel was retired", &doubtful},
    {161, 161, "a memory channel could not be retired", &doubtful},
    {162, 163, "power smoothing was switched on or off", &harmless},
    {164, 165, "the power smoothing circuit is wearing out", &doubtful},
    {166, 166, "traffic on a link that was not yet encrypted", &doubtful},
    {167, 167, "fatal PCIe timeout", &doubtful},
    {168, 168, "errors in write-protected memory", &doubtful},
    {169, 169, "an internal microcontroller halted", &doubtful},
    {170, 170, "interrupt in confidential mode", &doubtful},
    {171, 172, "details of a double-bit ECC error", &doubtful},
};

}  // namespace

std::span<const XidKind> xid_kinds() { return xid_table; }

XidKind find_xid_kind(std::int64_t code) {
  for (const XidKind& kind : xid_table) {
    if (code >= kind.first && code <= kind.last) return kind;
  }
  return {code, code, "not one that gpuscope knows", &doubtful};
}

}  // namespace gpuscope::health
