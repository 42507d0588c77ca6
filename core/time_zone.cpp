#include "core/time_zone.hpp"

#include <unicode/strenum.h>
#include <unicode/timezone.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

std::string windows_id_of(const icu::UnicodeString& iana_id) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString id;
  std::string text;
  icu::TimeZone::getWindowsID(iana_id, id, status).toUTF8String(text);
  return text;
}

const std::vector<std::string>& all_windows_ids() {
  static const std::vector<std::string> ids = [] {
    NameMap<bool> found;
    UErrorCode status = U_ZERO_ERROR;
    const std::unique_ptr<icu::StringEnumeration> zones(icu::TimeZone::createEnumeration(status));
    while (const icu::UnicodeString* zone = zones->snext(status))
      found[windows_id_of(*zone)] = true;
    found.erase("");
    return keys_of(found);
  }();
  return ids;
}

icu::UnicodeString iana_id_of(std::string_view windows_id) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString id;
  return icu::TimeZone::getIDForWindowsID(icu::UnicodeString::fromUTF8(windows_id), nullptr, id,
                                          status);
}

icu::UnicodeString find_zone(std::string_view windows_id) {
  if (icu::UnicodeString id = iana_id_of(windows_id); !id.isEmpty()) return id;
  for (const std::string& known : all_windows_ids()) {
    if (iequals(known, windows_id)) return iana_id_of(known);
  }
  const std::string meant = windows_id_of(icu::UnicodeString::fromUTF8(windows_id));
  throw Error("UnknownTimeZone", cat("No time zone has the Windows id '", windows_id, "'."),
              meant.empty() ? did_you_mean(windows_id, all_windows_ids())
                            : cat("its Windows id is '", meant, "'"));
}

}  // namespace

struct TimeZone::Rules {
  std::unique_ptr<icu::TimeZone> zone;
};

const std::vector<std::string>& TimeZone::ids() { return all_windows_ids(); }

TimeZone::TimeZone(std::string_view windows_id)
    : rules_(std::make_shared<Rules>(
          std::unique_ptr<icu::TimeZone>(icu::TimeZone::createTimeZone(find_zone(windows_id))))),
      utc_(iequals(windows_id, "UTC")) {}

Ticks TimeZone::offset_at(Ticks utc) const {
  // Before 1900 ICU has local mean times, to the second; Windows knows only standard offsets.
  constexpr Ticks earliest_rules = unix_epoch - (25'567 * ticks_per_day);
  std::int32_t standard = rules_->zone->getRawOffset();
  std::int32_t daylight = 0;
  if (utc > earliest_rules + ticks_per_day) {
    const Ticks milliseconds = (utc / ticks_per_millisecond) - (unix_epoch / ticks_per_millisecond);
    UErrorCode status = U_ZERO_ERROR;
    rules_->zone->getOffset(static_cast<UDate>(milliseconds), 0, standard, daylight, status);
  }
  return (standard + daylight) / 60'000 * ticks_per_minute;
}

std::optional<Ticks> TimeZone::to_utc(Ticks local) const {
  // The later offset goes first: when clocks go back, it is the standard one.
  for (const Ticks probe : {local + ticks_per_day, local - ticks_per_day}) {
    const Ticks utc = local - offset_at(probe);
    if (utc + offset_at(utc) == local) return utc;
  }
  return std::nullopt;
}

}  // namespace weir
