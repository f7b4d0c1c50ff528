# Has a project's own install rules and tests take the results of zbrs_optimize(),
# whose variables these functions read.

# Sets `variable` to the file by which link.sh says that `member` is to be stripped.
function(_zbrs_name_strip_mark variable member)
  set(${variable} "${CMAKE_BINARY_DIR}/CMakeFiles/zbrs-strips-${member}" PARENT_SCOPE)
endfunction()

# Notes that the step `name` makes `output` of the target `member`.
function(_zbrs_note_result member output)
  _zbrs_name_strip_mark(mark ${member})
  set_property(TARGET ${name} APPEND_STRING PROPERTY ZBRS_INSTALLS
    "  _zbrs_install_result([==[$<TARGET_FILE:${member}>]==] [==[${output}]==] [==[${mark}]==])\n")
  set_property(TARGET ${name} APPEND_STRING PROPERTY ZBRS_SWAPS
    "$<TARGET_FILE:${member}>\n${output}\n")
endfunction()

# Adds an install rule that loads the script of each step. The earlier it comes,
# the more of the project's own install(CODE) works on the results; so
# find_package() adds one too.
function(_zbrs_add_install_rule)
  set(list "${CMAKE_BINARY_DIR}/CMakeFiles/zbrs-install.cmake")
  get_property(is_begun GLOBAL PROPERTY ZBRS_INSTALL_LIST)
  if(NOT is_begun)
    set_property(GLOBAL PROPERTY ZBRS_INSTALL_LIST "${list}")
    file(WRITE "${list}" [[
include_guard(GLOBAL)
string(TOLOWER "${CMAKE_INSTALL_CONFIG_NAME}" zbrs_config)
]])
  endif()
  set(components "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
    set(components ALL_COMPONENTS)
  endif()
  install(CODE "include([==[${list}]==])" ${components})
endfunction()

# `success` is a file that exists only if the step has succeeded.
function(_zbrs_install_results success)
  string(MD5 identifier ${name})
  string(CONFIGURE [[
include([==[@CMAKE_CURRENT_FUNCTION_LIST_DIR@/install-results.cmake]==])
function(_zbrs_install_@identifier@ installed)
  set(step @name@)
  set(success [==[@success@]==])
  set(objcopy [==[@CMAKE_OBJCOPY@]==])
  set(strip [==[@CMAKE_STRIP@]==])
$<GENEX_EVAL:$<TARGET_PROPERTY:@name@,ZBRS_INSTALLS>>endfunction()
_zbrs_watch_install(_zbrs_install_@identifier@)
]] text @ONLY)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-install-")
  file(GENERATE OUTPUT "${script}$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${text}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  string(TOLOWER "${CMAKE_BUILD_TYPE}" config)
  if(is_multi_config)
    set(config "\${zbrs_config}")
  endif()
  # An install may start in this directory, below that of find_package().
  _zbrs_add_install_rule()
  get_property(list GLOBAL PROPERTY ZBRS_INSTALL_LIST)
  file(APPEND "${list}" "include(\"${script}${config}.cmake\" OPTIONAL)\n")
endfunction()

# Adds a target that runs CTest with the results in the place of the targets' files.
function(_zbrs_add_test_target)
  file(GENERATE OUTPUT "${stem}.swaps"
       CONTENT "$<GENEX_EVAL:$<TARGET_PROPERTY:${name},ZBRS_SWAPS>>")
  add_custom_target(${name}-test
    COMMAND sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/with-results.sh" "${stem}.swaps"
            "${CMAKE_CTEST_COMMAND}" --output-on-failure -C "$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,None>"
    WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" USES_TERMINAL VERBATIM)
  add_dependencies(${name}-test ${name})
endfunction()
