#include "triggers/recurrence.hpp"

#include "core/json.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"
#include "core/time_parser.hpp"

namespace weir::triggers {
namespace {

Timestamp read_time(const Properties& owner, std::string_view key) {
  const auto time = parse_timestamp(owner.required_text(key));
  if (!time) owner.reject(key, "a time such as 2030-01-31T02:00:00Z");
  return *time;
}

// One value will do for a list of one.
Array list_of(const Properties& owner, std::string_view key) {
  return owner[key].is_array() ? owner[key].array() : owner.has(key) ? Array{owner[key]} : Array();
}

std::set<int> read_numbers(const Properties& schedule, std::string_view key, int least, int most) {
  std::set<int> numbers;
  for (const Value& item : list_of(schedule, key)) {
    const auto number = parse_integer(trim(to_text(item)));
    if (!number || *number < least || *number > most || (least < 0 && *number == 0))
      schedule.reject(key,
                      cat("numbers from ", least, " to ", most, least < 0 ? ", other than 0" : ""));
    numbers.insert(static_cast<int>(*number));
  }
  return numbers;
}

int read_weekday(const Properties& owner, std::string_view key, const Value& name) {
  for (int day = 0; day < 7; ++day) {
    if (iequals(weekday_name(day), name.string())) return day;
  }
  owner.reject(key, "the English name of a day");
}

// Fabric lists whole times of day.
std::set<Ticks> read_times(const Properties& schedule) {
  std::set<Ticks> times;
  for (const Value& item : list_of(schedule, "times")) {
    const auto time = parse_timestamp("2000-01-01 " + item.string());
    if (!time || item.string().empty()) schedule.reject("times", "times of day such as 02:00");
    times.insert(time->ticks % ticks_per_day);
  }
  return times;
}

Ticks floor_to(Ticks moment, Ticks unit) { return moment - (moment % unit); }

std::int64_t months_between(Ticks from, Ticks to) {
  return ((date_of(to).year - date_of(from).year) * 12) + date_of(to).month - date_of(from).month;
}

}  // namespace

Recurrence::Recurrence(const Properties& recurrence)
    : frequency_(recurrence.choice("frequency", "Minute Hour Day Week Month Year")),
      // Fabric has the first, with no limit.
      interval_(recurrence.integer("minutesApart", recurrence.integer("interval", 1, 1, 1000), 1,
                                   INT32_MAX)) {
  if (!recurrence.has("frequency")) recurrence.reject("frequency", "given");
  const Timestamp start = read_time(recurrence, "startTime");
  const auto is_local = [](const Timestamp& time) {
    return time.zone == Timestamp::Zone::Unspecified;
  };
  try {
    if (recurrence.has("timeZone")) zone_.emplace(recurrence.text("timeZone"));
  } catch (const Error& error) {
    throw error.at({.line = recurrence["timeZone"].line()});
  }
  if (zone_ && zone_->is_utc() && is_local(start))
    throw Error("InvalidWorkflowTriggerRecurrence",
                "In the time zone UTC, startTime must end in Z.", {},
                {.line = recurrence["startTime"].line()});
  offset_ = start.offset_minutes * ticks_per_minute;
  start_ = is_local(start) ? to_utc(start.ticks) : start.utc();
  local_start_ = is_local(start) ? start.ticks : to_local(start_);
  if (recurrence.has("endTime")) {
    const Timestamp end = read_time(recurrence, "endTime");
    end_ = is_local(end) ? to_utc(end.ticks) : end.utc();
  }
  read_schedule(recurrence.child("schedule"));
}

void Recurrence::read_schedule(const Properties& schedule) {
  minutes_ = read_numbers(schedule, "minutes", 0, 59);
  hours_ = read_numbers(schedule, "hours", 0, 23);
  month_days_ = read_numbers(schedule, "monthDays", -31, 31);
  for (const Value& name : list_of(schedule, "weekDays"))
    week_days_.insert(read_weekday(schedule, "weekDays", name));
  for (const Value& item : list_of(schedule, "monthlyOccurrences")) {
    const Properties entry(item, "monthlyOccurrences");
    occurrences_.emplace(read_weekday(entry, "day", entry["day"]),
                         entry.integer("occurrence", 0, -5, 5));
  }
  for (const auto& [key, frequency] :
       {std::pair{"weekDays", "Week"}, {"monthDays", "Month"}, {"monthlyOccurrences", "Month"}}) {
    if (schedule.has(key) && frequency_ != frequency)
      schedule.reject(key, cat("left out unless the frequency is ", frequency));
  }
  has_schedule_ =
      !minutes_.empty() || !hours_.empty() || !month_days_.empty() || !occurrences_.empty();
  if (schedule.has("times")) {
    has_schedule_ = true;
    return times_of_day_.append_range(read_times(schedule));
  }
  if (minutes_.empty() && hours_.empty())
    return times_of_day_.push_back(local_start_ % ticks_per_day);
  const std::set<int> start_minute = {static_cast<int>(local_start_ / ticks_per_minute % 60)};
  for (int hour = 0; hour < 24; ++hour) {
    for (const int minute : minutes_.empty() ? start_minute : minutes_) {
      if (hours_.empty() || hours_.contains(hour))
        times_of_day_.push_back((hour * ticks_per_hour) + (minute * ticks_per_minute));
    }
  }
}

Ticks Recurrence::to_local(Ticks utc) const {
  return utc + (zone_ ? zone_->offset_at(utc) : offset_);
}

// A time that the clocks skip stands for the first one after the gap.
Ticks Recurrence::to_utc(Ticks local) const {
  if (!zone_) return local - offset_;
  for (;; local = floor_to(local, ticks_per_minute) + ticks_per_minute) {
    if (const auto utc = zone_->to_utc(local)) return *utc;
  }
}

std::optional<Ticks> Recurrence::next_after(Ticks moment) const {
  moment = std::max(moment, start_ - 1);
  const auto next = is_one_of(frequency_, "Minute Hour") ? next_by_elapsed_time(moment)
                                                         : next_by_calendar(moment);
  return next && *next <= end_ ? next : std::nullopt;
}

std::optional<Ticks> Recurrence::next_by_elapsed_time(Ticks moment) const {
  const bool hourly = frequency_ == "Hour";
  const Ticks step = interval_ * (hourly ? ticks_per_hour : ticks_per_minute);
  std::vector<Ticks> offsets = {0};
  Ticks origin = start_;
  if (hourly && !minutes_.empty()) {
    origin -= local_start_ % ticks_per_hour;
    offsets.clear();
    for (const int minute : minutes_) offsets.push_back(minute * ticks_per_minute);
  }
  // By then every hour and minute that the steps can reach has been tried, in both seasons.
  constexpr int most_periods = 20'000;
  Ticks period = origin + (std::max<Ticks>(0, moment - origin) / step * step);
  for (int tried = 0; tried < most_periods && period < max_ticks - step; ++tried, period += step) {
    for (const Ticks offset : offsets) {
      const Ticks local = to_local(period + offset);
      if (period + offset > moment &&
          (hours_.empty() || hours_.contains(static_cast<int>(local / ticks_per_hour % 24))) &&
          (hourly || minutes_.empty() ||
           minutes_.contains(static_cast<int>(local / ticks_per_minute % 60))))
        return period + offset;
    }
  }
  return std::nullopt;
}

std::optional<Ticks> Recurrence::next_by_calendar(Ticks moment) const {
  const Ticks local = std::min(to_local(moment), max_ticks);
  const std::int64_t elapsed = frequency_ == "Day"    ? (local - local_start_) / ticks_per_day
                               : frequency_ == "Week" ? (local - local_start_) / (7 * ticks_per_day)
                                                      : months_between(local_start_, local) /
                                                            (frequency_ == "Year" ? 12 : 1);
  constexpr std::int64_t most_periods = 1000;
  const std::int64_t first = std::max<std::int64_t>(0, (elapsed / interval_) - 1);
  for (std::int64_t period = first; period < first + most_periods; ++period) {
    for (const Ticks day : days_of(period * interval_)) {
      for (const Ticks time : times_of_day_) {
        if (day + time > local - (3 * ticks_per_hour) && day + time < max_ticks - ticks_per_day &&
            to_utc(day + time) > moment)
          return to_utc(day + time);
      }
    }
  }
  return std::nullopt;
}

// The local midnights of the days that are chosen, so many periods after the first.
std::vector<Ticks> Recurrence::days_of(std::int64_t period) const {
  const Ticks first = floor_to(local_start_, ticks_per_day);
  if (frequency_ == "Day") return {first + (period * ticks_per_day)};
  std::vector<Ticks> days;
  if (frequency_ == "Week") {
    const auto same_day = add_units(first, period, 7 * ticks_per_day);
    for (const int day : week_days_.empty() ? std::set{day_of_week(first)} : week_days_) {
      if (same_day) days.push_back(*same_day + ((day - day_of_week(first)) * ticks_per_day));
    }
    return days;
  }
  const auto same_day = add_months(first, frequency_ == "Year" ? 12 * period : period);
  if (!same_day) return {};
  if (!has_schedule_) return {*same_day};
  const Date date = date_of(*same_day);
  int length = 31;
  while (!to_ticks({date.year, date.month, length})) --length;
  for (int day = 1; day <= length; ++day) {
    const Ticks midnight = *same_day + ((day - date.day) * ticks_per_day);
    if (selects(day, length, day_of_week(midnight))) days.push_back(midnight);
  }
  return days;
}

bool Recurrence::selects(int day, int days_in_month, int weekday) const {
  if (month_days_.empty() && occurrences_.empty()) return day == date_of(local_start_).day;
  const int from_end = day - days_in_month - 1;
  return month_days_.contains(day) || month_days_.contains(from_end) ||
         occurrences_.contains({weekday, 0}) || occurrences_.contains({weekday, (day + 6) / 7}) ||
         occurrences_.contains({weekday, (from_end - 6) / 7});
}

Windows::Windows(const Properties& settings)
    : delay(settings.timespan("delay", 0)), start_(read_time(settings, "startTime").utc()) {
  if (!settings.has("frequency")) settings.reject("frequency", "given");
  if (iequals(settings.text("frequency"), "Day"))
    settings.reject("frequency", "Minute, Hour or Month (a day is 24 hours)");
  const std::string frequency = settings.choice("frequency", "Minute Hour Month");
  const std::int64_t interval = settings.integer("interval", 1, 1, 1'000'000);
  if (frequency == "Minute" && interval < 5) settings.reject("interval", "at least 5 minutes");
  if (frequency == "Month")
    months_ = interval;
  else
    size_ = interval * (frequency == "Hour" ? ticks_per_hour : ticks_per_minute);
  if (settings.has("endTime")) end_ = read_time(settings, "endTime").utc();
}

Ticks Windows::boundary(std::int64_t index) const {
  return (months_ > 0 ? add_months(start_, index * months_) : add_units(start_, index, size_))
      .value_or(max_ticks);
}

std::int64_t Windows::index_at(Ticks moment) const {
  if (moment <= start_) return 0;
  const std::int64_t index =
      months_ > 0 ? months_between(start_, moment) / months_ : (moment - start_) / size_;
  return boundary(index) > moment ? index - 1 : index;
}

std::string Windows::pattern() const {
  return cat("windows of ", months_ > 0 ? counted(months_, "month") : format_timespan(size_),
             " from ", format_moment(start_));
}

std::string format_moment(Ticks moment) {
  return replace_all(format_utc(moment), ".0000000Z", "Z");
}

}  // namespace weir::triggers
