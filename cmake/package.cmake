# What `cmake --install` writes: all but the libraries, which conda or scripts/bundle.py supplies.

# The archive keeps its libraries in lib/weir, so that in a shared prefix they shadow nobody's.
set(relative_rpath "$ORIGIN/../lib/weir:$ORIGIN/../lib")
# Left to change the path itself, CMake would keep the toolchain's entry, and would pad the built
# program's path with empty entries, which the loader reads as the current folder.
set_target_properties(weir PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                      INSTALL_RPATH "${relative_rpath};${CMAKE_PREFIX_PATH}/lib")
install(PROGRAMS $<TARGET_FILE:weir> DESTINATION bin)
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/weir\"
                   NEW_RPATH [[${relative_rpath}]])")
if(TARGET weir_module)
  set(module_rpath "$ORIGIN:$ORIGIN/..")
  set_target_properties(weir_module PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                               INSTALL_RPATH "${module_rpath};${CMAKE_PREFIX_PATH}/lib")
  install(PROGRAMS $<TARGET_FILE:weir_module> DESTINATION lib/weir)
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/weir/libweir-data.so\"
                     NEW_RPATH [[${module_rpath}]])")
endif()

# Laid out as in the repository, so that the manual's links hold.
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/weir)
install(DIRECTORY docs packaging samples schemas DESTINATION share/weir
        REGEX "/samples/[^/]+/data$" EXCLUDE PATTERN .weir EXCLUDE PATTERN __pycache__ EXCLUDE
        PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                 WORLD_READ WORLD_EXECUTE)

set(completions ${PROJECT_BINARY_DIR}/completions)
install(CODE "set(weir [[$<TARGET_FILE:weir>]])
              set(completions [[${completions}]])")
install(CODE [[
  foreach(shell bash zsh fish)
    execute_process(COMMAND ${weir} completion ${shell} OUTPUT_VARIABLE ${shell}
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  file(WRITE ${completions}/weir "${bash}")
  file(WRITE ${completions}/weir.fish "${fish}")
  # zsh runs this file as the first completion, so it must complete as well as define.
  file(WRITE ${completions}/_weir "#compdef weir\n${zsh}_weir \"$@\"\n")
]])
install(FILES ${completions}/weir DESTINATION share/bash-completion/completions)
install(FILES ${completions}/weir.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${completions}/_weir DESTINATION share/zsh/site-functions)
