# Writes a C++ file that holds other files. weir_embed explains the arguments.
string(REPLACE "," ";" folders "${FOLDERS}")
set(entries "")
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*)
  list(FILTER files EXCLUDE REGEX "__pycache__")
  foreach(name IN LISTS files)
    cmake_path(NORMAL_PATH name)
    file(READ ${ROOT}/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "      {\"${name}\", \"${bytes}\"sv},\n")
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"

const std::map<std::string_view, std::string_view>& ${FUNCTION}() {
  using namespace std::string_view_literals;
  static const std::map<std::string_view, std::string_view> files = {
${entries}  };
  return files;
}
")
