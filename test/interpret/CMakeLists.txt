add_executable(lockstep Lockstep.cpp)
target_link_libraries(lockstep PRIVATE zbrs::Interpret zbrs::SoftSample)
target_include_directories(lockstep
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/SoftSample)
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-lit lockstep InterpretTests)
