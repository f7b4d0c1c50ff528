# Part of a project's install script. CMake has installed the files as they were
# linked, and these functions put the results of zbrs_optimize() in their place.

cmake_policy(VERSION 3.20...3.25)

function(_zbrs_run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets `variable` to a hash of the code of `path`, which neither stripping nor a
# new run path changes; or to nothing, if it is no ELF file.
function(_zbrs_hash_code variable path)
  file(READ "${path}" magic LIMIT 4 HEX)
  set(hash "")
  if(magic STREQUAL "7f454c46")
    # Unlike the build tree, the place of the installed file is writable.
    set(code "${installed}.zbrs-code")
    _zbrs_run("${zbrs_objcopy}" -O binary -j .text "${path}" "${code}")
    file(SHA256 "${code}" hash)
    file(REMOVE "${code}")
  endif()
  set(${variable} "${hash}" PARENT_SCOPE)
endfunction()

function(_zbrs_read_run_path variable path)
  set(old_tag "")
  set(new_tag "")
  file(READ_ELF "${path}" RPATH old_tag RUNPATH new_tag)
  if(new_tag STREQUAL "")
    set(new_tag "${old_tag}")
  endif()
  string(REPLACE ";" ":" new_tag "${new_tag}")
  set(${variable} "${new_tag}" PARENT_SCOPE)
endfunction()

# Replaces `installed` by `result`, with the run path and mode that it has.
function(_zbrs_replace installed result strips)
  set(copy "${installed}.zbrs-new")
  _zbrs_run(install -m 700 "${result}" "${copy}")
  _zbrs_read_run_path(wanted "${installed}")
  _zbrs_read_run_path(present "${copy}")
  if(wanted STREQUAL "")
    file(RPATH_REMOVE FILE "${copy}")
  elseif(NOT wanted STREQUAL present)
    file(RPATH_CHANGE FILE "${copy}" OLD_RPATH "${present}" NEW_RPATH "${wanted}")
  endif()
  if(strips)
    _zbrs_run("${zbrs_strip}" "${copy}")
  endif()
  _zbrs_run(chmod "--reference=${installed}" "${copy}")
  # The next install keeps a file whose time is within a second of its source's.
  _zbrs_run(touch "--reference=${installed}" "--date=-2 seconds" "${copy}")
  file(RENAME "${copy}" "${installed}")
endfunction()

# `plain` is a target's file, and `result` what the step has made of it. `mark`
# exists if the target was to be linked stripped.
function(_zbrs_install_result plain result mark)
  cmake_path(GET plain FILENAME name)
  foreach(path IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
    set(installed "$ENV{DESTDIR}${path}")
    cmake_path(GET path FILENAME installed_name)
    get_property(is_done GLOBAL PROPERTY "ZBRS_DONE_${zbrs_step}_${installed}")
    if(NOT installed_name STREQUAL name OR IS_SYMLINK "${installed}" OR is_done
       OR NOT EXISTS "${plain}")
      continue()
    endif()
    set_property(GLOBAL PROPERTY "ZBRS_DONE_${zbrs_step}_${installed}" TRUE)
    _zbrs_hash_code(wanted "${plain}")
    _zbrs_hash_code(present "${installed}")
    if(NOT present STREQUAL wanted)
      continue()
    endif()

    set(strips "${CMAKE_INSTALL_DO_STRIP}")
    if(EXISTS "${mark}")
      set(strips TRUE)
    endif()
    if(EXISTS "${zbrs_success}" AND EXISTS "${result}"
       AND "${result}" IS_NEWER_THAN "${plain}")
      message(STATUS "Installing the optimised file: ${installed}")
      _zbrs_replace("${installed}" "${result}" "${strips}")
    else()
      message(WARNING "zbrs_optimize: the install has '${name}' as it was linked, "
              "and not optimised; build the target ${zbrs_step}, and install again")
      if(EXISTS "${mark}")
        _zbrs_run("${zbrs_strip}" "${installed}")
      endif()
    endif()
  endforeach()
endfunction()
