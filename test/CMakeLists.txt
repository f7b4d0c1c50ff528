find_package(Catch2 REQUIRED CONFIG)

add_library(zbrsTestMain STATIC unit/Main.cpp)
target_link_libraries(zbrsTestMain PUBLIC Catch2::Catch2 zbrs::Support)
target_include_directories(zbrsTestMain PUBLIC unit)
# Optimising Catch2 and the test bodies costs more time than it saves.
target_compile_options(zbrsTestMain PUBLIC -O0)

add_custom_target(check-unit)
add_custom_target(zbrs-unit-tests)

# unit/<Module>/ holds the tests of lib/<Module>/.
file(GLOB modules LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
list(FILTER modules EXCLUDE REGEX "\\.")
foreach(module IN LISTS modules)
  file(GLOB sources CONFIGURE_DEPENDS unit/${module}/*.cpp)
  add_executable(${module}Tests ${sources})
  target_link_libraries(${module}Tests PRIVATE zbrsTestMain zbrs::${module})
  set_target_properties(${module}Tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  add_custom_target(check-${module} ${module}Tests USES_TERMINAL)
  add_dependencies(check-unit check-${module})
  add_dependencies(zbrs-unit-tests ${module}Tests)
endforeach()
target_link_libraries(AggregateTests PRIVATE TBB::tbb)
target_include_directories(DisasmTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Disasm)
target_include_directories(WorkloadTests
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/Workload)
target_include_directories(RewriteTests
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/Rewrite)
target_include_directories(StaleTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Stale)
target_include_directories(SoftSampleTests
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/SoftSample)
target_include_directories(CollectTests
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/Collect)

# These read the interpreter's private tables, so that no rule goes untested.
target_link_libraries(InterpretTests PRIVATE Zydis::Zydis)
# Only these members of libc.a, or it would take the place of the shared libc.
find_library(static_libc libc.a REQUIRED)
execute_process(COMMAND ${CMAKE_AR} t ${static_libc} OUTPUT_VARIABLE members
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" string_functions "${members}")
list(FILTER string_functions INCLUDE REGEX "-(evex|avx512)")
list(FILTER string_functions EXCLUDE REGEX "case|-rtm|-no-vzeroupper")
add_custom_command(OUTPUT ${string_functions}
  COMMAND ${CMAKE_AR} x ${static_libc} ${string_functions}
  DEPENDS ${static_libc})
# Up to glibc 2.39, strstr has a hidden reference to strchr, which the shared libc
# cannot answer.
if(strstr-avx512.o IN_LIST string_functions)
  add_custom_command(OUTPUT ${string_functions} APPEND
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym strchr=__strchr_evex strstr-avx512.o)
endif()
target_sources(InterpretTests PRIVATE ${string_functions})
target_include_directories(InterpretTests
                           PRIVATE ${PROJECT_SOURCE_DIR}/lib/Interpret)
set_source_files_properties(
  unit/Interpret/Forms.cpp unit/Interpret/Sandbox.cpp unit/Interpret/Trials.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-lit
  ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR} USES_TERMINAL)
add_dependencies(check-lit zbrs-tools)
add_subdirectory(fuzz)
add_subdirectory(interpret)
add_subdirectory(kernel-double)
add_subdirectory(proof)

add_custom_target(check)
add_dependencies(check check-unit check-lit)
