enable_language(C)
add_executable(c_api c_api.c)
add_executable(c_answers c_answers.c)
# A sanitized C++ library needs the sanitizers' C++ runtime.
set_target_properties(c_api c_answers PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_compile_options(c_api PRIVATE -pedantic-errors)
add_executable(cpp_api cpp_api.cpp)
# Their casts to the driver's functions are what the test is about.
target_compile_options(cpp_api PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

foreach(program c_api c_answers cpp_api)
  target_link_libraries(${program} PRIVATE gpuscope::gpuscope Threads::Threads)
  # Beside the library, where Windows looks for it.
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(WIN32)
    gpuscope_stand_alone(${program})
  endif()
endforeach()
