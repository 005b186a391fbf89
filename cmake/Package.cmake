# cmake --install, and cpack for a tar.gz and a deb.
include(GNUInstallDirs)

set(data "${CMAKE_INSTALL_DATADIR}/gpuprobe")
if(GPUPROBE_QUICK)
  install(CODE [[message(WARNING "This is the quick start's build, which cannot measure. For one that can: "
                 "cmake --preset local && cmake --build build")]])
endif()
# A wheel has only the components program and data.
install(TARGETS gpuprobe COMPONENT program)
gpuprobe_remove_rpath("${CMAKE_INSTALL_BINDIR}/gpuprobe")
install(DIRECTORY configs examples DESTINATION "${data}" COMPONENT data USE_SOURCE_PERMISSIONS)
install(FILES cmake/copyright DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES README.md LICENSE NOTICE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
# The manual links to these.
file(RELATIVE_PATH from_docs "${CMAKE_INSTALL_FULL_DOCDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/gpuprobe")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
foreach(folder configs examples)
  file(CREATE_LINK "${from_docs}/${folder}" "${PROJECT_BINARY_DIR}/links/${folder}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${folder}" DESTINATION "${CMAKE_INSTALL_DOCDIR}")
endforeach()
install(FILES completions/gpuprobe.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME gpuprobe)
# zsh looks in the first under /usr/local and elsewhere, and Debian's in the second under /usr.
install(FILES completions/_gpuprobe DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES completions/_gpuprobe DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")

set(CPACK_GENERATOR TGZ)
find_program(GPUPROBE_SHLIBDEPS dpkg-shlibdeps)
if(GPUPROBE_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "gpuprobe-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Characterise an NVIDIA GPU, diagnose kernels and time code")
set(CPACK_PACKAGE_DESCRIPTION "It times small kernels, holds the curves against models and known
baselines, and writes JSON tables and HTML reports. To measure, it
needs NVIDIA's driver for CUDA ${CUDAToolkit_VERSION_MAJOR}.")
# Whoever builds a deb maintains it, and Debian's tools take these variables for that.
set(CPACK_PACKAGE_CONTACT "The gpuprobe developers <maintainers@gpuprobe.invalid>")
if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
