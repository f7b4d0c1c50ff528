# The keywords PGO and PROPELLER of zbrs_optimize(), whose variables these
# functions read.
#
# A target can have only one set of flags. So the whole project is configured
# again, in a tree for training and in one that applies the profile. There
# ZBRS_PGO_STEP names the step to build, and ZBRS_PGO_STAGE is "train" or "use".
# The step leaves its results in the tree, from where build-again.sh copies them.
#
# Both of Propeller's builds are made in the "use" tree. ThinLTO names functions
# by a hash of their file, which in another tree would differ.

include("${CMAKE_CURRENT_LIST_DIR}/ZbrsTrees.cmake")

function(_zbrs_check_pgo_arguments)
  set(fault "")
  set(has_bolt_keywords FALSE)
  if(arg_VERIFY OR NOT "${arg_PROFILE}${arg_SAVE_PROFILE}${arg_BOLT_ARGS}" STREQUAL "")
    set(has_bolt_keywords TRUE)
  endif()
  set(for_bolt "VERIFY, MIN_SPEEDUP, PROFILE, SAVE_PROFILE and BOLT_ARGS are for BOLT")
  if(arg_PROPELLER AND has_bolt_keywords)
    set(fault "${for_bolt}; leave them out, or PROPELLER")
  elseif(arg_PROPELLER AND (arg_COMMAND STREQUAL "" OR NOT arg_PID STREQUAL ""))
    set(fault "PROPELLER trains a build of its own; give TRAIN COMMAND, and no PID")
  elseif(NOT arg_PGO)
    if((arg_NO_BOLT AND NOT arg_PROPELLER)
       OR NOT "${arg_PGO_PROFILE}${arg_SAVE_PGO_PROFILE}" STREQUAL "")
      set(fault "NO_BOLT, PGO_PROFILE and SAVE_PGO_PROFILE need PGO; add that")
    endif()
  elseif(NOT arg_PID STREQUAL "")
    set(fault "PGO trains two builds, and PID runs only one; give TRAIN COMMAND")
  elseif("${arg_COMMAND}${arg_PGO_PROFILE}" STREQUAL "")
    set(fault "PGO has no workload; give TRAIN COMMAND or PGO_PROFILE")
  elseif(NOT (arg_PGO_PROFILE STREQUAL "" OR arg_SAVE_PGO_PROFILE STREQUAL ""))
    set(fault "with PGO_PROFILE there is nothing new to save; leave out one of them")
  elseif(arg_NO_BOLT AND has_bolt_keywords)
    set(fault "${for_bolt}; leave them out, or NO_BOLT")
  endif()
  if(fault)
    message(FATAL_ERROR "zbrs_optimize: ${fault}")
  endif()
endfunction()

# Sets `variable` to `roots` and the project's libraries that they link.
function(_zbrs_find_linked variable roots)
  set(found "")
  while(NOT roots STREQUAL "")
    list(POP_FRONT roots each)
    get_property(aliased TARGET ${each} PROPERTY ALIASED_TARGET)
    if(aliased)
      set(each ${aliased})
    endif()
    if(each IN_LIST found)
      continue()
    endif()
    list(APPEND found ${each})
    get_property(private TARGET ${each} PROPERTY LINK_LIBRARIES)
    get_property(public TARGET ${each} PROPERTY INTERFACE_LINK_LIBRARIES)
    get_property(sources TARGET ${each} PROPERTY SOURCES)
    string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
    set(items ${private} ${public} ${objects})
    list(FILTER items EXCLUDE REGEX "/")
    # A name may stand inside a generator expression.
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${items}")
    foreach(name IN LISTS names)
      if(TARGET "${name}")
        list(APPEND roots ${name})
      endif()
    endforeach()
  endwhile()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Sets `variable` to a condition: the user's flags for `language` lack -g, which
# a lesser level after it would override.
function(_zbrs_lacks_debug_flag variable member language)
  get_property(directory TARGET ${member} PROPERTY SOURCE_DIR)
  get_directory_property(common DIRECTORY "${directory}"
                         DEFINITION CMAKE_${language}_FLAGS)
  set(conditions 0)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE ITEMS "")
    string(TOUPPER "${config}" suffix)
    get_directory_property(own DIRECTORY "${directory}"
                           DEFINITION CMAKE_${language}_FLAGS_${suffix})
    if(NOT " ${common} ${own} " MATCHES " -g([23]|gdb[23]?|lldb|dwarf[^ ]*)? ")
      string(APPEND conditions ",$<CONFIG:${config}>")
    endif()
  endforeach()
  set(${variable} "$<OR:${conditions}>" PARENT_SCOPE)
