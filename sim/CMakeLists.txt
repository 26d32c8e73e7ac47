# Real shared libraries with the driver's names and ABI, which play a snapshot.

add_library(stand_in_common STATIC)
gpuscope_add_folders(stand_in_common sim/stage sim/common)
target_include_directories(stand_in_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stand_in_common PUBLIC gpuscope_core)

if(NOT WIN32)
  gpuscope_add_folders(gpuscope_tool sim/command)
  target_link_libraries(gpuscope_tool PUBLIC stand_in_common)
endif()

function(gpuscope_stand_in folder linux_name windows_name)
  set(target stand_in_${folder})
  add_library(${target} SHARED)
  gpuscope_add_folders(${target} sim/${folder})
  target_link_libraries(${target} PRIVATE stand_in_common)
  gpuscope_stand_alone(${target})
  if(WIN32)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${windows_name} PREFIX "")
  else()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${linux_name} SOVERSION 1)
    target_link_options(${target} PRIVATE -Wl,--exclude-libs,ALL -Wl,-Bsymbolic)
  endif()
endfunction()

gpuscope_stand_in(nvml nvidia-ml nvml)
gpuscope_stand_in(cuda cuda nvcuda)
