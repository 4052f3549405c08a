// Dates and times, against timegm and strftime.
#include <time.h>

#include "tests/unit/columns/harness.h"

START_TEST(only_real_days_are_dates) {
  struct value_options options = options_of("");
  struct column_type date = type_of("date");
  for (int year = 1; year <= 9999; year += year >= 1896 && year < 2104 ? 1 : 33) {
    for (int month = 0; month <= 13; month++) {
      for (int day = 0; day <= 32; day++) {
        struct tm when = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
        int64_t days = timegm(&when) / 86400;
        bool real = when.tm_mon == month - 1 && when.tm_mday == day;
        char text[40];
        snprintf(text, sizeof text, "%04d-%02d-%02d", year, month, day);
        struct cell_value value;
        EXPECT(convert(text, date, &options, &value) == (real ? CELL_VALUE : CELL_UNFIT), "%s",
               text);
        EXPECT(!real || value.low == (uint64_t)days, "%s", text);
      }
    }
  }
}
END_TEST

static const struct {
  const char *format, *flags;
  int step;  // the seconds of its smallest part
} SPELLINGS[] = {
    {"%Y-%m-%dT%H:%M:%S", "", 1},
    {"%Y/%-m/%-d %-H:%M", "", 60},
    {"%d.%m.%Y %H:%M:%S", "", 1},
    {"%-d %b %Y %-I:%M %p", "", 60},
    {"%d-%^b-%Y %I:%M:%S%P", "", 1},
    {"%b %-d, %Y", "", 86400},
    {"%d/%m/%Y %H:%M", "--date-order=dmy", 60},
    {"%-m/%-d/%Y", "--date-order=mdy", 86400},
    {"%Y-%m-%d %H:%M:%S%z", "", 1},
    {"%Y-%m-%d %I:%M %p %z", "", 60},
    {"%Y%m%d%H%M%S", "--date-format=%Y%m%d%H%M%S", 1},
    {"%-m.%-d.%y", "--date-format=%m.%d.%y", 86400},
    {"%Y-%d-%m", "--date-format=%Y-%d-%m", 86400},
    {"%d/%b/%Y:%H:%M:%S %z", "--date-format=%d/%b/%Y:%H:%M:%S %z", 1},
    {"%p %I%% %d%b%y", "--date-format=%p %I%% %d%b%y", 3600},
};

START_TEST(what_strftime_writes_is_read_back) {
  struct random random = {test_seed()};
  const char *format = SPELLINGS[_i].format;
  struct value_options options = options_of(SPELLINGS[_i].flags);
  struct column_type type = {.kind = TYPE_TIMESTAMP, .utc = strstr(format, "%z")};
  bool short_year = strstr(format, "%y");
  int64_t first = short_year ? -31536000 : -30610224000,
          last = short_year ? 3124223999 : 253402300799;
  for (int round = 0; round < 3000; round++) {
    time_t local =
        first + random_below(&random, (last - first) / SPELLINGS[_i].step) * SPELLINGS[_i].step;
    struct tm when;
    gmtime_r(&local, &when);
    if (type.utc) when.tm_gmtoff = ((long)random_below(&random, 2 * 1439 + 1) - 1439) * 60;
    char text[80];
    size_t size = strftime(text, sizeof text, format, &when);
    struct cell_value value;
    EXPECT(convert(text, type, &options, &value) == CELL_VALUE, "%s", text);
    EXPECT((int64_t)value.low == (local - when.tm_gmtoff) * 1000000, "%s", text);
    // Cut anywhere, it is still read only within its bounds.
    text[random_below(&random, size)] = 0;
    convert(text, type, &options, &value);
  }
}
END_TEST

TCase *date_tests(void) {
  TCase *tests = tcase_create("date");
  tcase_add_test(tests, only_real_days_are_dates);
  tcase_add_loop_test(tests, what_strftime_writes_is_read_back, 0, COUNT(SPELLINGS));
  return tests;
}
