# Builds for glibc 2.28 on GPUSCOPE_ARCHITECTURE, x86_64 or aarch64, with what `scripts/setup-packaging` gathers.
# It is a cross build even for x86_64, so that no header or library of this machine can get in.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${GPUSCOPE_ARCHITECTURE})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GPUSCOPE_ARCHITECTURE)

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR}/../.tools/packaging tools)
set(compiler ${tools}/${GPUSCOPE_ARCHITECTURE}/compiler)
set(triplet ${GPUSCOPE_ARCHITECTURE}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${compiler}/bin/${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${compiler}/bin/${triplet}-g++)
# The hardening that distributions turn on by default.
set(CMAKE_CXX_FLAGS_INIT "-fstack-protector-strong -D_FORTIFY_SOURCE=2 -Wno-psabi")

set(CMAKE_FIND_ROOT_PATH ${tools}/${GPUSCOPE_ARCHITECTURE}/libraries)
set(CMAKE_LIBRARY_PATH /usr/lib/${GPUSCOPE_ARCHITECTURE}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

# The tool writes its own manual page and completions.
if(GPUSCOPE_ARCHITECTURE STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR env)
else()
  set(CMAKE_CROSSCOMPILING_EMULATOR ${tools}/qemu/usr/bin/qemu-${GPUSCOPE_ARCHITECTURE}-static
                                    -L ${compiler}/${triplet}/sysroot)
endif()
