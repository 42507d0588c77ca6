#include <dlfcn.h>
#include <link.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <set>

#include "connectors/connection_string.hpp"
#include "connectors/servers/odbc_handles.hpp"
#include "core/encoding.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

// FreeTDS checks a certificate only for a server that has a `ca file` in its freetds.conf. This
// adds such a server to a copy of that file, and gives its name.
std::string name_checked_server(const ConnectionString& parts) {
  const std::vector<std::string> place = split(parts.find("Server"), "\\");
  const std::string port = parts.find("Port");
  std::string section = cat("host = ", place[0], "\nca file = ", parts.find("CAFile"), "\n");
  section += place.size() > 1 && port.empty() ? "instance = " + place[1]
                                              : "port = " + (port.empty() ? "1433" : port);
  if (std::ranges::count(section, '\n') != 2)
    throw Error("InvalidConfiguration", "A server's name or its CAFile has a line break.");

  static std::mutex mutex;
  static std::set<std::string> written;
  static File settings;
  const std::scoped_lock lock(mutex);
  if (written.empty()) {
    settings = scratch_file();
    const char* own = std::getenv("FREETDSCONF");
    if (own && std::filesystem::exists(own)) settings.write(read_text_file(own));
    ::setenv("FREETDSCONF", settings.alias().c_str(), 1);
  }

  const std::string name = "weir_" + sha256_hex(section).substr(0, 16);
  if (written.insert(name).second)
    settings.write(cat("\n[", name, "]\n", section, "\ncheck certificate hostname = yes\n"));
  return name;
}

std::string adapted(const std::string& address) {
  ConnectionString parts(address);
  const std::string driver = lower(parts.find("Driver"));
  // Left to itself, psqlodbc sets savepoints around each statement, which swallow weir's own.
  if ((driver.contains("psqlodbc") || driver.contains("postgres")) &&
      parts.find("Protocol").empty())
    return "Protocol=7.4-0;" + address;
  if (driver == "freetds" && !parts.find("CAFile").empty()) {
    parts.set("Servername", name_checked_server(parts));
    parts.remove("Server Port CAFile");
  }

  if (driver != "freetds") return address;

  // FreeTDS comes with weir, and lies beside the driver manager.
  static void* const manager = ::dlopen("libodbc.so.2", RTLD_LAZY);
  const link_map* loaded = nullptr;
  if (!manager || ::dlinfo(manager, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0)
    return address;
  const Path file = Path(loaded->l_name).replace_filename("libtdsodbc.so");
  if (std::filesystem::exists(file)) parts.set("Driver", file.lexically_normal().string());
  return parts.text();
}

[[noreturn]] void refuse_connection(const OdbcHandle& handle) {
  std::vector<std::string> texts;
  bool is_transient = false;
  bool is_coming_back = false;
  bool is_login = false;
  bool lacks_driver = false;
  for (const OdbcMessage& message : handle.messages()) {
    if (texts.size() < 3) texts.push_back(message.text);
    is_transient =
        is_transient || message.state.starts_with("08") || message.state.starts_with("HYT");
    // The numbers are Azure SQL's, for a database that is busy, moving or waking.
    is_coming_back =
        is_coming_back || message.text.contains("the database system is") ||
        is_one_of(cat(message.number), "4221 10928 10929 40197 40501 40613 49918 49919 49920");
    is_login = is_login || message.state == "28000" || message.number == 18456 ||
               message.text.contains("password") || message.text.contains("FATAL:  role");
    lacks_driver =
        lacks_driver || message.state.starts_with("IM0") || message.text.contains("Can't open lib");
  }
  Outlook outlook = is_transient && !is_login ? Outlook::MayPass : Outlook::Lasting;
  if (is_coming_back) outlook = Outlook::WillPass;
  fail_to_connect(
      join(texts, " "), outlook,
      is_login ? "check the user and the password"
      : lacks_driver
          ? "set Driver= to FreeTDS, to a name in odbcinst.ini, or to the path of a driver"
          : "check the server and the port, that it is running, and that its certificate is "
            "trusted");
}

}  // namespace

void sign_in(const OdbcHandle& connection, const std::string& address) {
  SQLSetConnectAttr(connection.get(), SQL_ATTR_LOGIN_TIMEOUT, as_pointer(connect_seconds), 0);
  std::u16string text = to_utf16(adapted(address));
  if (!SQL_SUCCEEDED(SQLDriverConnectW(connection.get(), nullptr, wide(text), SQL_NTS, nullptr, 0,
                                       nullptr, SQL_DRIVER_NOPROMPT)))
    refuse_connection(connection);
}

std::string sql_server_driver() {
  std::string best = "FreeTDS";
  std::array<SQLCHAR, 256> name{};
  static std::mutex listing;  // The environment keeps the place in the list.
  const std::scoped_lock lock(listing);
  for (SQLUSMALLINT way = SQL_FETCH_FIRST; SQL_SUCCEEDED(
           SQLDrivers(odbc_environment(), way, name.data(), 255, nullptr, nullptr, 0, nullptr));
       way = SQL_FETCH_NEXT) {
    const std::string found = reinterpret_cast<const char*>(name.data());
    if (found.starts_with("ODBC Driver ") && found.ends_with(" for SQL Server"))
      best = std::max(best, found);
  }
  return best;
}

}  // namespace weir::connectors
