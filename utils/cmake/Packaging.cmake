# Installs the CMake package, the dh add-on, the systemd unit and the manual,
# and describes the Debian package.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/zbrs)
configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/zbrsConfig.cmake.in package/zbrsConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(package/zbrsConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/package/zbrsConfig.cmake
              ${PROJECT_BINARY_DIR}/package/zbrsConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/ZbrsInstall.cmake
              ${CMAKE_CURRENT_LIST_DIR}/ZbrsOptimize.cmake
              ${CMAKE_CURRENT_LIST_DIR}/ZbrsPgo.cmake
              ${CMAKE_CURRENT_LIST_DIR}/ZbrsTrees.cmake
              ${CMAKE_CURRENT_LIST_DIR}/build-again.sh
              ${CMAKE_CURRENT_LIST_DIR}/install-results.cmake
              ${CMAKE_CURRENT_LIST_DIR}/link.sh
              ${CMAKE_CURRENT_LIST_DIR}/run-step.sh
              ${CMAKE_CURRENT_LIST_DIR}/with-results.sh
        DESTINATION ${package_dir})
install(PROGRAMS utils/package/dh_zbrs TYPE BIN)
install(FILES utils/package/zbrs.pm
        DESTINATION ${CMAKE_INSTALL_DATADIR}/perl5/Debian/Debhelper/Sequence)
# The prefix can change until the install, as it does for the Debian package.
install(CODE "
  set(bindir [==[${CMAKE_INSTALL_BINDIR}]==])
  cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  configure_file([==[${PROJECT_SOURCE_DIR}/utils/package/zbrs-record@.service.in]==]
                 [==[${PROJECT_BINARY_DIR}/package/zbrs-record@.service]==] @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/package/zbrs-record@.service
        DESTINATION lib/systemd/system)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The zbrs maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "zbrs records the branches that a program takes, with branch hardware or
without it, turns them into a profile, and has llvm-bolt optimise the program.")
set(CPACK_STRIP_FILES ON)
# Whatever the packager's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS bolt-${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_PROVIDES dh-sequence-zbrs)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libbolt-${LLVM_VERSION_MAJOR}-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "bash-completion, cmake, debhelper, python3-cryptography, python3-distributed")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
