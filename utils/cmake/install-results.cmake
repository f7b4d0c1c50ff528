# Part of a project's install script. As soon as CMake has copied a file as it was
# linked, these functions put the result of zbrs_optimize() in its place. So the
# rest of the install, the project's own steps included, works on the result.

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
    _zbrs_run("${objcopy}" -O binary -j .text "${path}" "${code}")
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
    _zbrs_run("${strip}" "${copy}")
  endif()
  _zbrs_run(chmod "--reference=${installed}" "${copy}")
  # The next install keeps a file whose time is within a second of its source's.
  _zbrs_run(touch "--reference=${installed}" "--date=-2 seconds" "${copy}")
  file(RENAME "${copy}" "${installed}")
endfunction()

# Acts if `installed` is a copy of `plain`, a target's file. `result` is what the
# step has made of that. `mark` exists if the target was to be linked stripped.
function(_zbrs_install_result plain result mark)
  if(NOT EXISTS "${plain}")
    return()
  endif()
  # A copy may have been renamed or, before the watch began, stripped.
  cmake_path(GET plain FILENAME name)
  cmake_path(GET installed FILENAME installed_name)
  file(SIZE "${plain}" size)
  file(SIZE "${installed}" installed_size)
  if(NOT (installed_name STREQUAL name OR installed_size EQUAL size))
    return()
  endif()
  _zbrs_hash_code(wanted "${plain}")
  _zbrs_hash_code(present "${installed}")
  if(NOT present STREQUAL wanted)
    return()
  endif()

  set(strips FALSE)
  if(EXISTS "${mark}" OR installed_size LESS size)
    set(strips TRUE)
  endif()
  if(EXISTS "${success}" AND EXISTS "${result}"
     AND "${result}" IS_NEWER_THAN "${plain}")
    message(STATUS "Installing the optimised file: ${installed}")
    _zbrs_replace("${installed}" "${result}" ${strips})
  else()
    message(WARNING "zbrs_optimize: the install has '${name}' as it was linked, "
            "and not optimised; build the target ${step}, and install again")
    if(EXISTS "${mark}")
      _zbrs_run("${strip}" "${installed}")
    endif()
  endif()
endfunction()

function(_zbrs_visit_installed callbacks paths)
  foreach(path IN LISTS paths)
    set(installed "$ENV{DESTDIR}${path}")
    if(EXISTS "${installed}" AND NOT IS_SYMLINK "${installed}"
       AND NOT IS_DIRECTORY "${installed}")
      foreach(callback IN LISTS callbacks)
        cmake_language(CALL ${callback} "${installed}")
      endforeach()
    endif()
  endforeach()
endfunction()

function(_zbrs_note_manifest variable access manifest)
  get_property(seen GLOBAL PROPERTY ZBRS_MANIFEST_LENGTH)
  string(LENGTH "${manifest}" length)
  if(access STREQUAL "MODIFIED_ACCESS" AND length GREATER seen)
    set_property(GLOBAL PROPERTY ZBRS_MANIFEST_LENGTH ${length})
    string(SUBSTRING "${manifest}" ${seen} -1 added)
    list(REMOVE_ITEM added "")
    get_property(callbacks GLOBAL PROPERTY ZBRS_INSTALL_CALLBACKS)
    _zbrs_visit_installed("${callbacks}" "${added}")
  endif()
endfunction()

# Calls `callback` with each file that has been installed, and with each later
# one once its rule has copied it, which adds it to CMake's manifest.
function(_zbrs_watch_install callback)
  _zbrs_visit_installed(${callback} "${CMAKE_INSTALL_MANIFEST_FILES}")
  string(LENGTH "${CMAKE_INSTALL_MANIFEST_FILES}" length)
  set_property(GLOBAL PROPERTY ZBRS_MANIFEST_LENGTH ${length})
  get_property(callbacks GLOBAL PROPERTY ZBRS_INSTALL_CALLBACKS)
  set_property(GLOBAL APPEND PROPERTY ZBRS_INSTALL_CALLBACKS ${callback})
  if(NOT callbacks)
    variable_watch(CMAKE_INSTALL_MANIFEST_FILES _zbrs_note_manifest)
  endif()
endfunction()
