# Names all that is missing at once, and how to get it. Someone who runs `pip install` sees no other advice.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "gpuscope needs GCC 11 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Set CXX to a newer one, or install one of the packages in docs/installing.md, which need none.")
endif()

# A cross build has its libraries from a script of ours.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# Where scripts/setup unpacks libraries for a user without root.
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.tools/libraries/usr)

set(missing_headers "")
set(missing_packages "")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/libraries.txt libraries REGEX "^[^#]")
foreach(library ${libraries})
  string(REPLACE " " ";" columns ${library})
  list(POP_FRONT columns package header)
  unset(header_folder)
  find_path(header_folder ${header} NO_CACHE)
  if(NOT header_folder)
    string(APPEND missing_headers "  ${header}\n")
    string(APPEND missing_packages " ${package}")
  endif()
endforeach()

if(missing_headers)
  message(FATAL_ERROR "gpuscope cannot be built, because the libraries with these headers are missing:\n"
                      "${missing_headers}"
                      "On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install${missing_packages}\n"
                      "Without root, clone the repository, run scripts/setup in it, and build or pip install from there. "
                      "If the libraries are in a folder of their own, name it in CMAKE_PREFIX_PATH.")
endif()
