#include <algorithm>

#include "core/properties.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::pipelines::fabric {
namespace {

Object days_of_month(const Properties& occurrence) {
  if (occurrence.choice("occurrenceType", "DayOfMonth OrdinalWeekday") == "DayOfMonth")
    return {{"monthDays", occurrence.integer("dayOfMonth", 1, 1, 31)}};

  constexpr std::string_view ordinals = "First Second Third Fourth Fifth";
  const std::vector<std::string> all = split(ordinals, " ");
  const auto place = std::ranges::find(all, occurrence.choice("weekIndex", ordinals)) - all.begin();
  return {{"monthlyOccurrences",
           Object{{"day", occurrence.required_text("weekday")}, {"occurrence", place + 1}}}};
}

Object recurrence_of(const Properties& written) {
  if (!written.has("type")) written.reject("type", "given");
  const std::string type = written.choice("type", "Cron Daily Weekly Monthly");
  const std::string zone = written.text("localTimeZoneId", "UTC");

  // Its times are in its zone, whatever they end in.
  const auto local = [&](const std::string& time) {
    return time.substr(0, time.find('Z')) + (iequals(zone, "UTC") ? "Z" : "");
  };
  Object recurrence{{"startTime", local(written.required_text("startDateTime"))},
                    {"timeZone", zone}};
  if (written.has("endDateTime")) recurrence.add("endTime", local(written.text("endDateTime")));

  // For all its name, it is a number of minutes.
  if (type == "Cron") {
    if (!written.has("interval")) written.reject("interval", "given");
    recurrence.add("frequency", "Minute");
    recurrence.add("minutesApart", written.integer("interval", 1, 1, INT32_MAX));
    return recurrence;
  }

  if (!written.has("times")) written.reject("times", "a list of times such as 02:00");
  Object schedule = type == "Monthly" ? days_of_month(written.child("occurrence")) : Object();
  schedule.add("times", written["times"]);
  if (type == "Weekly") schedule.add("weekDays", written.array("weekdays"));
  recurrence.add("frequency", type == "Daily" ? "Day" : type == "Weekly" ? "Week" : "Month");
  recurrence.add("interval", written.integer("recurrence", 1, 1, 12));
  recurrence.add("schedule", schedule);
  return recurrence;
}

Value trigger_of(const Properties& schedule, const Item& item) {
  Object arguments;
  for (const Properties& parameter : schedule.children("parameters"))
    arguments.set(parameter.required_text("name"), parameter["value"]);

  const Object target{{"pipelineReference", Object{{"referenceName", item.name}}},
                      {"parameters", arguments}};
  const Object recurrence = recurrence_of(schedule.child("configuration"));
  return on_line(Object{{"type", "ScheduleTrigger"},
                        {"runtimeState", schedule.flag("enabled") ? "Started" : "Stopped"},
                        {"pipelines", Array{target}},
                        {"typeProperties", Object{{"recurrence", recurrence}}}},
                 schedule.value().line());
}

}  // namespace

std::vector<Definition> triggers_of(const Items& items, const Item& item) {
  const std::string file = (item.folder / ".schedules").string();
  const std::string name = item.name + " schedule";
  std::vector<Definition> triggers;
  try {
    for (const Properties& schedule :
         Properties(items.read(item, ".schedules")).children("schedules")) {
      Definition& trigger = triggers.emplace_back(
          triggers.empty() ? name : cat(name, " ", triggers.size() + 1), file);
      try {
        trigger.properties = trigger_of(schedule, item);
      } catch (const Error& error) {
        trigger.properties = std::unexpected(error.at({file, schedule.value().line()}));
      }
    }
  } catch (const Error& error) {
    triggers.push_back({name, file, std::unexpected(error.at({file}))});
  }
  return triggers;
}

}  // namespace weir::pipelines::fabric
