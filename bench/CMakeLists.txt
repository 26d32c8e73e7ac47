add_executable(floor floor.cpp)
target_link_libraries(floor PRIVATE ${CMAKE_DL_LIBS})
gpuscope_stand_alone(floor)

add_executable(sample sample.cpp)
target_link_libraries(sample PRIVATE gpuscope_core)
gpuscope_stand_alone(sample)

add_executable(owners owners.cpp)
target_link_libraries(owners PRIVATE gpuscope_core)
gpuscope_stand_alone(owners)
