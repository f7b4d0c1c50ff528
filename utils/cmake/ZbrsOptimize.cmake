# Defines zbrs_optimize(), which docs/build-step.md describes.
#
# The words of the user's command never enter a CMake list, which would split
# them at ";" and drop the empty ones, nor a build rule, which would give ">"
# and "$(X)" a meaning. They go to a file, one to a line, for run-step.sh. The
# file is rewritten only when it differs, so it also tracks the command.

cmake_policy(VERSION 3.20...3.25)

# Makes the path in `variable` absolute, unless the generator is to supply it.
function(_zbrs_make_absolute variable base)
  if(NOT "${${variable}}" MATCHES "^\\$<")
    cmake_path(ABSOLUTE_PATH ${variable} BASE_DIRECTORY "${base}")
    set(${variable} "${${variable}}" PARENT_SCOPE)
  endif()
endfunction()

# Appends to `variable` the targets and source files that the lines of `words`
# name. A file in the build tree may be the workload's output, and is left out.
function(_zbrs_find_inputs variable words directory)
  set(inputs "${${variable}}")
  string(REGEX MATCHALL "\\$<TARGET_FILE:[^$>]+>" references "${words}")
  list(TRANSFORM references REPLACE "\\$<TARGET_FILE:(.+)>" "\\1")
  list(APPEND inputs ${references})
  while(words MATCHES "^(-[^=\n]*=)?([^\n]*)\n(.*)$")
    string(CONCAT path "${CMAKE_MATCH_2}")
    set(words "${CMAKE_MATCH_3}")
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${directory}" NORMALIZE)
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${path}" in_source)
    cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${path}" in_build)
    # The build tree may hold the source tree, as well as lie in it.
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${CMAKE_BINARY_DIR}" build_is_inside)
    if(in_source AND NOT (in_build AND build_is_inside)
       AND EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
      list(APPEND inputs "${path}")
    endif()
  endwhile()
  set(${variable} "${inputs}" PARENT_SCOPE)
endfunction()

# Gives the target in `variable` its flags, and replaces an alias by its name.
function(_zbrs_prepare_target variable)
  set(target "${${variable}}")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "zbrs_optimize: there is no target '${target}'; "
                        "define it first, and name it after TARGET")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "zbrs_optimize: '${target}' is a ${type}; name the "
                        "executable or shared library that links it")
  elseif(NOT imported)
    target_link_options(${target} PRIVATE LINKER:--emit-relocs)
    # llvm-bolt splits by the profile, where GCC can only guess.
    target_compile_options(${target} PRIVATE
      $<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-fno-reorder-blocks-and-partition>)
  endif()
  set(${variable} ${target} PARENT_SCOPE)
endfunction()

