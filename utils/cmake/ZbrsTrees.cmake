# Configures the user's project again, in another build tree.

# Keeps this build from writing over the files of the user's own.
function(_zbrs_confine_outputs directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  set(suffixes ${CMAKE_CONFIGURATION_TYPES} ${CMAKE_BUILD_TYPE})
  list(TRANSFORM suffixes TOUPPER)
  list(TRANSFORM suffixes PREPEND _)
  foreach(each IN LISTS targets)
    foreach(suffix IN LISTS suffixes ITEMS "")
      foreach(kind IN ITEMS ARCHIVE LIBRARY RUNTIME)
        set(property ${kind}_OUTPUT_DIRECTORY${suffix})
        get_property(place TARGET ${each} PROPERTY ${property})
        if("${place}" MATCHES "^(/|\\.\\./)")
          cmake_path(ABSOLUTE_PATH place BASE_DIRECTORY "${CMAKE_BINARY_DIR}")
          cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${place}" NORMALIZE is_inside)
          if(NOT is_inside)
            cmake_path(NORMAL_PATH place)
            set_property(TARGET ${each} PROPERTY ${property}
                         "${CMAKE_BINARY_DIR}/zbrs-outside${place}")
          endif()
        endif()
      endforeach()
    endforeach()
  endforeach()
  get_directory_property(below DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(each IN LISTS below)
    _zbrs_confine_outputs("${each}")
  endforeach()
endfunction()

# Writes the cache as a script, for the tree `tree`.
function(_zbrs_write_cache path tree)
  set(text "")
  get_cmake_property(names CACHE_VARIABLES)
  list(SORT names)
  foreach(name IN LISTS names)
    get_property(type CACHE "${name}" PROPERTY TYPE)
    set(value "$CACHE{${name}}")
    string(FIND "${value}" "${CMAKE_BINARY_DIR}" in_build)
    if(type STREQUAL "STATIC" OR (type STREQUAL "INTERNAL" AND
       (name MATCHES "^CMAKE_" OR NOT in_build EQUAL -1)))
      continue()
    elseif(name MATCHES "_OUTPUT_(DIRECTORY|PATH)|^FETCHCONTENT_BASE_DIR$")
      string(REPLACE "${CMAKE_BINARY_DIR}" "${tree}" value "${value}")
    elseif(name MATCHES "^FETCHCONTENT_SOURCE_DIR_(.+)$" AND value STREQUAL "")
      # Nothing is fetched twice.
      FetchContent_GetProperties(${CMAKE_MATCH_1} SOURCE_DIR value)
    endif()
    string(REPLACE UNINITIALIZED STRING type "${type}")
    string(APPEND text
           "set([==[${name}]==] [==[${value}]==] CACHE ${type} \"\")\n")
  endforeach()
  file(WRITE "${path}" "${text}")
endfunction()

# A file that the project configures into its source tree must go on naming the
# user's build tree.
function(_zbrs_restore_sources tree since)
  execute_process(
    COMMAND find -H "${CMAKE_SOURCE_DIR}" -mindepth 1
            ( -name CMakeFiles -o -name .git -o -samefile "${CMAKE_BINARY_DIR}" )
            -prune -o -type f -newer "${since}" -exec grep -lIF -e "${tree}" {} +
    OUTPUT_VARIABLE written ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" written "${written}")
  # CMake's own file(READ) would drop carriage returns.
  string(REGEX REPLACE "[]^$.*|[\\]" "\\\\\\0" old "${tree}")
  string(REGEX REPLACE "[&|\\]" "\\\\\\0" new "${CMAKE_BINARY_DIR}")
  foreach(path IN LISTS written)
    execute_process(COMMAND sed -i "s|${old}|${new}|g" "${path}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

# Further arguments go to cmake. This is not left to build time, when the
# environment may be another.
function(_zbrs_configure_tree tree)
  set(cache "${tree}/zbrs-cache.cmake")
  _zbrs_write_cache("${cache}" "${tree}")
  # A variable that has left the user's cache must leave this one too.
  file(REMOVE "${tree}/CMakeCache.txt")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -S "${CMAKE_SOURCE_DIR}" -B "${tree}"
            -G "${CMAKE_GENERATOR}" -C "${cache}" ${ARGN}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  _zbrs_restore_sources("${tree}" "${cache}")
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "zbrs_optimize: the step needs the project in a second build "
                        "tree, '${tree}', which cannot be configured:\n${errors}")
  endif()
endfunction()