endfunction()

function(_zbrs_add_pgo_flags member compiler)
  set(profile "${CMAKE_BINARY_DIR}/zbrs-profile-$<CONFIG>")
  # build-again.sh writes the profile, its header, and the files of flags.
  if(compiler STREQUAL "Clang")
    set(debug -gline-tables-only)
    # A static function's name has a hash of its file's path.
    set(flags "@${CMAKE_BINARY_DIR}/zbrs-names-$<CONFIG>"
              "-fmacro-prefix-map=${CMAKE_BINARY_DIR}=${ZBRS_PGO_USER_BUILD}")
    if(arg_PGO)
      list(APPEND flags -fdebug-info-for-profiling)
    endif()
    # Clang cannot encode the probes of a function that Propeller has split.
    if(NOT kind STREQUAL "propeller")
      list(APPEND flags -fpseudo-probe-for-profiling)
    endif()
    set(use "-fprofile-sample-use=${profile}" -Wno-error=backend-plugin)
    # Code that is merged loses its probes.
    set(training simplifycfg-sink-common=false simplifycfg-hoist-common=false
        enable-tail-merge=false phi-node-folding-threshold=0
        two-entry-phi-node-folding-threshold=0 bonus-inst-threshold=0)
    list(TRANSFORM training PREPEND "SHELL:-mllvm -")
    list(APPEND training -fno-lto -fno-whole-program-vtables
         -fno-virtual-function-elimination -fno-sanitize=cfi)
  else()
    set(debug -g1)
    set(flags "")
    set(use "-fauto-profile=${profile}")
    set(training "")
  endif()
  list(APPEND flags "-include${profile}.h")
  if(ZBRS_PGO_STAGE STREQUAL "train")
    list(APPEND flags ${training})
  elseif(arg_PGO)
    list(APPEND flags ${use})
    list(GET use 0 for_lto)
    target_link_options(${member} PRIVATE "${for_lto}")
  endif()
  if(kind STREQUAL "propeller" AND ZBRS_PGO_STAGE STREQUAL "use")
    set(layout "@${CMAKE_BINARY_DIR}/zbrs-layout-$<CONFIG>")
    list(APPEND flags -ffunction-sections "${layout}.compile")
    target_link_options(${member} PRIVATE -fuse-ld=lld "${layout}.link")
  endif()
  foreach(language IN ITEMS C CXX)
    set(applies "$<COMPILE_LANG_AND_ID:${language},${compiler}>")
    _zbrs_lacks_debug_flag(lacks ${member} ${language})
    target_compile_options(${member} BEFORE PRIVATE
                           "$<$<AND:${applies},${lacks}>:${debug}>")
    foreach(flag IN LISTS flags)
      target_compile_options(${member} PRIVATE "$<${applies}:${flag}>")
    endforeach()
  endforeach()
endfunction()