function(zbrs_optimize)
  set(switches ALL VERIFY TRAIN)
  # Each of these becomes the flag of its name.
  set(flags PROFILE SAVE_PROFILE OLD_BINARY OUTPUT_DIR RUNS SOURCE BOLT PREPARE
            READY READY_TIMEOUT LOAD PID DURATION)
  set(values TARGET OUTPUT WORKING_DIRECTORY ${flags})
  set(lists COMMAND DEPENDS BOLT_ARGS LIBRARIES VERIFY_FILES)
  foreach(name IN LISTS switches values lists)
    set(arg_${name} "")
  endforeach()

  set(keyword "")
  set(index 0)
  while(index LESS ARGC)
    string(CONCAT word "${ARGV${index}}")
    math(EXPR index "${index} + 1")
    if(word MATCHES "\n")
      message(FATAL_ERROR "zbrs_optimize: an argument holds a line break; "
                          "put it in a script, and name that as the COMMAND")
    elseif(keyword IN_LIST values)
      set(arg_${keyword} "${word}")
      set(keyword "")
    elseif(word IN_LIST switches)
      set(arg_${word} TRUE)
      set(keyword "")
    elseif(word IN_LIST values OR word IN_LIST lists)
      set(keyword ${word})
    elseif(keyword STREQUAL "COMMAND")
      if(arg_COMMAND STREQUAL "" AND TARGET "${word}")
        set(word "$<TARGET_FILE:${word}>")
      endif()
      string(APPEND arg_COMMAND "${word}\n")
    elseif(keyword STREQUAL "BOLT_ARGS")
      string(APPEND arg_BOLT_ARGS "--bolt-arg=${word}\n")
    elseif(keyword STREQUAL "VERIFY_FILES")
      string(APPEND arg_VERIFY_FILES "--verify-file=${word}\n")
      set(arg_VERIFY TRUE)
    elseif(keyword MATCHES "^(DEPENDS|LIBRARIES)$")
      list(APPEND arg_${keyword} "${word}")
    else()
      message(FATAL_ERROR "zbrs_optimize: unexpected '${word}'; the workload "
                          "goes after TRAIN COMMAND")
    endif()
  endwhile()

  if(keyword IN_LIST values)
    message(FATAL_ERROR "zbrs_optimize: ${keyword} needs a value")
  endif()
  set(target "${arg_TARGET}")
  _zbrs_prepare_target(target)
  if("${arg_COMMAND}${arg_PROFILE}${arg_PID}" STREQUAL "")
    message(FATAL_ERROR "zbrs_optimize: '${arg_TARGET}' has no workload; give "
                        "TRAIN COMMAND or PROFILE")
  elseif(arg_COMMAND STREQUAL "" AND arg_VERIFY)
    message(FATAL_ERROR "zbrs_optimize: VERIFY runs the workload; give "
                        "TRAIN COMMAND too")
  elseif(NOT (arg_COMMAND STREQUAL "" OR arg_PROFILE STREQUAL "" OR arg_VERIFY))
    message(FATAL_ERROR "zbrs_optimize: with PROFILE, the workload would never "
                        "run; leave out one of them, or add VERIFY")
  elseif(NOT (arg_OUTPUT STREQUAL ""
              OR "${arg_OUTPUT_DIR}${arg_LIBRARIES}" STREQUAL ""))
    message(FATAL_ERROR "zbrs_optimize: OUTPUT names one file; with LIBRARIES, "
                        "give only OUTPUT_DIR")
  endif()

  _zbrs_make_absolute(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  foreach(name IN ITEMS OUTPUT OUTPUT_DIR SAVE_PROFILE)
    if(NOT arg_${name} STREQUAL "")
      _zbrs_make_absolute(arg_${name} "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
  endforeach()
  set(inputs ${arg_DEPENDS})
  foreach(name IN ITEMS PROFILE OLD_BINARY)
    if(NOT arg_${name} STREQUAL "")
      _zbrs_make_absolute(arg_${name} "${CMAKE_CURRENT_SOURCE_DIR}")
      file(GLOB contents CONFIGURE_DEPENDS "${arg_${name}}/*")
      list(APPEND inputs "${arg_${name}}" ${contents})
    endif()
  endforeach()
  _zbrs_find_inputs(inputs "${arg_COMMAND}${arg_PREPARE}\n${arg_READY}\n${arg_LOAD}\n"
                    "${arg_WORKING_DIRECTORY}")

  set(binaries "")
  set(outputs "")
  foreach(each IN LISTS arg_LIBRARIES target)
    if(NOT each STREQUAL target)
      _zbrs_prepare_target(each)
    endif()
    list(APPEND inputs ${each})
    string(APPEND binaries "$<TARGET_FILE:${each}>\n")
    if(NOT arg_OUTPUT STREQUAL "")
      set(output "${arg_OUTPUT}")
      string(APPEND binaries "-o\n${output}\n")
    elseif(arg_OUTPUT_DIR STREQUAL "")
      set(output "$<TARGET_FILE:${each}>.bolt")
    else()
      set(output "${arg_OUTPUT_DIR}/$<TARGET_FILE_NAME:${each}>")
    endif()
    list(APPEND outputs "${output}")
  endforeach()

  get_property(bin GLOBAL PROPERTY ZBRS_BIN_DIR)
  list(JOIN outputs "\n" lines)
  string(CONCAT step "${arg_WORKING_DIRECTORY}\n${arg_SAVE_PROFILE}\n${lines}\n\n"
         "${bin}/zbrs-optimize\n${binaries}${arg_BOLT_ARGS}${arg_VERIFY_FILES}")
  foreach(name IN LISTS flags)
    if(NOT arg_${name} STREQUAL "")
      string(TOLOWER ${name} flag)
      string(REPLACE _ - flag ${flag})
      string(APPEND step "--${flag}=${arg_${name}}\n")
    endif()
  endforeach()
  if(arg_VERIFY)
    string(APPEND step "--verify\n")
  endif()
  if(NOT arg_COMMAND STREQUAL "")
    string(APPEND step "--\n${arg_COMMAND}")
  endif()

  # An OUTPUT cannot depend on where a target lies. A symbolic link to each
  # result stands in: it has the result's age, and is missing when that is.
  string(REPLACE :: - name ${target}-bolt)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-$<CONFIG>")
  file(GENERATE OUTPUT "${stem}.step" CONTENT "${step}")
  set(links "")
  foreach(output IN LISTS outputs)
    list(LENGTH links count)
    list(APPEND links "${stem}.link${count}")
  endforeach()
  add_custom_command(
    OUTPUT ${links}
    COMMAND sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run-step.sh"
            "${stem}.step" "${stem}.link"
    DEPENDS "${stem}.step" ${inputs}
    COMMENT "Optimising ${target} with BOLT"
    USES_TERMINAL VERBATIM)
  add_custom_target(${name} DEPENDS ${links})
  set_property(TARGET ${name} PROPERTY ADDITIONAL_CLEAN_FILES ${outputs})
  if(arg_ALL)
    set_property(TARGET ${name} PROPERTY EXCLUDE_FROM_ALL FALSE)
  endif()
endfunction()
