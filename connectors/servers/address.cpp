#include "connectors/servers/address.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weir::connectors {

std::string without_login(const std::string& address) {
  if (const std::size_t scheme = address.find("://"); scheme != address.npos) {
    const std::string rest = address.substr(scheme + 3, address.find('?') - scheme - 3);
    const std::string place = rest.substr(rest.rfind('@') + 1);
    return place.contains('/') ? place : address;
  }

  std::vector<std::string> kept;
  bool names_a_database = false;
  for (const std::string& setting : split(address, address.contains(';') ? ";" : " ")) {
    const std::string_view name = trim(std::string_view(setting).substr(0, setting.find('=')));
    names_a_database = names_a_database || is_one_of(name, "dbname database");
    if (is_one_of(name, "host hostaddr server servername dsn port dbname database"))
      kept.push_back(lower(trim(setting)));
  }
  std::ranges::sort(kept);
  return names_a_database ? join(kept, ";") : address;
}

}  // namespace weir::connectors
