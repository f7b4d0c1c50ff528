# Defines zbrs_optimize(), which docs/build-step.md describes.
#
# The words of the user's command never enter a CMake list, which would split
# them at ";" and drop the empty ones, nor a build rule, which would give ">"
# and "$(X)" a meaning. They go to a file, one to a line, for run-step.sh. The
# file is rewritten only when it differs, so it also tracks the command.

cmake_policy(VERSION 3.20...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/ZbrsInstall.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ZbrsPgo.cmake")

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

function(_zbrs_add_bolt_flags target)
  get_property(has_flags TARGET ${target} PROPERTY ZBRS_HAS_BOLT_FLAGS)
  if(has_flags)
    return()
  endif()
  set_property(TARGET ${target} PROPERTY ZBRS_HAS_BOLT_FLAGS TRUE)
  target_link_options(${target} PRIVATE LINKER:--emit-relocs)
  _zbrs_name_strip_mark(mark ${target})
  foreach(language IN ITEMS C CXX)
    get_property(launcher TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER
      sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link.sh" "${mark}" ${launcher})
  endforeach()
  # llvm-bolt splits by the profile, where GCC can only guess.
  target_compile_options(${target} PRIVATE
    $<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-fno-reorder-blocks-and-partition>)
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
  elseif(imported AND arg_PGO)
    message(FATAL_ERROR "zbrs_optimize: '${target}' is imported, so it cannot "
                        "be compiled again; leave out PGO")
  elseif(NOT imported AND NOT arg_NO_BOLT)
    _zbrs_add_bolt_flags(${target})
  endif()
  set(${variable} ${target} PARENT_SCOPE)
endfunction()

# Sets `variable` to the caller's result for the target `member`.
function(_zbrs_name_output variable member)
  if(NOT arg_OUTPUT STREQUAL "" AND member STREQUAL target)
    set(${variable} "${arg_OUTPUT}" PARENT_SCOPE)
  elseif(arg_OUTPUT_DIR STREQUAL "")
    set(${variable} "$<TARGET_FILE:${member}>.${kind}" PARENT_SCOPE)
  else()
    set(${variable} "${arg_OUTPUT_DIR}/$<TARGET_FILE_NAME:${member}>" PARENT_SCOPE)
  endif()
endfunction()

# Sets `variable` to the lines that run zbrs-optimize with `words`, the flags for
# the keywords that follow, and the caller's COMMAND.
function(_zbrs_spell_command variable words)
  get_property(bin GLOBAL PROPERTY ZBRS_BIN_DIR)
  # Ctrl-C ends the build, so a short training must replace nothing.
  set(lines "${bin}/zbrs-optimize\n--whole-training\n${words}")
  foreach(name IN LISTS ARGN)
    string(TOLOWER ${name} flag)
    string(REPLACE _ - flag ${flag})
    if(name IN_LIST path_lists)
      foreach(path IN LISTS arg_${name})
        string(APPEND lines "--${flag}=${path}\n")
      endforeach()
    elseif(NOT arg_${name} STREQUAL "")
      string(APPEND lines "--${flag}=${arg_${name}}\n")
    endif()
  endforeach()
  if(NOT arg_COMMAND STREQUAL "")
    string(APPEND lines "--\n${arg_COMMAND}")
  endif()
  set(${variable} "${lines}" PARENT_SCOPE)
endfunction()

# Adds a rule that runs the lines of `words`, and sets `variable` to what stands
# for its `outputs`. An OUTPUT cannot depend on where a target lies. A symbolic
# link to each has the output's age, and is missing when that is.
function(_zbrs_add_step variable stem words outputs inputs comment)
  list(JOIN outputs "\n" lines)
  file(GENERATE OUTPUT "${stem}.step" CONTENT
       "${arg_WORKING_DIRECTORY}\n${arg_SAVE_PROFILE}\n${lines}\n\n${words}")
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
    COMMENT "${comment}"
    USES_TERMINAL VERBATIM)
  set(${variable} "${links}" PARENT_SCOPE)
endfunction()

function(zbrs_optimize)
  set(switches ALL VERIFY TRAIN PGO NO_BOLT NO_INSTALL)
  # Each of these becomes the flag of its name.
  set(training RUNS MAX_TRAINING SOURCE BOLT PREPARE READY READY_TIMEOUT LOAD)
  set(path_lists PROFILE OLD_BINARY)
  set(flags SAVE_PROFILE OUTPUT_DIR PID DURATION MIN_SPEEDUP ${training})
  set(values TARGET OUTPUT WORKING_DIRECTORY PGO_PROFILE SAVE_PGO_PROFILE
             ${flags})
  set(lists COMMAND DEPENDS BOLT_ARGS LIBRARIES VERIFY_FILES ${path_lists})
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
      if(NOT (arg_${keyword} STREQUAL "" OR arg_${keyword} STREQUAL word))
        message(FATAL_ERROR "zbrs_optimize: ${keyword} is given twice; keep one")
      endif()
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
    elseif(keyword IN_LIST path_lists)
      if(NOT word STREQUAL "")
        _zbrs_make_absolute(word "${CMAKE_CURRENT_SOURCE_DIR}")
        list(APPEND arg_${keyword} "${word}")
      endif()
    elseif(keyword MATCHES "^(DEPENDS|LIBRARIES)$")
      list(APPEND arg_${keyword} "${word}")
    else()
      message(FATAL_ERROR "zbrs_optimize: unexpected '${word}'; the workload "
                          "goes after TRAIN COMMAND")
    endif()
  endwhile()

  if(NOT arg_MIN_SPEEDUP STREQUAL "")
    set(arg_VERIFY TRUE)
  endif()
  if(keyword IN_LIST values OR word IN_LIST path_lists)
    message(FATAL_ERROR "zbrs_optimize: ${keyword} needs a value")
  endif()
  _zbrs_check_pgo_arguments()
  set(target "${arg_TARGET}")
  _zbrs_prepare_target(target)
  if("${arg_COMMAND}${arg_PROFILE}${arg_PID}" STREQUAL "" AND NOT arg_NO_BOLT)
    message(FATAL_ERROR "zbrs_optimize: '${arg_TARGET}' has no workload; give "
                        "TRAIN COMMAND or PROFILE")
  elseif(arg_COMMAND STREQUAL "" AND arg_VERIFY)
    message(FATAL_ERROR "zbrs_optimize: VERIFY runs the workload; give "
                        "TRAIN COMMAND too")
  elseif(NOT (arg_COMMAND STREQUAL "" OR arg_PROFILE STREQUAL "" OR arg_VERIFY
              OR (arg_PGO AND arg_PGO_PROFILE STREQUAL "")))
    message(FATAL_ERROR "zbrs_optimize: with PROFILE, the workload would never "
                        "run; leave out one of them, or add VERIFY")
  elseif(NOT (arg_OUTPUT STREQUAL ""
              OR "${arg_OUTPUT_DIR}${arg_LIBRARIES}" STREQUAL ""))
    message(FATAL_ERROR "zbrs_optimize: OUTPUT names one file; with LIBRARIES, "
                        "give only OUTPUT_DIR")
  endif()

  _zbrs_make_absolute(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  foreach(name IN ITEMS OUTPUT OUTPUT_DIR SAVE_PROFILE SAVE_PGO_PROFILE)
    if(NOT arg_${name} STREQUAL "")
      _zbrs_make_absolute(arg_${name} "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
  endforeach()
  set(inputs ${arg_DEPENDS})
  if(NOT arg_PGO_PROFILE STREQUAL "")
    _zbrs_make_absolute(arg_PGO_PROFILE "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  foreach(path IN LISTS arg_PROFILE arg_OLD_BINARY arg_PGO_PROFILE)
    file(GLOB contents CONFIGURE_DEPENDS "${path}/*")
    list(APPEND inputs "${path}" ${contents})
  endforeach()
  _zbrs_find_inputs(inputs "${arg_COMMAND}${arg_PREPARE}\n${arg_READY}\n${arg_LOAD}\n"
                    "${arg_WORKING_DIRECTORY}")

  set(kind bolt)
  if(arg_NO_BOLT)
    set(kind pgo)
  endif()
  string(REPLACE :: - name ${target}-${kind})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-$<CONFIG>")
  set(members "")
  foreach(each IN LISTS arg_LIBRARIES)
    _zbrs_prepare_target(each)
    list(APPEND members ${each})
  endforeach()
  list(APPEND members ${target})
  list(APPEND inputs ${members})
  set(binaries "")
  if(arg_PGO)
    _zbrs_begin_pgo()
  endif()

  set(outputs "")
  foreach(each IN LISTS members)
    string(APPEND binaries "$<TARGET_FILE:${each}>\n")
    _zbrs_name_output(output ${each})
    list(APPEND outputs "${output}")
  endforeach()

  if(arg_PGO AND NOT ZBRS_PGO_STEP STREQUAL name)
    _zbrs_add_pgo_steps(links)
  elseif(arg_PGO AND ZBRS_PGO_STAGE STREQUAL "train")
    _zbrs_add_training_step(links)
  elseif(arg_NO_BOLT)
    _zbrs_add_step(links "${stem}" "cp\n-f\n${binaries}${arg_OUTPUT_DIR}\n"
                   "${outputs}" "${inputs}" "Collecting ${target}")
  else()
    if(NOT arg_OUTPUT STREQUAL "")
      string(APPEND binaries "-o\n${arg_OUTPUT}\n")
    endif()
    if(arg_VERIFY)
      string(APPEND arg_VERIFY_FILES "--verify\n")
    endif()
    _zbrs_spell_command(words "${binaries}${arg_BOLT_ARGS}${arg_VERIFY_FILES}"
                        ${path_lists} ${flags})
    _zbrs_add_step(links "${stem}" "${words}" "${outputs}" "${inputs}"
                   "Optimising ${target} with BOLT")
  endif()
  add_custom_target(${name} DEPENDS ${links})
  set_property(TARGET ${name} PROPERTY ADDITIONAL_CLEAN_FILES ${outputs})
  if(NOT ZBRS_PGO_STEP)
    foreach(each output IN ZIP_LISTS members outputs)
      _zbrs_note_result(${each} "${output}")
    endforeach()
    _zbrs_add_test_target()
    if(NOT arg_NO_INSTALL)
      list(GET links 0 success)
      _zbrs_install_results("${success}")
    endif()
  endif()
  if(arg_ALL)
    set_property(TARGET ${name} PROPERTY EXCLUDE_FROM_ALL FALSE)
  endif()
endfunction()