# Runs when the whole project has been read, as a library may be linked later.
function(_zbrs_finish_pgo name)
  foreach(variable IN ITEMS target members kind compiler trees stages arg_PGO
                            arg_OUTPUT_DIR)
    get_property(${variable} GLOBAL PROPERTY ZBRS_${name}_${variable})
  endforeach()
  set(arg_OUTPUT "")
  if(ZBRS_PGO_STEP STREQUAL name)
    _zbrs_confine_outputs("${CMAKE_SOURCE_DIR}")
  elseif(NOT ZBRS_PGO_STEP)
    foreach(stage IN LISTS stages)
      _zbrs_configure_tree("${trees}-${stage}" -DZBRS_PGO_STEP=${name}
        -DZBRS_PGO_STAGE=${stage} "-DZBRS_PGO_USER_BUILD=${CMAKE_BINARY_DIR}")
    endforeach()
  endif()

  _zbrs_find_linked(linked "${members}")
  foreach(each IN LISTS linked)
    get_property(type TARGET ${each} PROPERTY TYPE)
    get_property(imported TARGET ${each} PROPERTY IMPORTED)
    if(imported OR type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
      continue()
    endif()
    if(ZBRS_PGO_STEP STREQUAL name)
      _zbrs_add_pgo_flags(${each} ${compiler})
    endif()
    if(type STREQUAL "SHARED_LIBRARY" AND NOT each IN_LIST members)
      if(kind STREQUAL "bolt")
        _zbrs_add_bolt_flags(${each})
      endif()
      add_dependencies(${name} ${each})
      _zbrs_name_output(output ${each})
      get_property(rival GLOBAL PROPERTY "ZBRS_WRITER_OF_${output}")
      if(rival AND NOT ZBRS_PGO_STEP)
        message(FATAL_ERROR "zbrs_optimize: ${rival} and ${name} would both write "
                "the result for '${each}'; give each an OUTPUT_DIR of its own")
      endif()
      set_property(GLOBAL PROPERTY "ZBRS_WRITER_OF_${output}" ${name})
      _zbrs_note_result(${each} "${output}")
      set_property(TARGET ${name} APPEND_STRING PROPERTY ZBRS_LIBRARIES
                   "$<TARGET_FILE:${each}>\n")
      set_property(TARGET ${name} APPEND_STRING PROPERTY ZBRS_COPIES
                   "zbrs-results-$<CONFIG>/$<TARGET_FILE_NAME:${each}>\n${output}\n")
    endif()
  endforeach()
endfunction()

# Sets `variable` to the id of the compiler of the target's own sources.
function(_zbrs_find_compiler variable)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.c$")
  if(CMAKE_CXX_COMPILER_ID AND NOT sources)
    set(${variable} "${CMAKE_CXX_COMPILER_ID}" PARENT_SCOPE)
  else()
    set(${variable} "${CMAKE_C_COMPILER_ID}" PARENT_SCOPE)
  endif()
endfunction()

# Arranges for the other trees, or turns PGO off. In those trees, it redirects
# the results.
macro(_zbrs_begin_pgo)
  _zbrs_find_compiler(compiler)
  set(trees "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}")
  set(stages use)
  if(arg_PGO AND arg_PGO_PROFILE STREQUAL "")
    list(APPEND stages train)
  endif()
  if(arg_PROPELLER AND NOT compiler STREQUAL "Clang")
    message(FATAL_ERROR "zbrs_optimize: PROPELLER needs Clang and lld, and not "
                        "'${compiler}'; leave it out, and BOLT does the job")
  elseif(NOT compiler MATCHES "^(Clang|GNU)$")
    message(FATAL_ERROR "zbrs_optimize: PGO needs Clang or GCC, and not "
                        "'${compiler}'; leave it out")
  elseif(compiler STREQUAL "GNU" AND NOT arg_NO_BOLT
         AND "${arg_PGO_PROFILE}${arg_SAVE_PGO_PROFILE}" STREQUAL "")
    message(STATUS "zbrs_optimize: '${target}' gets only BOLT, as GCC gains no "
                   "more from a sample profile; for PGO, compile with Clang")
    set(recompiles FALSE)
  else()
    foreach(variable IN ITEMS target members kind compiler trees stages arg_PGO
                              arg_OUTPUT_DIR)
      set_property(GLOBAL PROPERTY ZBRS_${name}_${variable} "${${variable}}")
    endforeach()
    cmake_language(EVAL CODE "cmake_language(DEFER
      DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _zbrs_finish_pgo ${name})")
    set(binaries "$<GENEX_EVAL:$<TARGET_PROPERTY:${name},ZBRS_LIBRARIES>>")
  endif()

  if(ZBRS_PGO_STEP STREQUAL name)
    set(arg_OUTPUT "")
    set(arg_OUTPUT_DIR "${CMAKE_BINARY_DIR}/zbrs-results-$<CONFIG>")
    if(NOT arg_SAVE_PROFILE STREQUAL "")
      cmake_path(GET arg_SAVE_PROFILE FILENAME saved)
      set(arg_SAVE_PROFILE "${CMAKE_BINARY_DIR}/zbrs-saved-$<CONFIG>/${saved}")
    endif()
  endif()
  # BOLT's stored profile leaves nothing to train for.
  if(NOT arg_PROFILE STREQUAL "" AND (ZBRS_PGO_STAGE STREQUAL "use" OR NOT recompiles))
    set(arg_RUNS "")
    set(arg_MAX_TRAINING "")
    set(arg_SOURCE "")
    if(NOT arg_VERIFY)
      foreach(keyword IN ITEMS COMMAND PREPARE READY READY_TIMEOUT LOAD)
        set(arg_${keyword} "")
      endforeach()
    endif()
  endif()
endmacro()

# Adds the rule of the training tree, and sets `variable` as _zbrs_add_step() does.
function(_zbrs_add_training_step variable)
  set(format llvm-sample)
  if(compiler STREQUAL "GNU")
    set(format gcc-afdo)
  endif()
  set(profile "${arg_OUTPUT_DIR}/profile")
  _zbrs_spell_command(
    words "${binaries}--save-profile=${profile}\n--profile-format=${format}\n"
    ${training})
  _zbrs_add_step(links "${stem}" "${words}" "${profile}" "${inputs}"
                 "Training ${target} for the compiler")
  set(${variable} "${links}" PARENT_SCOPE)
endfunction()

# Adds the target by which build-again.sh trains the build with an address map.
function(_zbrs_add_layout_step)
  set(prefix "${CMAKE_BINARY_DIR}/zbrs-layout-$<CONFIG>")
  _zbrs_spell_command(
    words "${binaries}--save-profile=${prefix}\n--profile-format=propeller\n"
    ${training})
  _zbrs_add_step(links "${stem}-layout" "${words}" "${prefix}_cc_profile.txt"
                 "${inputs}" "Training ${target} for Propeller")
  add_custom_target(${name}-layout DEPENDS ${links})
endfunction()

# Adds a rule that builds the step in another tree. `copies` has pairs of lines.
function(_zbrs_add_stage variable stage profile copies outputs comment)
  list(JOIN members " " targets)
  set(layout "")
  if(arg_PROPELLER AND stage STREQUAL "use")
    set(layout ${name}-layout)
  endif()
  string(JOIN "\n" words sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build-again.sh"
         "${CMAKE_COMMAND}" "${trees}-${stage}" "$<CONFIG>" ${name} "${targets}"
         "${profile}" "${layout}" "${stem}.inputs" "${copies}")
  _zbrs_add_step(links "${stem}-${stage}" "${words}" "${outputs}" "${inputs}"
                 "${comment}")
  set(${variable} "${links}" PARENT_SCOPE)
endfunction()

# Adds the rules of the user's tree, and sets `variable` likewise.
function(_zbrs_add_pgo_steps variable)
  # The other trees read the arguments themselves, and must see each change.
  _zbrs_spell_command(keywords "${arg_VERIFY}${arg_BOLT_ARGS}${arg_VERIFY_FILES}"
                      ${path_lists} ${flags})
  file(GENERATE OUTPUT "${stem}.keywords" CONTENT "${keywords}")
  list(APPEND inputs "${stem}.keywords")
  string(JOIN "\n" read ${arg_PROFILE} ${arg_OLD_BINARY} ${arg_PGO_PROFILE} "")
  file(GENERATE OUTPUT "${stem}.inputs" CONTENT "${binaries}${arg_COMMAND}${read}")

  set(profile "${arg_PGO_PROFILE}")
  if(arg_PGO AND profile STREQUAL "")
    set(profile "${arg_SAVE_PGO_PROFILE}")
    if(profile STREQUAL "")
      set(profile "${stem}.profile")
    endif()
    _zbrs_add_stage(trained train ""
                    "zbrs-results-$<CONFIG>/profile\n${profile}\n" "${profile}"
                    "Compiling ${target} for training")
    list(APPEND inputs ${trained})
  endif()

  if(arg_OUTPUT_DIR STREQUAL "")
    set(copies "$<GENEX_EVAL:$<TARGET_PROPERTY:${name},ZBRS_COPIES>>")
    foreach(each output IN ZIP_LISTS members outputs)
      string(APPEND copies "zbrs-results-$<CONFIG>/$<TARGET_FILE_NAME:${each}>\n${output}\n")
    endforeach()
  else()
    set(copies "zbrs-results-$<CONFIG>\n${arg_OUTPUT_DIR}\n")
  endif()
  if(NOT arg_SAVE_PROFILE STREQUAL "")
    cmake_path(GET arg_SAVE_PROFILE FILENAME saved)
    string(APPEND copies "zbrs-saved-$<CONFIG>/${saved}\n${arg_SAVE_PROFILE}\n")
  endif()
  _zbrs_add_stage(links use "${profile}" "${copies}" "${outputs}"
                  "Compiling ${target} with its profile")
  set(${variable} "${links}" PARENT_SCOPE)
endfunction()
