add_library(zbrsTool STATIC
  common/CommandLine.cpp common/Console.cpp common/FlagValues.cpp
  common/ProgressLine.cpp common/Resources.cpp common/Spelling.cpp)
target_include_directories(zbrsTool PUBLIC common)
target_link_libraries(zbrsTool PUBLIC zbrs::Support Boost::program_options)

# For the tools that run a workload.
add_library(zbrsWorkloadTool STATIC
  common/RateFlags.cpp common/WorkloadFlags.cpp common/WorkloadReport.cpp)
target_link_libraries(zbrsWorkloadTool PUBLIC zbrsTool zbrs::Pmu zbrs::Workload)

file(GLOB tools LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} zbrs-*)
add_custom_target(zbrs-tools ALL)

# Installs a manual page and bash completion for `program`, the file that the
# target `tool` builds. Both come from its --help.
function(zbrs_add_manual tool program)
  set(scripts ${PROJECT_SOURCE_DIR}/utils/package)
  install(FILES ${scripts}/completion.bash RENAME ${tool}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${tool}.1.gz)
  list(JOIN tools " " related)
  add_custom_command(
    OUTPUT ${page}
    COMMAND sh ${scripts}/help-to-man.sh ${program} ${page} ${PROJECT_VERSION}
            ${related}
    DEPENDS ${tool} ${program} ${scripts}/help-to-man.sh
            ${scripts}/help-to-man.awk
    VERBATIM)
  add_custom_target(${tool}-manual DEPENDS ${page})
  add_dependencies(zbrs-tools ${tool}-manual)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

# A Python zip application, so nothing but its --help needs Python at build time.
set(fleet ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/zbrs-fleet)
file(GLOB modules CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/zbrs-fleet zbrs-fleet/*.py)
foreach(module IN LISTS modules)
  configure_file(zbrs-fleet/${module} fleet/${module} @ONLY
                 NO_SOURCE_PERMISSIONS)
endforeach()
configure_file(zbrs-fleet/start.sh fleet/start.sh COPYONLY)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
execute_process(
  COMMAND ${CMAKE_COMMAND} -E tar cf modules.zip --format=zip
          --mtime=2000-01-01 ${modules}
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fleet COMMAND_ERROR_IS_FATAL ANY)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E cat start.sh modules.zip OUTPUT_FILE ${fleet}
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fleet COMMAND_ERROR_IS_FATAL ANY)
file(CHMOD ${fleet} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
     GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
add_custom_target(zbrs-fleet)
install(PROGRAMS ${fleet} TYPE BIN)
find_program(ZBRS_PYTHON python3)
if(ZBRS_PYTHON)
  zbrs_add_manual(zbrs-fleet ${fleet})
endif()

set(compiled_tools ${tools})
list(REMOVE_ITEM compiled_tools zbrs-fleet)
foreach(tool IN LISTS compiled_tools)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.cpp)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE zbrsTool)
  target_link_options(${tool} PRIVATE LINKER:--gc-sections,--as-needed)
  add_dependencies(zbrs-tools ${tool})
  install(TARGETS ${tool})
  zbrs_add_manual(${tool} $<TARGET_FILE:${tool}>)
endforeach()
target_link_libraries(zbrs-compare PRIVATE zbrsWorkloadTool)
target_link_libraries(zbrs-convert
                      PRIVATE zbrs::Input zbrs::PerfData zbrs::Rewrite TBB::tbb)
target_link_libraries(zbrs-merge PRIVATE zbrs::Input TBB::tbb)
target_link_libraries(zbrs-optimize PRIVATE zbrsWorkloadTool zbrs::Optimize)
target_link_libraries(zbrs-record PRIVATE zbrsWorkloadTool zbrs::Continuous)
target_link_libraries(zbrs-report PRIVATE zbrs::Input zbrs::Report)
