#include <dlfcn.h>
#include <array>
#include <mutex>

#include "connectors/connection_string.hpp"
#include "connectors/servers/odbc_handles.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

std::string adapted(const std::string& address) {
  ConnectionString parts(address);
  const std::string driver = lower(parts.find("Driver"));
  // Left to itself, psqlodbc sets savepoints around each statement, which swallow weir's own.
  if ((driver.contains("psqlodbc") || driver.contains("postgres")) &&
      parts.find("Protocol").empty())
    return "Protocol=7.4-0;" + address;
  // FreeTDS comes with weir, and lies beside the driver manager.
  Dl_info manager{};
  if (driver != "freetds" || ::dladdr(reinterpret_cast<void*>(&SQLAllocHandle), &manager) == 0)
    return address;
  const Path file = Path(manager.dli_fname).replace_filename("libtdsodbc.so");
  if (std::filesystem::exists(file)) parts.set("Driver", file.lexically_normal().string());
  return parts.text();
}

[[noreturn]] void refuse_connection(const OdbcHandle& handle) {
  std::vector<std::string> texts;
  bool is_transient = false;
  bool is_login = false;
  bool lacks_driver = false;
  for (const OdbcMessage& message : handle.messages()) {
    if (texts.size() < 3) texts.push_back(message.text);
    // The numbers are Azure SQL's, for a database that is busy, moving or waking.
    is_transient =
        is_transient || message.state.starts_with("08") || message.state.starts_with("HYT") ||
        is_one_of(cat(message.number), "4221 10928 10929 40197 40501 40613 49918 49919 49920");
    is_login = is_login || message.state == "28000" || message.number == 18456 ||
               message.text.contains("password") || message.text.contains("FATAL:  role");
    lacks_driver =
        lacks_driver || message.state.starts_with("IM0") || message.text.contains("Can't open lib");
  }
  fail_to_connect(
      join(texts, " "), is_transient && !is_login,
      is_login ? "check the user and the password"
      : lacks_driver
          ? "set Driver= to FreeTDS, to a name in odbcinst.ini, or to the path of a driver"
          : "check the server and the port, and that it is running");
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
