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
    "_zbrs_install_result([==[$<TARGET_FILE:${member}>]==] [==[${output}]==] [==[${mark}]==])\n")
  set_property(TARGET ${name} APPEND_STRING PROPERTY ZBRS_SWAPS
    "$<TARGET_FILE:${member}>\n${output}\n")
endfunction()

function(_zbrs_add_install_rule name)
  get_property(script GLOBAL PROPERTY ZBRS_${name}_script)
  set(components "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
    set(components ALL_COMPONENTS)
  endif()
  install(CODE "string(TOLOWER \"\${CMAKE_INSTALL_CONFIG_NAME}\" zbrs_config)
  include(\"${script}\" OPTIONAL)" ${components})
endfunction()

# `success` is a file that exists only if the step has succeeded.
function(_zbrs_install_results success)
  string(CONFIGURE [[
include([==[@CMAKE_CURRENT_FUNCTION_LIST_DIR@/install-results.cmake]==])
set(zbrs_step @name@)
set(zbrs_success [==[@success@]==])
set(zbrs_objcopy [==[@CMAKE_OBJCOPY@]==])
set(zbrs_strip [==[@CMAKE_STRIP@]==])
$<GENEX_EVAL:$<TARGET_PROPERTY:@name@,ZBRS_INSTALLS>>]] text @ONLY)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-install-")
  file(GENERATE OUTPUT "${script}$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${text}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  string(TOLOWER "${CMAKE_BUILD_TYPE}" config)
  if(is_multi_config)
    set(config "\${zbrs_config}")
  endif()
  set_property(GLOBAL PROPERTY ZBRS_${name}_script "${script}${config}.cmake")

  # The rule must follow the project's own, in whichever directory the install
  # starts.
  set(directory "${CMAKE_CURRENT_SOURCE_DIR}")
  while(NOT directory STREQUAL "")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${directory}]==]
      CALL _zbrs_add_install_rule ${name})")
    get_directory_property(directory DIRECTORY "${directory}" PARENT_DIRECTORY)
  endwhile()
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
