//===- OpenEvent.cpp - Opens one event, to see what the kernel says -------===//
//
// open-event [FIELD=NUMBER]...
//
// What is not named is as for user-level branch stacks of this process.
//
//===----------------------------------------------------------------------===//

#include <cstdio>
#include <linux/perf_event.h>
#include <map>
#include <string>
#include <sys/syscall.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  std::map<std::string, long> Fields{
      {"type", PERF_TYPE_RAW},
      {"config", 0xc4},
      {"config1", 0},
      {"config2", 0},
      {"period", 100003},
      {"freq", 0},
      {"precise", 0},
      {"kernel", 0},
      {"pid", 0},
      {"branches", PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY}};
  for (int I = 1; I < Argc; ++I) {
    std::string Word = Argv[I];
    size_t Equals = Word.find('=');
    Fields.at(Word.substr(0, Equals)) =
        std::stol(Word.substr(Equals + 1), nullptr, 0);
  }

  perf_event_attr Attr{};
  Attr.size = sizeof(Attr);
  Attr.type = Fields["type"];
  Attr.config = Fields["config"];
  Attr.config1 = Fields["config1"];
  Attr.config2 = Fields["config2"];
  Attr.freq = Fields["freq"] != 0;
  Attr.sample_period = Fields[Attr.freq ? "freq" : "period"];
  Attr.precise_ip = Fields["precise"];
  Attr.exclude_kernel = Attr.exclude_hv = !Fields["kernel"];
  Attr.branch_sample_type = Fields["branches"];
  Attr.sample_type = Fields["branches"] ? PERF_SAMPLE_BRANCH_STACK : 0;
  if (::syscall(SYS_perf_event_open, &Attr, Fields["pid"], 0, -1, 0UL) >= 0)
    return 0;
  std::perror("open-event");
  return 1;
}
