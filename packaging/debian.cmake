# CPack runs this on the staged files, before it packs them.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(staged ${CPACK_TEMPORARY_DIRECTORY})
set(share ${staged}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

# cuBLASLt is loaded only on a machine with a GPU, so the package must not depend on it.
if(CPACK_FAULTLINE_CUDA_VERSION)
  file(WRITE ${staged}/debian/shlibs.local "libcublasLt ${CPACK_FAULTLINE_CUDA_VERSION}\n")
endif()

# Debian's zsh looks here.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/faultline.1 COMMAND_ERROR_IS_FATAL ANY)
