add_library(kernel-double MODULE Feed.cpp Kernel.cpp Machine.cpp Rules.cpp
            Seam.cpp)
# It is loaded ahead of any sanitizer's runtime, and into perf too.
target_compile_options(kernel-double PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(kernel-double PRIVATE -fno-sanitize=all)
target_link_libraries(kernel-double PRIVATE ${CMAKE_DL_LIBS})

add_executable(open-event OpenEvent.cpp)
set_target_properties(open-event PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-lit kernel-double open-event)
