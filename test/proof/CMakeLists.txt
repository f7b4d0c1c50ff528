add_executable(prove Prove.cpp)
target_link_libraries(prove PRIVATE zbrs::Rewrite)
target_include_directories(prove PRIVATE ${PROJECT_SOURCE_DIR}/lib/Rewrite)
set_target_properties(prove PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-lit prove)
